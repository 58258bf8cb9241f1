#include "runtimes/typed.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <map>

#include "runtimes/kinds.h"

namespace cpulens {
namespace {

const RuntimeKind* FindKindByAnyName(const std::string& name) {
  for (const RuntimeKind& kind : AllKinds()) {
    const auto& aliases = kind.names.aliases;
    if (name == kind.names.id || std::find(aliases.begin(), aliases.end(), name) != aliases.end()) return &kind;
  }
  return nullptr;
}

// "jvm@17.0.8, jvm@8u212 or jvm@1.8.0_212".
std::string SpellingsOf(const RuntimeKind& kind) {
  const auto& examples = kind.releases.examples;
  std::string text;
  for (size_t i = 0; i < examples.size(); ++i) {
    if (i > 0) text += i + 1 == examples.size() ? " or " : ", ";
    absl::StrAppend(&text, kind.names.id, "@", examples[i]);
  }
  return text;
}

}  // namespace

std::string ListRuntimes() {
  return absl::StrJoin(AllKinds(), ", ", [](std::string* out, const RuntimeKind& kind) { *out += kind.names.id; });
}

std::string ListBuildKeys() {
  std::map<string_view, string_view> examples;
  for (const RuntimeKind& kind : AllKinds()) {
    for (const BuildKey& key : kind.build_keys) examples[key.name] = key.example;
  }
  return absl::StrJoin(examples, ", ", absl::PairFormatter("="));
}

absl::StatusOr<Runtime> ParseRuntime(string_view text) {
  const RuntimeKind* kind = FindKindByAnyName(absl::AsciiStrToLower(TakeUntil(text, '@')));
  if (kind == nullptr) {
    const RuntimeKind& first = AllKinds().front();
    return absl::InvalidArgumentError(absl::StrCat("write it like ", first.names.id, "@", first.releases.examples[0],
                                                   "; the runtimes are ", ListRuntimes()));
  }
  const Releases& releases = kind->releases;
  if (text == "unknown" || (text.empty() && releases.stretches.size() == 1)) return Runtime{kind->names.id};
  const auto version = releases.parse(text);
  if (!version || (releases.mistaken_from && *version >= *releases.mistaken_from)) {
    return absl::InvalidArgumentError(absl::StrCat("write it like ", SpellingsOf(*kind)));
  }
  return Runtime{kind->names.id, std::string(absl::StripPrefix(absl::StripPrefix(text, "go"), "v"))};
}

bool IsBuildFact(string_view key, string_view value) {
  for (const RuntimeKind& kind : AllKinds()) {
    for (const BuildKey& known : kind.build_keys) {
      if (key == known.name && known.accepts(value)) return true;
    }
  }
  return false;
}

std::vector<std::string> Configure(const Launch& launch, Runtime& runtime) {
  const RuntimeKind& kind = KindOf(runtime);
  if (kind.configure != nullptr) kind.configure(launch, runtime);
  return kind.assume != nullptr ? kind.assume(launch, runtime) : std::vector<std::string>();
}

}  // namespace cpulens
