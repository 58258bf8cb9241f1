// What every report has in common: facts are filtered, judged, grouped and ranked into one result.
#pragma once

#include <absl/status/statusor.h>

#include <variant>

#include "pipeline/filter.h"
#include "pipeline/known_warnings.h"
#include "pipeline/workloads.h"
#include "sources/source.h"

namespace cpulens {

enum class Ranking {
  kAsRead,
  kWorstContainerFirst,
  kWorstWorkloadFirst,  // Keeps only a few numbers of each container, so that a fleet can stream by.
};

class Pipeline : public FactSink {
 public:
  struct Options {
    Layout layout = Layout::kList;
    Ranking ranking = Ranking::kAsRead;
    Filter filter;
    std::optional<WhatIf> change;
    std::optional<Millicpus> slot_size;
    bool with_fixes = true;  // Proving them takes most of the time.
    bool with_charts = false;
    bool is_baseline = false;   // It keeps healthy rows, and may have none of those that are asked for.
    bool may_be_empty = false;  // It is no error if the filter leaves nothing.
  };
  explicit Pipeline(Options options)
      : options_(std::move(options)), workloads_(options_.change, options_.filter.since, options_.with_charts) {}

  void TakeNode(const RecordingSource& source, Recording recording) override;
  void TakeDescribed(const DescribedContainer& container) override;

  using Baseline = std::variant<std::monostate, Result, KnownWarnings>;

  // It is an error if the filter has left nothing to judge.
  absl::StatusOr<Result> Finish(const SourceSummary& summary, Baseline baseline = {}) &&;

 private:
  void JudgeContainers(Recording recording);
  void Keep(Result::Container container, bool in_namespaces);
  absl::Status CheckMatches(const SourceSummary& summary) const;
  void Conclude();

  const Options options_;
  WorkloadGrouper workloads_;
  Result result_;
  bool any_facts_ = false;
  bool any_admitted_ = false;
};

}  // namespace cpulens
