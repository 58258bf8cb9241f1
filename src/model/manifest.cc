#include "model/manifest.h"

namespace cpulens {

std::vector<string_view> ChosenWords(string_view name) {
  constexpr size_t kGeneratedLength = 5;
  std::vector<string_view> words = absl::StrSplit(name, absl::ByAnyChar("-._"), absl::SkipEmpty());
  std::erase_if(words, [](string_view word) {
    return word.find_first_of("0123456789") != string_view::npos ||
           (word.size() >= kGeneratedLength && word.find_first_of("aeiouy") == string_view::npos);
  });
  return words;
}

}  // namespace cpulens
