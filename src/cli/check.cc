// --check.
#include "scenario/check.h"

#include <algorithm>

#include "audit/inputs.h"
#include "cli/commands.h"
#include "host/log.h"
#include "model/phrases.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// A manifest without a namespace would be applied to the one that is named.
void Narrow(const Narrowing& narrowing, std::vector<WrittenContainer>& containers) {
  for (WrittenContainer& container : containers) {
    if (container.identity.pod_namespace.empty()) container.identity.pod_namespace = narrowing.pod_namespace;
  }
  std::erase_if(containers, [&](const WrittenContainer& container) { return !narrowing.Admits(container.identity); });
}

std::string RenderReview(const Review& review, const Flags& flags) {
  if (flags.output == Flags::Output::kJson) return JsonReview(review);
  return flags.output == Flags::Output::kPatch ? PatchReport(review) : ForPeople(flags, CheckReport, review);
}

absl::StatusOr<SeenImages> ReadSeenImages(const std::vector<std::string>& paths) {
  SeenImages seen;
  bool any = paths.empty();
  const auto take = [&](const std::string& /*key*/, const Recording& recording) {
    any = true;
    for (const Recording::Container& container : recording.containers) seen.Add(container.facts, recording.time);
  };
  for (const Missing& missing : ReadRecordings(paths, DecodeDetails, take)) Log("--replay: " + Describe(missing));
  if (!any) return absl::DataLossError("--replay has no recording that can be used");
  return seen;
}

}  // namespace

absl::StatusOr<int> ReportCheck(const Flags& flags, Writer print) {
  std::vector<std::string> assumptions;
  const auto node = DescribeByFlags(flags.predict, assumptions);
  if (!node.ok()) return node.status();
  WrittenFiles files = ReadWorkloadFiles(flags.inputs, {AllSettings(), Millicpus{1000} * node->node_cpus});
  for (const absl::Status& error : files.errors) Log(error.message());
  // A step before it in a pipe may have failed.
  if (files.objects == 0 && files.unknown.empty()) {
    if (!files.errors.empty()) return kExitError;
    return absl::InvalidArgumentError(
        files.skipped.empty() ? "the input is empty" : "the input has no Kubernetes object: no document has a kind");
  }
  const bool had_containers = !files.containers.empty();
  Narrow(flags.narrowing, files.containers);
  // A mistyped name must not pass a CI step.
  if (had_containers && files.containers.empty())
    return absl::NotFoundError("no container of the input matches --namespace and --container");
  auto seen = ReadSeenImages(flags.replay);
  if (!seen.ok()) return seen.status();
  Review review = Check(files, {*node, flags.predict.cgroupns.has_value(), flags.what_if, *std::move(seen)});
  review.assumptions = std::move(assumptions);
  print(RenderReview(review, flags));
  const bool warning =
      std::any_of(review.containers.begin(), review.containers.end(),
                  [](const Review::Container& checked) { return HasWarning(checked.report.findings); });
  return files.errors.empty() ? ExitStatus(flags, warning, !review.unknown.empty()) : kExitError;
}

}  // namespace cpulens
