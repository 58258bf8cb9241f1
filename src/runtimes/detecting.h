// The steps that the detectors share.
#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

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
std::string BytesOfExport(Elf& elf, const std::map<std::string, uint64_t>& exports, const char* name);

// 0 beyond the end.
uint32_t Word32(string_view bytes, size_t at);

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
