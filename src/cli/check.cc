// --check.
#include "scenario/check.h"

#include <algorithm>

#include "cli/commands.h"
#include "host/log.h"
#include "model/phrases.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"
#include "sources/recordings.h"

namespace cpulens {
namespace {

std::string RenderReview(const Review& review, const Flags& flags) {
  if (flags.output == Flags::Output::kJson) return JsonReview(review);
  return flags.output == Flags::Output::kPatch ? PatchReport(review) : ForPeople(flags, CheckReport, review);
}

absl::StatusOr<SeenImages> ReadSeenImages(const std::vector<std::string>& paths) {
  SeenImages seen;
  bool any = paths.empty();
  const auto take = [&](const RecordingSource& /*source*/, const Recording& recording) {
    any = true;
    for (const Recording::Container& container : recording.containers) seen.Add(container.facts, recording.time);
  };
  for (const Missing& missing : ReadRecordings(paths, DecodeDetails, take).missing)
    Log("--replay: " + Describe(missing));
  if (!any) return absl::DataLossError("--replay has no recording that can be used");
  return seen;
}

}  // namespace

absl::StatusOr<int> ReportCheck(const Flags& flags, Writer print) {
  std::vector<std::string> assumptions;
  const auto node = DescribeByFlags(flags.predict, assumptions);
  if (!node.ok()) return node.status();
  auto seen = ReadSeenImages(flags.replay);
  if (!seen.ok()) return seen.status();
  const CheckOptions options{*node, flags.predict.cgroupns.has_value(), flags.what_if, *std::move(seen)};
  const std::string& wanted = flags.narrowing.container;
  const auto admits_namespace = [&](const std::string& name) { return flags.Admit({name, "", wanted}); };

  Review review{.assumptions = std::move(assumptions)};
  size_t taken = 0;
  size_t others = 0;
  const WrittenFiles files = ReadWorkloadFiles(
      flags.inputs, {AllSettings(), Millicpus{1000} * node->node_cpus, flags.narrowing.pod_namespace, admits_namespace},
      [&](const WrittenContainer& container) {
        const bool is_wanted = wanted.empty() || container.identity.container == wanted;
        ++(is_wanted ? taken : others);
        if (is_wanted) CheckContainer(container, options, review);
      });
  for (const absl::Status& error : files.errors) Log(error.message());
  // A step before it in a pipe may have failed.
  if (files.objects == 0 && files.unknown.empty()) {
    if (!files.errors.empty()) return kExitError;
    return absl::InvalidArgumentError(
        files.skipped.empty() ? "the input is empty" : "the input has no Kubernetes object: no document has a kind");
  }
  if (taken == 0 && (others > 0 || (files.in_other_namespaces > 0 && files.unknown.empty()))) {
    if (auto status = flags.NothingMatches("of the input"); !status.ok()) return status;
  }
  review.unknown.insert(review.unknown.begin(), files.unknown.begin(), files.unknown.end());
  review.skipped = files.skipped;
  if (flags.selection.findings_only)
    std::erase_if(review.containers, [](const Review::Container& checked) { return checked.report.findings.empty(); });

  print(RenderReview(review, flags));
  const bool warning =
      std::any_of(review.containers.begin(), review.containers.end(),
                  [](const Review::Container& checked) { return HasWarning(checked.report.findings); });
  return files.errors.empty() ? ExitStatus(flags, warning, !review.unknown.empty()) : kExitError;
}

}  // namespace cpulens
