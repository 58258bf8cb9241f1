#include "runtimes/process_view.h"

#include <absl/strings/match.h>

namespace cpulens {

const MappedFile* ProcessView::FindMapping(std::initializer_list<string_view> name_prefixes) {
  for (const string_view prefix : name_prefixes) {
    for (const MappedFile& file : Mappings()) {
      if (absl::StartsWith(BaseName(file.path), prefix)) return &file;
    }
  }
  return nullptr;
}

}  // namespace cpulens
