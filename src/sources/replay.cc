#include <algorithm>
#include <map>

#include "host/log.h"
#include "model/phrases.h"
#include "sources/recordings.h"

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

// What is kept of the recordings that have one node's name.
struct Namesakes {
  std::map<size_t, Missing> all;  // By their digests.
  std::pair<absl::Time, size_t> latest{absl::InfinitePast(), 0};
  std::optional<absl::Time> last_run;  // Of the pod, in the latest.
  std::optional<Recording> recording;  // The latest, if it may be chosen.
};
using NodesByName = std::map<std::string, Namesakes>;

absl::StatusOr<Namesakes*> ChooseNode(NodesByName& nodes, const std::string& node_name,
                                      const std::optional<std::string>& pod) {
  const size_t unnamed = nodes.contains("") ? nodes[""].all.size() : 0;
  const size_t count = nodes.size() + (unnamed > 1 ? unnamed - 1 : 0);
  if (count == 1) return &nodes.begin()->second;
  if (!node_name.empty() && nodes.contains(node_name)) return &nodes[node_name];
  auto& [name, last] = *std::ranges::max_element(nodes, {}, [](const auto& node) { return node.second.last_run; });
  const auto ties = std::ranges::count(nodes, last.last_run, [](const auto& node) { return node.second.last_run; });
  if (!last.last_run || ties > 1 || name.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--replay has recordings of ", count, " nodes",
        pod && !last.last_run ? absl::StrCat(", and none has a pod of the full name \"", Sanitize(*pod), "\"") : "",
        "; choose one with --node-name, or use --audit"));
  }
  for (const auto& [other_name, other] : nodes) {
    if (other.last_run && &other != &last)
      Log(absl::StrCat("a pod of that name also ran on node ", other_name, ", which --node-name chooses"));
  }
  return &last;
}

}  // namespace

absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name,
                                     const std::optional<std::string>& pod) {
  NodesByName nodes;
  const Omissions left_out = ReadRecordings(paths, true, [&](const RecordingSource& source, Recording recording) {
    const std::string name = recording.node.name;
    Namesakes& node = nodes[name];
    node.all[source.digest] = {source.input, name, "its recording of " + FormatUtc(recording.time) + " is left out"};
    if (std::pair(recording.time, source.digest) < node.latest) return;
    node.latest = {recording.time, source.digest};
    node.last_run = pod ? LastRunOf(*pod, recording) : std::nullopt;
    if (nodes.size() == 1 || name == node_name || node.last_run) node.recording = std::move(recording);
  });
  for (const Missing& one : left_out.missing) Log(absl::StrCat(nodes.empty() ? "cannot use " : "", Describe(one)));
  if (nodes.empty()) return absl::DataLossError("--replay has no recording that can be used");
  const auto chosen = ChooseNode(nodes, node_name, pod);
  if (!chosen.ok()) return chosen.status();
  for (const auto& [digest, earlier] : (*chosen)->all) {
    if (digest != (*chosen)->latest.second)
      Log(Describe(earlier) + ": --replay takes the latest of a name, and --audit joins them");
  }
  return std::move((*chosen)->recording).value();
}

}  // namespace cpulens
