// The steps that the detectors share.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>

#include "runtimes/kind.h"

namespace cpulens {

// A Runtime of that kind. The version is kept only if it is one.
Runtime MakeRuntime(const char* id, string_view version, const char* source);

// The number that `text` starts with, and the one right after `marker`: "3.12" in "libpython3.12.so.1.0".
std::string LeadingNumber(string_view text);
std::string NumberAfter(string_view text, string_view marker);

// The number that follows `prefix` in a binary's constant data; empty if there is none.
absl::StatusOr<std::string> FindVersion(Elf& elf, const char* prefix);

// The first bytes of an exported symbol, where `exports` has it and they can be read.
std::string BytesOfExport(Elf& elf, const Elf::Symbols& exports, const char* name);

// 0 beyond the end.
uint32_t Word32(string_view bytes, size_t at);
uint64_t Word64(string_view bytes, size_t at);

// Distances from a file's code base, as Elf::FromCodeBase gives them. None if the variables cannot be found.
using Variables = std::vector<uint64_t>;

// Where the process has the variables that `locate` finds in `file`. None if its memory may not be read.
template <absl::StatusOr<Variables> (*locate)(Elf&)>
std::vector<uint64_t> FindInMemory(ProcessView& process, const MappedFile& file) {
  if (!process.MayReadMemory() || file.code_base == 0) return {};
  // A file that leads nowhere costs the observation, and is no problem of the container.
  const Examiner<Variables> quietly = [](Elf& elf) -> absl::StatusOr<Variables> {
    auto variables = locate(elf);
    return variables.ok() || absl::IsUnavailable(variables.status()) ? variables : Variables();
  };
  std::vector<uint64_t> addresses = process.Examine(file, quietly, "a binary");
  for (uint64_t& address : addresses) address += file.code_base;
  return addresses;
}

// A count in memory; nothing if the number there is none.
std::optional<int> ReadCount(ProcessView& process, uint64_t address);

// The size of the group of threads with that name, or of the unnamed ones for an empty name. Nothing if there is none.
std::optional<int> CountThreads(ProcessView& process, string_view name);

// What an examiner finds of an interpreter, which is either in the executable or in a shared library.
struct Interpreter {
  bool found = false;
  std::string version;
};

// The result that has the version: the executable's, else that of `library`, which may be null.
template <typename Result>
Result ExamineInterpreter(ProcessView& process, const Result& in_executable, const MappedFile* library,
                          Examiner<Result> examiner, const char* id) {
  if (library == nullptr || !in_executable.version.empty()) return in_executable;
  return process.Examine(*library, examiner, absl::StrCat("the ", id, " library"));
}

}  // namespace cpulens
