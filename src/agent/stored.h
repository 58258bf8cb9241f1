// The content of state.json and load.json. See docs/internals/formats.md: every later release must read them.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/text.h"
#include "model/fields.h"
#include "model/history.h"
#include "model/load.h"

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

// By the cgroup's path and inode. Through it a one-shot call learns the running agent's last samples.
using StoredLoad = std::map<std::pair<std::string, uint64_t>, std::vector<LoadSample>>;

std::string EncodeLoad(const std::string& boot_id, const StoredLoad& load);

// Empty for another boot or format, and for anything that is not whole: the next minute brings a new one.
StoredLoad DecodeLoad(string_view text, const std::string& boot_id);

// Both files are {"format": N, "boot_id": "...", "containers": [...]}.
// Returns the document's format. If that is `format` and the document is of this boot, `take` gets each container.
// Throws DecodeError.
inline int DecodeStoredDocument(string_view text, int format, const std::string& boot_id,
                                absl::FunctionRef<void(const JsonIn&)> take) {
  int its_format = 0;
  JsonParser().Parse(text, {.cleans_text = true, .max_list_size = SIZE_MAX}, [&](const JsonIn& document) {
    DecodeMember(document, "format", its_format);
    if (its_format != format) return;
    std::string its_boot_id;
    DecodeMember(document, "boot_id", its_boot_id);
    if (its_boot_id != Sanitize(boot_id)) return;
    document.RequireMember("containers", [&](const JsonIn& in) { in.ForEachElement(take); });
  });
  return its_format;
}

}  // namespace cpulens
