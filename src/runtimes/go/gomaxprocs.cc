// runtime.procresize, in Go's runtime/proc.go, begins by loading gomaxprocs, and then grows the slice allp to fit.
#include <absl/algorithm/container.h>
#include <elf.h>

#include <algorithm>
#include <set>

#include "host/status_macros.h"
#include "runtimes/go/binary.h"

namespace cpulens {
namespace {

// An instruction that names a variable.
struct Reference {
  uint64_t address = 0;
  bool loads_int32 = false;
};

// Instructions are not decoded, so some of these are chance. Few of those point at zeroed data.
std::vector<Reference> ReferencesOnAmd64(string_view code, uint64_t entry) {
  constexpr unsigned char kLoad = 0x8B;
  constexpr unsigned char kLoadSigned = 0x63;
  constexpr string_view kOpcodes = "\x8B\x63\x89\x8D\x39\x3B";  // Those two, store, lea, and two of cmp.
  std::vector<Reference> references;
  for (size_t at = 1; at + 6 <= code.size(); ++at) {
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(code[i]); };
    const bool relative = (byte(at + 1) & 0xC7U) == 0x05;
    if (!relative || kOpcodes.find(code[at]) == string_view::npos) continue;
    const bool wide = (byte(at - 1) & 0xF8U) == 0x48;
    references.push_back(
        {entry + at + 6 + static_cast<int32_t>(Word32(code, at + 2)), byte(at) == (wide ? kLoadSigned : kLoad)});
  }
  return references;
}

// adrp gives the page. An add, the load or store itself, or both, complete the address.
std::vector<Reference> ReferencesOnArm64(string_view code, uint64_t entry) {
  const auto immediate = [](uint32_t instruction) { return instruction >> 10U & 0xFFFU; };
  std::vector<Reference> references;
  for (size_t at = 0; at + 12 <= code.size(); at += 4) {
    const uint32_t adrp = Word32(code, at);
    uint32_t use = Word32(code, at + 4);
    if ((adrp & 0x9F000000U) != 0x90000000U || (use >> 5U & 31U) != (adrp & 31U)) continue;
    const uint32_t bits = (adrp >> 5U & 0x7FFFFU) << 2U | (adrp >> 29U & 3U);
    const int64_t pages = static_cast<int64_t>(bits) - (bits >> 20U << 21U);
    uint64_t address = ((entry + at) & ~uint64_t{0xFFF}) + pages * 4096;
    if ((use & 0xFFC00000U) == 0x91000000U) {
      address += immediate(use);
      use = Word32(code, at + 8);
    }
    const bool accesses = (use & 0x3F000000U) == 0x39000000U && (use >> 5U & 31U) == (adrp & 31U);
    if (accesses) address += immediate(use) << (use >> 30U);
    const uint32_t operation = use & 0xFFC00000U;
    references.push_back(
        {address, accesses && (operation == 0xB9400000U || operation == 0xB9800000U)});  // ldr w, ldrsw.
  }
  return references;
}

}  // namespace

absl::StatusOr<Variables> LocateGomaxprocs(Elf& elf) {
  constexpr uint64_t kMaxCodeBytes = 16 << 10;
  if (elf.machine() != EM_X86_64 && elf.machine() != EM_AARCH64) return Variables();
  ASSIGN_OR_RETURN(const auto function, FindGoFunction(elf, "runtime.procresize"));
  ASSIGN_OR_RETURN(const auto code,
                   elf.ReadAddress(function.entry, std::min(function.end - function.entry, kMaxCodeBytes)));
  auto references = (elf.machine() == EM_X86_64 ? ReferencesOnAmd64 : ReferencesOnArm64)(code, function.entry);
  std::erase_if(references, [&](const Reference& reference) { return !elf.IsZeroedData(reference.address); });

  const auto count = absl::c_find_if(references, [](const Reference& reference) { return reference.loads_int32; });
  if (count == references.end()) return Variables();
  // A slice's length lies between its pointer and its capacity, and allp is the first slice that it uses.
  std::set<uint64_t> used;
  for (const Reference& reference : references) used.insert(reference.address);
  const auto length = std::find_if(count, references.end(), [&](const Reference& reference) {
    return reference.address != count->address && used.contains(reference.address - 8) &&
           used.contains(reference.address + 8);
  });
  if (length == references.end()) return Variables();
  return Variables{elf.FromCodeBase(count->address), elf.FromCodeBase(length->address)};
}

Observation ObserveGo(ProcessView& process, const Detected& go) {
  if (go.addresses.empty()) return {};
  const auto count = ReadCount(process, go.addresses[0]);
  return {count && count == ReadCount(process, go.addresses[1]) ? count : std::nullopt};
}

}  // namespace cpulens
