#include "runtimes/java/perf_data.h"

#include <map>

namespace cpulens {
namespace {

constexpr size_t kPrologueBytes = 32;
constexpr size_t kEntryHeaderBytes = 20;
constexpr size_t kMaxPerfStringBytes = 1024;  // PerfMaxStringConstLength.

// REQUIRES: the bytes are there.
uint64_t PerfNumber(string_view bytes, size_t offset, size_t size, bool little_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8U | static_cast<unsigned char>(bytes[offset + (little_endian ? size - 1 - i : i)]);
  }
  return value;
}

string_view UpToNul(string_view text) { return text.substr(0, text.find('\0')); }

}  // namespace

// Prologue: magic (4), byte order, major, minor, accessible, used (4), overflow (4), time (8), first entry (4),
// entries (4). Entry: length (4), name offset (4), vector length (4), type, 3 more bytes, data offset (4).
absl::StatusOr<PerfData> ParsePerfData(string_view bytes) {
  const auto malformed = [] { return absl::DataLossError("not HotSpot's performance data"); };
  if (bytes.size() < kPrologueBytes) return malformed();
  PerfData data;
  if (PerfNumber(bytes, 0, 8, false) == 0) return data;
  if (!absl::StartsWith(bytes, "\xCA\xFE\xC0\xC0")) return malformed();
  if (bytes[7] == 0) return data;
  const bool little_endian = bytes[4] == 1;

  std::map<string_view, string_view> strings;
  uint64_t offset = PerfNumber(bytes, 24, 4, little_endian);
  for (uint64_t left = PerfNumber(bytes, 28, 4, little_endian); left > 0; --left) {
    if (offset + kEntryHeaderBytes > bytes.size()) return malformed();
    const uint64_t length = PerfNumber(bytes, offset, 4, little_endian);
    if (length < kEntryHeaderBytes || offset + length > bytes.size()) return malformed();
    const string_view entry = bytes.substr(offset, length);
    offset += length;
    const uint64_t name_at = PerfNumber(entry, 4, 4, little_endian);
    const uint64_t data_at = PerfNumber(entry, 16, 4, little_endian);
    if (name_at > length || data_at > length) return malformed();
    const string_view name = UpToNul(entry.substr(name_at));
    if (entry[12] == 'B') strings[name] = UpToNul(entry.substr(data_at, PerfNumber(entry, 8, 4, little_endian)));
    if (entry[12] != 'J' || data_at + 8 > length) continue;
    const auto value = static_cast<int64_t>(PerfNumber(entry, data_at, 8, little_endian));
    if (name == "sun.ci.threads") data.compiler_threads = value;
    if (name == "sun.rt.createVmBeginTime" && value > 0) data.started_unix_ms = value;
  }

  data.ready = true;
  data.java_version = std::string(strings["java.property.java.version"]);
  data.vm_version = std::string(strings["java.property.java.vm.version"]);
  data.collector_policy = std::string(strings["sun.gc.policy.name"]);
  const auto arguments = strings.find("java.rt.vmArgs");
  const string_view flags = strings["java.rt.vmFlags"];
  if (arguments != strings.end() && std::max(arguments->second.size(), flags.size()) < kMaxPerfStringBytes - 1) {
    data.options.emplace();
    for (const string_view flag : absl::StrSplit(flags, ' ', absl::SkipEmpty())) {
      absl::StrAppend(&*data.options, "-XX:", flag, " ");
    }
    absl::StrAppend(&*data.options, arguments->second);
  }
  return data;
}

}  // namespace cpulens
