#include "runtimes/launch.h"

namespace cpulens {

std::optional<string_view> Launch::Env(string_view name) const {
  // The first one wins, as in getenv.
  for (const string_view entry : env) {
    if (absl::StartsWith(entry, name) && entry.size() > name.size() && entry[name.size()] == '=') {
      return entry.substr(name.size() + 1);
    }
  }
  return std::nullopt;
}

std::optional<string_view> Launch::Build(const std::string& name) const {
  const auto found = build.find(name);
  return found == build.end() ? std::nullopt : std::optional<string_view>(found->second);
}

}  // namespace cpulens
