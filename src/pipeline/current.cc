#include "pipeline/current.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "host/log.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr absl::Duration kMaxAge = absl::Hours(24);  // Counted back from the other recordings, never from the clock.

using RecordedContainer = RecordedNode::Container;

string_view NamespaceOf(const RecordedContainer& container) {
  string_view row = *container.row;
  return TakeUntil(row, '\n');
}

Missing MissingFor(const RecordedNode& recording, std::string reason) {
  return {recording.source.input, recording.summary.report.name, std::move(reason)};
}

// Two machines have the name if the later one had booted when the earlier one was recorded.
bool MayBeOneNode(const RecordedNode& later, const RecordedNode& earlier) {
  if (later.summary.report.name.empty()) return later.source.digest == earlier.source.digest;
  const bool other_boot = !later.boot_id.empty() && !earlier.boot_id.empty() && later.boot_id != earlier.boot_id;
  return !other_boot || later.booted >= earlier.summary.time;
}

// Takes in what `later` says nothing of, and names the containers that it replaces and lacks.
void TakeInEarlier(RecordedNode earlier, RecordedNode& later, std::vector<Missing>& missing) {
  std::set<std::pair<const std::string*, std::string>> pods;
  std::set<const std::string*> rows;
  std::set<string_view> namespaces;
  for (const RecordedContainer& container : later.containers) {
    pods.emplace(container.row, container.replica.pod);
    rows.insert(container.row);
    namespaces.insert(NamespaceOf(container));
  }
  size_t gone = 0;
  bool shares_a_pod = false;
  bool lost_a_namespace = false;
  const bool recent = later.summary.time - earlier.summary.time <= kMaxAge;
  for (RecordedContainer& container : earlier.containers) {
    const bool has_namespace = namespaces.contains(NamespaceOf(container));
    const bool covered = later.scope == Recording::Scope::kNode || rows.contains(container.row) ||
                         (later.scope == Recording::Scope::kNamespaces && has_namespace);
    if (pods.contains({container.row, container.replica.pod})) {
      shares_a_pod = true;
    } else if (covered || !recent) {
      ++gone;
      lost_a_namespace = lost_a_namespace || !has_namespace;
    } else {
      later.containers.push_back(std::move(container));
    }
  }
  if (recent)
    later.scope = earlier.scope == Recording::Scope::kNode ? earlier.scope : std::max(later.scope, earlier.scope);
  if (gone == 0) return;

  // A recording without a boot id does not have its scope either.
  const bool has_ended = later.boot_id.empty() ? shares_a_pod && !lost_a_namespace : later.boot_id == earlier.boot_id;
  const std::string reason =
      absl::StrCat(later.source.input, " has a recording of that name from ", FormatUtc(later.summary.time),
                   ", which replaces this one of ", FormatUtc(earlier.summary.time), " and lacks ",
                   Counted(static_cast<double>(gone), "container"), " of it",
                   has_ended ? "" : "; if they are of two nodes or namespaces, audit them apart");
  // Containers that have ended are left out for a sound reason, so the answer lacks nothing.
  if (has_ended) return Log(Describe(MissingFor(earlier, reason)));
  missing.push_back(MissingFor(earlier, reason));
}

std::vector<RecordedNode> JoinNamesakes(std::vector<RecordedNode> recordings, std::vector<Missing>& missing) {
  absl::c_sort(recordings, [](const RecordedNode& a, const RecordedNode& b) {
    return std::tie(a.summary.report.name, b.summary.time, a.source.digest, a.source.input) <
           std::tie(b.summary.report.name, a.summary.time, b.source.digest, b.source.input);
  });
  std::vector<RecordedNode> nodes;
  size_t first_namesake = 0;
  for (RecordedNode& recording : recordings) {
    if (!nodes.empty() && nodes.back().summary.report.name != recording.summary.report.name)
      first_namesake = nodes.size();
    const auto later = std::find_if(nodes.begin() + static_cast<std::ptrdiff_t>(first_namesake), nodes.end(),
                                    [&](const RecordedNode& node) { return MayBeOneNode(node, recording); });
    if (later == nodes.end()) {
      nodes.push_back(std::move(recording));
    } else {
      TakeInEarlier(std::move(recording), *later, missing);
    }
  }
  return nodes;
}

// The latest time, unless one node alone is far ahead of others that agree: a wrong clock must not outdate a fleet.
absl::Time FindPresent(const std::vector<RecordedNode>& nodes) {
  std::vector<absl::Time> times;
  times.reserve(nodes.size());
  for (const RecordedNode& node : nodes) times.push_back(node.summary.time);
  std::sort(times.rbegin(), times.rend());
  const bool outlier = times.size() >= 3 && times[0] - times[1] > kMaxAge && times[1] - times[2] <= kMaxAge;
  return times.empty() ? absl::Time() : times[outlier ? 1 : 0];
}

}  // namespace

std::vector<RecordedNode> KeepCurrent(std::vector<RecordedNode> recordings, std::vector<Missing>& missing) {
  std::vector<RecordedNode> nodes = JoinNamesakes(std::move(recordings), missing);
  const absl::Time present = FindPresent(nodes);
  for (const RecordedNode& node : nodes) {
    const absl::Time time = node.summary.time;
    if (absl::AbsDuration(time - present) <= kMaxAge) continue;
    missing.push_back(MissingFor(
        node,
        absl::StrCat("it is of ", FormatUtc(time), ", more than a day ", time < present ? "before" : "after",
                     " the others of ", FormatUtc(present),
                     time < present ? ", so it is left out" : "; it counts, but its clock is wrong or they are old")));
  }
  std::erase_if(nodes, [&](const RecordedNode& node) { return present - node.summary.time > kMaxAge; });
  return nodes;
}

}  // namespace cpulens
