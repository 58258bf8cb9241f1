#include "agent/ended_containers.h"

#include <absl/algorithm/container.h>

#include <algorithm>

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
std::vector<size_t> GroupsOf(const ContainerFacts& facts) {
  std::vector<size_t> groups;
  std::string name;
  const auto narrow = [&](string_view word) {
    absl::StrAppend(&name, word, "\n");
    groups.push_back(std::hash<std::string>()(name));
  };
  narrow(absl::StrJoin(ChosenWords(facts.identity.pod_namespace), "-"));
  narrow(facts.manifest.workload.kind);
  for (const string_view word : ChosenWords(OwnerName(facts))) narrow(word);
  narrow("");
  groups.shrink_to_fit();
  return groups;
}

RememberedContainer Unpacked(const EndedContainers::Entry& entry) {
  return DecodeContainerLine(UnpackLine(entry.packed));
}

}  // namespace

size_t EndedContainers::Entry::bytes() const {
  constexpr size_t kAllocatorBytes = 96;
  return sizeof(Entry) + kAllocatorBytes + packed.size() + groups.size() * sizeof(size_t);
}

size_t EndedContainers::Bytes() const {
  size_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.bytes();
  return bytes;
}

bool EndedContainers::Has(const RememberedContainer& container) const {
  return absl::c_any_of(entries_, [hash = HashCgroup(container)](const Entry& one) { return one.cgroup == hash; });
}

void EndedContainers::Add(RememberedContainer container, std::string pod_uid) {
  const ContainerFacts& facts = container.recorded.facts;
  const std::string workload =
      absl::StrCat(facts.identity.pod_namespace, "\n", facts.manifest.workload.kind, "\n", OwnerName(facts), "\n",
                   facts.identity.pod.empty() ? "" : facts.identity.container);
  Entry entry{.key = ++last_key_,
              .ended = container.recorded.past.ended.value(),
              .cgroup = HashCgroup(container),
              .workload = std::hash<std::string>()(workload),
              .groups = GroupsOf(facts)};
  if (const int completeness = CompletenessOf(facts.manifest); completeness < kWholeManifest && !pod_uid.empty())
    awaited_[entry.key] = {entry.ended, std::move(pod_uid), facts.identity.container, completeness};
  const DayLine line{entry.key, container.inode, std::move(container.recorded)};
  const std::string text = WriteJson([&](JsonOut out) { EncodeDayLine(line, out); });
  try {
    DecodeContainerLine(text);
  } catch (const DecodeError& error) {
    return Log(absl::StrCat("a container that has ended cannot be remembered: ", error.Describe()));
  }
  entry.packed = PackLine(text);
  if (const auto same = std::ranges::find(entries_, entry.cgroup, &Entry::cgroup); same != entries_.end()) Erase(same);
  entries_.push_back(std::move(entry));

  std::vector<Place> alike;
  for (auto other = entries_.cbegin(); other != entries_.cend(); ++other) {
    if (other->workload == entries_.back().workload) alike.push_back(other);
  }
  if (alike.size() > kEndedPerWorkload) Drop(alike);
  while (Bytes() > kMaxEndedBytes) Drop(LargestGroup());
}

void EndedContainers::Drop(const std::vector<Place>& candidates) {
  const Place oldest =
      *std::ranges::min_element(candidates, {}, [](Place place) { return std::pair(place->ended, place); });
  dropped_until_ = std::max(dropped_until_, std::optional(oldest->ended));
  Erase(oldest);
}

void EndedContainers::Erase(Place place) {
  awaited_.erase(place->key);
  entries_.erase(place);
}

// The largest group of the first level, the largest in that, and so on. Groups that are equally large count as one.
std::vector<EndedContainers::Place> EndedContainers::LargestGroup() const {
  using Member = std::pair<size_t, Place>;  // With its group at the present level.
  std::vector<Member> members;
  members.reserve(entries_.size());
  for (auto place = entries_.cbegin(); place != entries_.cend(); ++place) members.emplace_back(0, place);
  const auto goes_below = [&](size_t level) {
    return absl::c_any_of(members, [&](const Member& member) { return member.second->groups.size() > level; });
  };
  for (size_t level = 0; goes_below(level); ++level) {
    for (auto& [group, place] : members) group = level < place->groups.size() ? place->groups[level] : group;
    absl::c_sort(members);
    std::vector<Member> largest;
    ptrdiff_t most = 0;
    for (auto first = members.begin(), end = first; first != members.end(); first = end) {
      end = std::find_if(first, members.end(), [&](const Member& member) { return member.first != first->first; });
      if (end - first > most) largest.clear();
      most = std::max(most, end - first);
      if (end - first == most) largest.insert(largest.end(), first, end);
    }
    members = std::move(largest);
  }
  std::vector<Place> places(members.size());
  std::ranges::transform(members, places.begin(), &Member::second);
  return places;
}

void EndedContainers::Expire(absl::Time now) {
  // After a step of the wall clock, an end can lie in the future.
  std::erase_if(entries_, [&](const Entry& one) { return absl::AbsDuration(now - one.ended) > kRetention; });
  std::erase_if(awaited_,
                [&](const auto& one) { return absl::AbsDuration(now - one.second.ended) > kLateManifestWait; });
}

bool EndedContainers::CompleteManifests(Resolver resolve) {
  std::vector<std::pair<RememberedContainer, std::string>> completed;
  std::erase_if(awaited_, [&](const auto& one) {
    const auto& [key, awaited] = one;
    Manifest manifest = resolve(awaited.pod_uid, awaited.container);
    if (CompletenessOf(manifest) <= awaited.completeness) return false;
    if (const auto entry = std::ranges::find(entries_, key, &Entry::key); entry != entries_.end())
      completed.emplace_back(Unpacked(*entry), awaited.pod_uid).first.recorded.facts.manifest = std::move(manifest);
    return true;
  });
  for (auto& [container, pod_uid] : completed) Add(std::move(container), std::move(pod_uid));
  return !completed.empty();
}

std::vector<Recording::Container> EndedContainers::Unpack() const {
  std::vector<Recording::Container> containers;
  containers.reserve(entries_.size());
  for (const Entry& entry : entries_) containers.push_back(Unpacked(entry).recorded);
  return containers;
}

}  // namespace cpulens
