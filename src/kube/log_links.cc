#include "kube/log_links.h"

#include <set>
#include <vector>

namespace cpulens {
namespace {

constexpr size_t kMaxLinkNameBytes = 255;
constexpr size_t kMaxLinks = 200'000;
constexpr size_t kTellingIdLength = 12;

void EraseLink(std::multimap<std::string, const LogLink*>& index, const std::string& key, const LogLink* link) {
  auto [entry, end] = index.equal_range(key);
  while (entry != end) entry = entry->second == link ? index.erase(entry) : std::next(entry);
}

}  // namespace

std::optional<LogLink> ParseLogLink(string_view name, string_view target) {
  LogLink link;
  link.cut = name.size() >= kMaxLinkNameBytes;
  if (!absl::ConsumeSuffix(&name, ".log")) return std::nullopt;
  const std::vector<string_view> directory = absl::StrSplit(BaseName(DirName(DirName(target))), '_');
  const bool target_names_pod = directory.size() == 3;
  if (target_names_pod || directory.size() == 1) link.pod_uid = Sanitize(directory.back());

  const std::vector<string_view> parts = absl::StrSplit(name, '_');
  const size_t dash = parts.back().rfind('-');
  if (link.cut && target_names_pod) {
    const std::string whole = absl::StrCat(directory[1], "_", directory[0], "_", BaseName(DirName(target)), "-");
    link.pod_namespace = Sanitize(directory[0]);
    link.pod = Sanitize(directory[1]);
    link.container = Sanitize(BaseName(DirName(target)));
    if (absl::StartsWith(name, whole)) link.id = std::string(name.substr(whole.size()));
  } else if (parts.size() == 3 && dash != string_view::npos && IsHex(parts[2].substr(dash + 1))) {
    link.pod = Sanitize(parts[0]);
    link.pod_namespace = Sanitize(parts[1]);
    link.container = Sanitize(parts[2].substr(0, dash));
    link.id = std::string(parts[2].substr(dash + 1));
  }
  if (link.pod.empty() || link.pod_namespace.empty() || link.container.empty()) return std::nullopt;
  return link;
}

bool LogLinks::Set(const std::string& name, std::optional<LogLink> link) {
  const auto known = by_name_.find(name);
  if (known == by_name_.end() ? !link : link == known->second) return false;
  if (known != by_name_.end()) {
    EraseLink(by_id_, known->second.id.substr(0, kTellingIdLength), &known->second);
    EraseLink(by_pod_, known->second.pod_uid, &known->second);
    by_name_.erase(known);
  }
  if (!link) return true;
  const LogLink& stored = by_name_[name] = *std::move(link);
  if (stored.id.size() >= kTellingIdLength) by_id_.emplace(stored.id.substr(0, kTellingIdLength), &stored);
  if (!stored.pod_uid.empty()) by_pod_.emplace(stored.pod_uid, &stored);
  return true;
}

bool LogLinks::Update(const Dir& root, const std::string& name) {
  const auto target = root.ReadLink(absl::StrCat(kLogLinkDirectory, "/", name));
  // A plain file in a link's place still has the name.
  return Set(name, absl::IsNotFound(target.status()) ? std::nullopt : ParseLogLink(name, target.value_or("")));
}

bool LogLinks::Rescan(const Dir& root) {
  std::set<std::string> gone;
  for (const auto& [name, link] : by_name_) gone.insert(gone.end(), name);
  bool changed = false;
  for (const DirEntry& entry : root.List(kLogLinkDirectory, kMaxLinks).value_or(std::vector<DirEntry>())) {
    // A name that was cut can pass to a new pod.
    if (gone.erase(entry.name) == 0 || by_name_.at(entry.name).cut) changed = Update(root, entry.name) || changed;
  }
  for (const std::string& name : gone) Set(name, std::nullopt);
  return changed || !gone.empty();
}

const LogLink* LogLinks::FindByName(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &found->second;
}

const LogLink* LogLinks::FindById(const std::string& id) const {
  for (auto [entry, end] = by_id_.equal_range(id.substr(0, kTellingIdLength)); entry != end; ++entry) {
    if (absl::StartsWith(id, entry->second->id)) return entry->second;
  }
  return nullptr;
}

std::map<std::string, const LogLink*> LogLinks::FindByPod(const std::string& uid) const {
  std::map<std::string, const LogLink*> links;
  for (auto [entry, end] = by_pod_.equal_range(uid); entry != end; ++entry)
    links[entry->second->container] = entry->second;
  return links;
}

}  // namespace cpulens
