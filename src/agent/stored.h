// The content of the files in --state-dir. See docs/internals/formats.md: every later release must read them.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "agent/packed_history.h"
#include "host/text.h"
#include "kube/objects.h"
#include "model/fields.h"
#include "model/history.h"
#include "model/load.h"
#include "model/recording.h"

namespace cpulens {

// A journal's first line.
struct JournalHeader {
  int format = 0;
  std::string boot_id;
  absl::Time booted;  // By the wall clock, which all its other times go by.
};
void EncodeHeader(const JournalHeader& header, JsonOut out);

// Hands on the header and each line after it, and returns how many parts were damaged. A line for which `take` throws
// DecodeError is one. Unimplemented if the format is newer than `format`, and DataLoss if there is no valid header.
using LineTaker = absl::FunctionRef<void(const JournalHeader&, const JsonIn& line, string_view text)>;
absl::StatusOr<size_t> DecodeJournal(string_view bytes, int format, LineTaker take);

// state.jsonl.gz

inline constexpr int kStateFormat = 2;

struct StoredContainer {
  uint64_t inode = 0;
  History history;
};
using StoredContainers = std::map<std::string, StoredContainer>;  // By cgroup path.

// `known_moments` of them, dropped ones too, are in earlier lines.
void EncodeStoredContainer(const std::string& path, StoredContainer container, uint64_t known_moments, JsonOut out);
void EncodeRemoval(const std::string& path, JsonOut out);
void DecodeStateLine(const JsonIn& line, StoredContainers& containers);

// state.json, which the releases up to 0.5.0 wrote. Empty for another boot. The errors are those of DecodeJournal.
absl::StatusOr<StoredContainers> DecodeStateFormat1(string_view text, const std::string& boot_id);

// day.jsonl.gz

inline constexpr int kDayFormat = 1;

struct DayLine {
  uint64_t key = 0;    // Names a container within the file.
  uint64_t inode = 0;  // Of its cgroup, beside `container`.
  std::optional<Recording::Container> container;
  LoadHistory steps;  // Those after the ones that earlier lines have.
  bool gone = false;
  std::optional<Coverage> coverage;
};
void EncodeDayLine(const DayLine& line, JsonOut out);

struct StoredDay {
  // The latest line that has each container. As text it takes a third of the memory.
  std::map<uint64_t, std::string> containers;  // By key, as is the next.
  std::map<uint64_t, PackedHistory> steps;     // Of those that were running.
  Coverage coverage;
  JournalHeader header;
};
void ApplyDayLine(const JsonIn& line, string_view text, StoredDay& day);

// A container with the inode of its cgroup.
struct RememberedContainer {
  uint64_t inode = 0;
  Recording::Container recorded;
};
// It throws DecodeError where ApplyDayLine does. REQUIRES: the line has a container.
RememberedContainer DecodeContainerLine(string_view text);

// load.json

// By the cgroup's path and inode. Through it a one-shot call learns the running agent's last samples.
using StoredLoad = std::map<std::pair<std::string, uint64_t>, std::vector<LoadSample>>;

std::string EncodeLoad(const std::string& boot_id, const StoredLoad& load);

// Empty for another boot or format, and for anything that is not whole: the next minute brings a new one.
StoredLoad DecodeLoad(string_view text, const std::string& boot_id);

// owners.json

std::string EncodeOwners(const Owners& owners);

// Empty for another format, and for anything that is not whole: the API has them too.
Owners DecodeOwners(string_view text);

// state.json and load.json are {"format": 1, "boot_id": "...", "containers": [...]}.
// Returns the document's format. If that is 1 and the document is of this boot, `take` gets each container.
// Throws DecodeError.
int DecodeStoredDocument(string_view text, const std::string& boot_id, absl::FunctionRef<void(const JsonIn&)> take);

// The error for a file that has format `found`, where this release reads `known`.
absl::Status CheckFormat(int found, int known);

}  // namespace cpulens
