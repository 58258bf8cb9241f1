#include "agent/ended_containers.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <unordered_map>

#include "agent/final_facts.h"
#include "agent/journal.h"
#include "host/log.h"

namespace cpulens {
namespace {

size_t HashCgroup(const RememberedContainer& container) {
  return std::hash<std::string>()(absl::StrCat(container.recorded.facts.cgroup_path, "\n", container.inode));
}

const std::string& OwnerName(const ContainerFacts& facts) {
  if (!facts.manifest.workload.kind.empty()) return facts.manifest.workload.name;
  if (!facts.identity.pod.empty()) return facts.identity.pod;
  return facts.platform && !facts.platform->name.empty() ? facts.platform->name : facts.identity.container;
}

// CI systems make a new name or namespace for each run, so only the words that a person chose count.
std::string GroupsOf(const ContainerFacts& facts) {
  std::string groups = absl::StrCat(absl::StrJoin(ChosenWords(facts.identity.pod_namespace), "-"), "\n",
                                    facts.manifest.workload.kind, "\n");
  for (const string_view word : ChosenWords(OwnerName(facts))) absl::StrAppend(&groups, word, "\n");
  return groups + "\n";
}

RememberedContainer Unpacked(const EndedContainers::Entry& entry) {
  return DecodeContainerLine(UnpackLine(entry.packed));
}

}  // namespace

size_t EndedContainers::Entry::bytes() const {
  constexpr size_t kAllocatorBytes = 96;
  return sizeof(Entry) + kAllocatorBytes + packed.size() + groups.size();
}

size_t EndedContainers::Bytes() const {
  size_t bytes = 0;
  for (const auto& [key, entry] : entries_) bytes += entry.bytes();
  return bytes;
}

bool EndedContainers::Has(const RememberedContainer& container) const {
  return absl::c_any_of(entries_,
                        [hash = HashCgroup(container)](const auto& one) { return one.second.cgroup == hash; });
}

void EndedContainers::Add(RememberedContainer container, std::string pod_uid) {
  const ContainerFacts& facts = container.recorded.facts;
  const std::string workload =
      absl::StrCat(facts.identity.pod_namespace, "\n", facts.manifest.workload.kind, "\n", OwnerName(facts), "\n",
                   facts.identity.pod.empty() ? "" : facts.identity.container);
  Entry entry{.ended = container.recorded.past.ended.value(),
              .cgroup = HashCgroup(container),
              .workload = std::hash<std::string>()(workload),
              .groups = GroupsOf(facts)};
  if (const int completeness = CompletenessOf(facts.manifest); completeness < kWholeManifest && !pod_uid.empty())
    entry.awaited = {std::move(pod_uid), facts.identity.container, completeness};
  const DayLine line{++last_key_, container.inode, std::move(container.recorded)};
  const std::string text = WriteJson([&](JsonOut out) { EncodeDayLine(line, out); });
  try {
    DecodeContainerLine(text);
  } catch (const DecodeError& error) {
    return Log(absl::StrCat("a container that has ended cannot be remembered: ", error.Describe()));
  }
  entry.packed = PackLine(text);
  std::erase_if(entries_, [&](const auto& other) { return other.second.cgroup == entry.cgroup; });
  const Place added = entries_.emplace(line.key, std::move(entry)).first;

  std::vector<Place> alike;
  for (auto other = entries_.cbegin(); other != entries_.cend(); ++other) {
    if (other->second.workload == added->second.workload) alike.push_back(other);
  }
  if (alike.size() > kEndedPerWorkload) Drop(alike);
  while (Bytes() > kMaxEndedBytes) Drop(LargestGroup());
}

void EndedContainers::Drop(const std::vector<Place>& candidates) {
  const Place oldest = *std::ranges::min_element(candidates, {}, [](Place place) { return place->second.ended; });
  dropped_until_ = std::max(dropped_until_, std::optional(oldest->second.ended));
  entries_.erase(oldest);
}

// The largest group of the first level, the largest in that, and so on. Groups that are equally large count as one.
std::vector<EndedContainers::Place> EndedContainers::LargestGroup() const {
  struct Member {
    Place place;
    size_t depth = 0;  // So much of its `groups` has been compared.
    const size_t* group_size = nullptr;
  };
  std::vector<Member> members;
  for (auto place = entries_.cbegin(); place != entries_.cend(); ++place) members.push_back({place});
  for (bool deeper = true; deeper;) {
    deeper = false;
    std::unordered_map<std::string_view, size_t> sizes;
    size_t largest = 0;
    for (Member& member : members) {
      const std::string_view groups = member.place->second.groups;
      const size_t end = groups.find('\n', member.depth);
      if (end != std::string::npos) member.depth = end + 1;
      deeper = deeper || end != std::string::npos;
      member.group_size = &++sizes[groups.substr(0, member.depth)];
      largest = std::max(largest, *member.group_size);
    }
    std::erase_if(members, [&](const Member& member) { return *member.group_size < largest; });
  }
  std::vector<Place> places(members.size());
  std::ranges::transform(members, places.begin(), &Member::place);
  return places;
}

void EndedContainers::Expire(absl::Time now) {
  // After a step of the wall clock, an end can lie in the future.
  std::erase_if(entries_, [&](const auto& one) { return absl::AbsDuration(now - one.second.ended) > kRetention; });
  for (auto& [key, entry] : entries_) {
    if (now - entry.ended > kLateManifestWait) entry.awaited.reset();
  }
}

bool EndedContainers::CompleteManifests(Resolver resolve) {
  std::vector<std::pair<RememberedContainer, std::string>> completed;
  for (const auto& [key, entry] : entries_) {
    if (!entry.awaited) continue;
    Manifest manifest = resolve(entry.awaited->pod_uid, entry.awaited->container);
    if (CompletenessOf(manifest) <= entry.awaited->completeness) continue;
    completed.emplace_back(Unpacked(entry), entry.awaited->pod_uid).first.recorded.facts.manifest = std::move(manifest);
  }
  for (auto& [container, pod_uid] : completed) Add(std::move(container), std::move(pod_uid));
  return !completed.empty();
}

std::vector<Recording::Container> EndedContainers::Unpack() const {
  std::vector<Recording::Container> containers;
  containers.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) containers.push_back(Unpacked(entry).recorded);
  return containers;
}

}  // namespace cpulens
