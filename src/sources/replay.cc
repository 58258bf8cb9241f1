#include "sources/replay.h"

#include <algorithm>

#include "host/log.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

// The infinite future while it runs. Nothing if the recording does not have it.
std::optional<absl::Time> LastRunOf(const std::string& pod, const Recording& recording) {
  std::optional<absl::Time> last;
  for (const Recording::Container& container : recording.containers) {
    const Identity& identity = container.facts.identity;
    if (identity.pod == pod || (pod.ends_with(identity.pod) && PodLabel(identity) == pod))
      last = std::max(last, std::optional(container.past.ended.value_or(absl::InfiniteFuture())));
  }
  return last;
}

}  // namespace

absl::StatusOr<NodeChooser::Namesakes*> NodeChooser::ChooseNode() {
  const size_t unnamed = nodes_.contains("") ? nodes_[""].all.size() : 0;
  const size_t count = nodes_.size() + (unnamed > 1 ? unnamed - 1 : 0);
  if (count == 1) return &nodes_.begin()->second;
  if (!node_name_.empty() && nodes_.contains(node_name_)) return &nodes_[node_name_];
  auto& [name, last] = *std::ranges::max_element(nodes_, {}, [](const auto& node) { return node.second.last_run; });
  const auto ties = std::ranges::count(nodes_, last.last_run, [](const auto& node) { return node.second.last_run; });
  if (!last.last_run || ties > 1 || name.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--replay has recordings of ", count, " nodes",
        pod_ && !last.last_run ? absl::StrCat(", and none has a pod of the full name \"", Sanitize(*pod_), "\"") : "",
        "; choose one with --node-name, or use --audit"));
  }
  for (const auto& [other_name, other] : nodes_) {
    if (other.last_run && &other != &last)
      Log(absl::StrCat("a pod of that name also ran on node ", other_name, ", which --node-name chooses"));
  }
  return &last;
}

void NodeChooser::Take(const RecordingSource& source, Recording recording) {
  const std::string name = recording.node.name;
  Namesakes& node = nodes_[name];
  node.all[source.digest] = {source.input, name, "its recording of " + FormatUtc(recording.time) + " is left out"};
  if (std::pair(recording.time, source.digest) < node.latest) return;
  node.latest = {recording.time, source.digest};
  node.last_run = pod_ ? LastRunOf(*pod_, recording) : std::nullopt;
  if (nodes_.size() == 1 || name == node_name_ || node.last_run) node.recording = std::move(recording);
}

bool NodeChooser::HasPod() const {
  return std::ranges::any_of(nodes_, [](const auto& node) { return node.second.last_run.has_value(); });
}

absl::StatusOr<Recording> NodeChooser::Choose() && {
  const auto chosen = ChooseNode();
  if (!chosen.ok()) return chosen.status();
  for (const auto& [digest, earlier] : (*chosen)->all) {
    if (digest != (*chosen)->latest.second)
      Log(Describe(earlier) + ": --replay takes the latest of a name, and --audit joins them");
  }
  return std::move((*chosen)->recording).value();
}

absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name,
                                     const std::optional<std::string>& pod) {
  NodeChooser chooser(node_name, pod);
  const Omissions left_out = ReadRecordings(
      paths, true, [&](const RecordingSource& source, Recording one) { chooser.Take(source, std::move(one)); });
  for (const Missing& one : left_out.missing) Log(absl::StrCat(chooser.empty() ? "cannot use " : "", Describe(one)));
  if (chooser.empty()) return absl::DataLossError("--replay has no recording that can be used");
  return std::move(chooser).Choose();
}

}  // namespace cpulens
