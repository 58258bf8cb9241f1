#include "runtimes/detecting.h"

#include <cstring>

#include "host/cpu_list.h"
#include "host/status_macros.h"
#include "runtimes/kinds.h"

namespace cpulens {

Runtime MakeRuntime(const char* id, string_view version, const char* source) {
  constexpr size_t kMaxVersionBytes = 24;
  const bool valid = version.size() <= kMaxVersionBytes && KindOf(id).releases.parse(version);
  return valid ? Runtime{id, std::string(version), source} : Runtime{id};
}

std::string LeadingNumber(string_view text) {
  return std::string(absl::StripSuffix(text.substr(0, text.find_first_not_of("0123456789.")), "."));
}

std::string NumberAfter(string_view text, string_view marker) {
  const size_t at = text.rfind(marker);
  return at == string_view::npos ? "" : LeadingNumber(text.substr(at + marker.size()));
}

absl::StatusOr<std::string> FindVersion(Elf& elf, const char* prefix) {
  ASSIGN_OR_RETURN(auto found, elf.Search(elf.ConstantData(), {{prefix, true}}));
  return LeadingNumber(found[prefix]);
}

std::string BytesOfExport(Elf& elf, const Elf::Symbols& exports, const char* name) {
  return exports.contains(name) ? elf.ReadAddress(exports.at(name), 24).value_or("") : "";
}

uint32_t Word32(string_view bytes, size_t at) {
  uint32_t word = 0;
  if (at + sizeof word <= bytes.size()) std::memcpy(&word, bytes.data() + at, sizeof word);
  return word;
}

uint64_t Word64(string_view bytes, size_t at) {
  uint64_t word = 0;
  if (at + sizeof word <= bytes.size()) std::memcpy(&word, bytes.data() + at, sizeof word);
  return word;
}

std::optional<int> ReadCount(ProcessView& process, uint64_t address) {
  const auto number = process.ReadInt32(address);
  return number >= 1 && number <= CpuList::kMaxCpus ? number : std::nullopt;
}

std::optional<int> CountThreads(ProcessView& process, string_view name) {
  for (const ThreadGroup& group : process.Threads()) {
    if (name.empty() ? group.unnamed : group.name == name) return static_cast<int>(group.ids.size());
  }
  return std::nullopt;
}

}  // namespace cpulens
