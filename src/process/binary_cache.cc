#include "process/binary_cache.h"

#include <absl/algorithm/container.h>

namespace cpulens {

BinaryCache::Entry& BinaryCache::EntryFor(const FileIdentity& file) {
  constexpr size_t kMaxEntries = 1024;
  if (entries_.size() == kMaxEntries && !entries_.contains(file)) {
    entries_.erase(absl::c_min_element(
        entries_, [](const auto& a, const auto& b) { return a.second.last_used < b.second.last_used; }));
  }
  Entry& entry = entries_[file];
  entry.last_used = ++uses_;
  return entry;
}

absl::StatusOr<std::any> BinaryCache::Examine(Binary& binary, const Examination& examination) {
  auto& results = EntryFor(binary.file.identity()).results;
  if (const auto found = results.find(examination.key); found != results.end()) return found->second;
  if (!binary.elf) binary.elf = Elf::Open(binary.file, heartbeat_);
  absl::StatusOr<Elf>& elf = *binary.elf;
  auto result = elf.ok() ? examination.run(*elf) : elf.status();
  // An I/O error may pass.
  if (!absl::IsUnavailable(result.status())) results.emplace(examination.key, result);
  return result;
}

}  // namespace cpulens
