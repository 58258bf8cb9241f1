// The table of what the program can be asked to do.
#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "cli/flags.h"
#include "pipeline/pipeline.h"

namespace cpulens {

inline constexpr int kExitOk = 0;
inline constexpr int kExitWarning = 1;
inline constexpr int kExitError = 2;
inline constexpr int kExitUnknown = 3;

// The groups of flags in --help that only some calls take.
inline constexpr const char* kPredictGroup = "With --predict";
inline constexpr const char* kNodeGroup = "With --predict or --check";
inline constexpr const char* kClusterGroup = "With --cluster";

// Each returns the exit status, or an error for main to print.
absl::StatusOr<int> Report(const Flags& flags, Writer print);  // Runs the call's source, the pipeline and a format.
absl::StatusOr<int> Record(const Flags& flags, Writer print);
absl::StatusOr<int> Serve(const Flags& flags);

Pipeline::Options PipelineOptionsOf(const Flags& flags);

struct Call {
  const char* flag;                // Empty for the agent.
  const char* with = "";           // A second flag that makes it this call.
  std::vector<string_view> takes;  // A flag or group that any call lists is refused with the others.
  absl::StatusOr<SourceSummary> (*source)(const Flags&, FactSink&) = nullptr;
  Layout layout = Layout::kScrape;
  Ranking ranking = Ranking::kAsRead;
  bool selects = true;  // By namespace patterns and --findings-only.
  absl::StatusOr<int> (*run)(const Flags&, Writer) = Report;
  const char* only_format = "text";  // What -o may say if it has no choice of formats.

  bool Writes(const Format& format) const;
};

const std::vector<Call>& AllCalls();  // The agent is first.

}  // namespace cpulens
