// The state file's content. docs/history.md describes it; every later release must be able to read it.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "model/history.h"

namespace cpulens {

inline constexpr int kStateFormat = 1;

struct StoredContainer {
  uint64_t inode = 0;
  History history;
};
using StoredContainers = std::map<std::string, StoredContainer>;  // By cgroup path.

std::string EncodeStoredContainer(const std::string& path, uint64_t inode, const History& history);
std::string EncodeState(const std::string& boot_id, const std::vector<std::string>& containers);

// Empty for another boot. Unimplemented for a newer format, DataLoss for anything that is not whole and valid.
absl::StatusOr<StoredContainers> DecodeState(string_view text, const std::string& boot_id);

}  // namespace cpulens
