#include "kube/opt_out.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace cpulens {
namespace {

// People also write a list as in JSON, or in YAML's block style.
constexpr const char* kItemSeparators = ", \t\r\n[]\"'";

}  // namespace

std::string OptOutNote(string_view annotation) {
  constexpr size_t kMaxBytes = 4096;
  if (annotation.size() > kMaxBytes)
    annotation = annotation.substr(0, annotation.find_last_of(kItemSeparators, kMaxBytes) + 1);
  return absl::AsciiStrToLower(annotation);
}

void ApplyOptOut(string_view note, string_view container, const Vocabulary* known, Manifest& manifest) {
  for (const string_view item : absl::StrSplit(note, absl::ByAnyChar(kItemSeparators), absl::SkipEmpty())) {
    if (item == "true" || item == container) manifest.ignored = true;
    const string_view kind = BaseName(item);
    if ((kind == item || DirName(item) == container) && known != nullptr &&
        absl::c_linear_search(known->finding_kinds, kind))
      manifest.ignored_kinds.emplace(kind);
  }
}

}  // namespace cpulens
