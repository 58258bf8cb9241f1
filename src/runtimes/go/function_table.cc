// The pclntab, as Go's runtime/symtab.go and debug/gosym/pclntab.go describe it.
#include <elf.h>

#include <algorithm>

#include "host/status_macros.h"
#include "runtimes/detecting.h"
#include "runtimes/go/binary.h"

namespace cpulens {
namespace {

constexpr uint64_t kMaxFunctions = 16384;  // The runtime is linked first, and has about 2,000.

absl::Status NoFunctionTable() { return absl::NotFoundError("no usable table of Go functions"); }

// Where the table's parts begin, from its start.
struct TableLayout {
  uint64_t functions = 0;
  uint64_t names = 0;
  uint64_t index = 0;    // For each function, its entry and where its record is.
  uint64_t records = 0;  // A record begins with the entry, and then where the name is.
  uint64_t width = 0;    // Of an entry: 8 bytes for an address, 4 for a distance from the start of the text.
};

std::optional<TableLayout> ParseTableHeader(string_view header) {
  const auto field = [&](size_t number) { return Word64(header, 8 + 8 * number); };
  switch (Word32(header, 0)) {
    case 0xFFFFFFFB:  // Up to 1.15.
      return TableLayout{field(0), 0, 16, 0, 8};
    case 0xFFFFFFFA:  // 1.16 and 1.17.
      return TableLayout{field(0), field(2), field(6), field(6), 8};
    case 0xFFFFFFF0:  // 1.18 and 1.19.
    case 0xFFFFFFF1:
      return TableLayout{field(0), field(3), field(7), field(7), 4};
    default:
      return std::nullopt;
  }
}

// Serves the many small reads that move forward through one part of the table.
class TableCursor {
 public:
  TableCursor(Elf& elf, const Elf::Region& table) : elf_(elf), table_(table) {}

  // Fewer bytes where the table ends, and none after an error.
  string_view At(uint64_t at, uint64_t bytes) {
    constexpr uint64_t kBlock = 16 << 10;
    if (at >= table_.size || !block_.ok()) return {};
    if (at < begin_ || at + bytes > begin_ + block_->size()) {
      begin_ = at;
      block_ = elf_.Read(table_.offset + at, std::min(kBlock, table_.size - at));
    }
    return block_.ok() ? string_view(*block_).substr(at - begin_, bytes) : string_view();
  }
  const absl::Status& status() const { return block_.status(); }

 private:
  Elf& elf_;
  const Elf::Region table_;
  uint64_t begin_ = 0;
  absl::StatusOr<std::string> block_{""};
};

// From 1.26 the header leaves it out, and only the module data has it.
absl::StatusOr<uint64_t> ReadTextStart(Elf& elf, const Elf::Region& table) {
  constexpr uint64_t kInHeader = 24;
  constexpr uint64_t kInModuleData = 176;
  const auto module = elf.Section(".go.module");
  return elf.ReadPointer(module ? module->address + kInModuleData : table.address + kInHeader);
}

// A function ends where the next begins, and the index has a row more for the last.
absl::StatusOr<GoFunction> ReadBounds(Elf& elf, const Elf::Region& table, uint64_t row_at, uint64_t width) {
  if (width == 8) {
    const auto entry = elf.ReadPointer(table.address + row_at);
    ASSIGN_OR_RETURN(const auto end, entry.ok() ? elf.ReadPointer(table.address + row_at + 16) : entry);
    return GoFunction{*entry, end};
  }
  const auto text = ReadTextStart(elf, table);
  ASSIGN_OR_RETURN(const auto rows, text.ok() ? elf.Read(table.offset + row_at, 12) : text.status());
  return GoFunction{*text + Word32(rows, 0), *text + Word32(rows, 8)};
}

absl::StatusOr<GoFunction> FindInTable(Elf& elf, const Elf::Region& table, string_view name) {
  TableCursor index(elf, table);
  TableCursor records(elf, table);
  TableCursor names(elf, table);
  const auto layout = ParseTableHeader(index.At(0, 72));
  const std::string wanted = absl::StrCat(name, string_view("\0", 1));
  for (uint64_t i = 0; layout && i < std::min(layout->functions, kMaxFunctions); ++i) {
    const uint64_t row_at = layout->index + 2 * layout->width * i;
    const string_view row = index.At(row_at, 2 * layout->width);
    if (row.empty()) break;
    const uint32_t name_at = Word32(records.At(layout->records + Word32(row, layout->width) + layout->width, 4), 0);
    if (names.At(layout->names + name_at, wanted.size()) == wanted)
      return ReadBounds(elf, table, row_at, layout->width);
  }
  for (const TableCursor* cursor : {&index, &records, &names}) {
    if (!cursor->status().ok()) return cursor->status();
  }
  return NoFunctionTable();
}

// Another linker merges the table into a section of its own, and a program can have no section headers at all.
std::vector<Elf::Region> PlacesOfTable(const Elf& elf) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"}) {
    if (const auto section = elf.Section(name)) return {*section};
  }
  std::vector<Elf::Region> segments = elf.read_only_segments();
  segments.insert(segments.end(), elf.writable_segments().begin(), elf.writable_segments().end());
  return segments;
}

}  // namespace

absl::StatusOr<GoFunction> FindGoFunction(Elf& elf, string_view name) {
  constexpr int kMaxTries = 16;
  // The header but for its first byte, which has the layout: then the sizes of an instruction and of a pointer.
  const string_view signature(elf.machine() == EM_AARCH64 ? "\xff\xff\xff\0\0\x04\x08" : "\xff\xff\xff\0\0\x01\x08", 7);
  int tries = 0;
  for (Elf::Region rest : PlacesOfTable(elf)) {
    while (rest.size > signature.size() && ++tries <= kMaxTries) {
      const auto hit = elf.SkipTo({rest.address + 1, rest.offset + 1, rest.size - 1}, signature);
      if (absl::IsNotFound(hit.status())) break;
      if (!hit.ok()) return hit.status();
      auto function = FindInTable(elf, {hit->address - 1, hit->offset - 1, hit->size + 1}, name);
      if (!absl::IsNotFound(function.status())) return function;
      rest = *hit;
    }
  }
  return NoFunctionTable();
}

}  // namespace cpulens
