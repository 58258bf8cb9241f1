#include <absl/strings/str_cat.h>

#include <map>
#include <tuple>

#include "host/log.h"
#include "model/phrases.h"
#include "sources/recordings.h"

namespace cpulens {

absl::StatusOr<Recording> ReadReplay(const std::vector<std::string>& paths, const std::string& node_name) {
  std::map<std::string, std::map<size_t, Missing>> nodes;  // Each one's recordings, by their digests.
  std::optional<Recording> chosen;
  size_t digest = 0;
  const auto is_named = [&](const Recording& one) { return one.node.name == node_name; };
  const Omissions left_out = ReadRecordings(paths, [&](const RecordingSource& source, Recording recording) {
    const std::string& name = recording.node.name;
    nodes[name][source.digest] = {source.input, name, "its recording of " + FormatUtc(recording.time) + " is left out"};
    if (chosen && std::tuple(is_named(recording), recording.time, source.digest) <=
                      std::tuple(is_named(*chosen), chosen->time, digest))
      return;
    chosen = std::move(recording);
    digest = source.digest;
  });
  for (const Missing& one : left_out.missing) Log(absl::StrCat(chosen ? "" : "cannot use ", Describe(one)));
  if (!chosen) return absl::DataLossError("--replay has no recording that can be used");
  const size_t unnamed = nodes.contains("") ? nodes[""].size() : 0;
  const size_t count = nodes.size() + (unnamed > 1 ? unnamed - 1 : 0);
  if (count > 1 && (chosen->node.name.empty() || !is_named(*chosen))) {
    return absl::InvalidArgumentError(
        absl::StrCat("--replay has recordings of ", count, " nodes; choose one with --node-name, or use --audit"));
  }
  for (const auto& [other, earlier] : nodes[chosen->node.name]) {
    if (other != digest) Log(Describe(earlier) + ": --replay takes the latest of a name, and --audit joins them");
  }
  return *std::move(chosen);
}

}  // namespace cpulens
