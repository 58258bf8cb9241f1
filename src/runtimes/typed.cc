#include "runtimes/typed.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>

#include "runtimes/images.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

const RuntimeKind* FindKindByAnyName(const std::string& name) {
  for (const RuntimeKind& kind : AllKinds()) {
    const auto& aliases = kind.names.aliases;
    if (name == kind.names.id || absl::c_linear_search(aliases, name)) return &kind;
  }
  return nullptr;
}

// "jvm@17", and without the @: "temurin-17.0.9+9", "python3.12", "node:22".
std::pair<const RuntimeKind*, string_view> SplitNameAndTag(string_view text) {
  const auto find = [](string_view name) { return FindKindByAnyName(std::string(name)); };
  const size_t mark = text.find_first_of("@:");
  const string_view name = text.substr(0, mark);
  const string_view tag = mark == string_view::npos ? "" : text.substr(mark + 1);
  if (const RuntimeKind* kind = find(name)) return {kind, tag};
  const size_t digit = std::min(name.find_first_of("0123456789"), name.size());
  return {find(absl::StripSuffix(name.substr(0, digit), "-")), tag.empty() ? name.substr(digit) : tag};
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

bool NamesOneOf(const std::vector<const char*>& programs, string_view word) {
  const string_view name = BaseName(word);
  return absl::c_count(programs, name.substr(0, name.find_last_not_of("0123456789.") + 1)) > 0;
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

absl::StatusOr<Runtime> ParseRuntime(string_view typed) {
  if (const auto image = RecogniseTypedImage(typed)) return *image->runtime;
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(typed));
  const auto [kind, tag] = SplitNameAndTag(lower);
  if (kind == nullptr) {
    const RuntimeKind& first = AllKinds().front();
    return absl::InvalidArgumentError(absl::StrCat("write it like ", first.names.id, "@", first.releases.examples[0],
                                                   "; the runtimes are ", ListRuntimes()));
  }
  Runtime runtime{.name = kind->names.id, .version = VersionInTag(*kind, tag), .musl = IsMuslTag(tag)};
  if (runtime.version.empty()) {
    const bool counts_alike = kind->releases.range_starts.size() == 1 && (tag.empty() || runtime.musl);
    if (tag == "unknown" || counts_alike) return runtime;
    return absl::InvalidArgumentError(absl::StrCat("write it like ", SpellingsOf(*kind)));
  }
  // What a release says of its own build stays: "11.0.15-internal", "21-ea".
  const string_view whole = absl::StripPrefix(absl::StripPrefix(tag, "go"), "v");
  const auto exact = kind->releases.parse(whole);
  if (exact && exact->exact() && absl::StartsWith(whole, runtime.version)) runtime.version = std::string(whole);
  return runtime;
}

absl::StatusOr<Runtime> ParseStatedRuntime(string_view typed) {
  auto runtime = ParseRuntime(typed);
  auto any = ParseRuntime(absl::StrCat(typed, "@unknown"));
  return !runtime.ok() && any.ok() ? any : runtime;
}

bool IsBuildFact(string_view key, string_view value) {
  for (const RuntimeKind& kind : AllKinds()) {
    for (const BuildKey& known : kind.build_keys) {
      if (key == known.name && known.accepts(value)) return true;
    }
  }
  return false;
}

std::vector<std::string> Configure(Launch launch, Runtime& runtime) {
  const RuntimeKind& kind = KindOf(runtime);
  launch.musl = launch.musl || runtime.musl;
  launch.is_described = true;
  if (kind.configure != nullptr) kind.configure(launch, runtime);
  if (!kind.reads.variables.empty()) NoteVariables(launch, runtime);
  return kind.assume != nullptr ? kind.assume(launch, runtime) : std::vector<std::string>();
}

bool IsProgramOf(const Runtime& runtime, string_view word) { return NamesOneOf(KindOf(runtime).reads.programs, word); }

const RuntimeKind* KindOfProgram(string_view word) {
  for (const RuntimeKind& kind : AllKinds()) {
    if (NamesOneOf(kind.reads.programs, word)) return &kind;
  }
  return nullptr;
}

bool HoldsCount(const RuntimeKind& kind, const std::string& variable) {
  Runtime runtime{kind.names.id};
  Configure({.env = {variable + "=3"}}, runtime);
  return runtime.override.has_value();
}

std::string Spell(const Runtime& runtime) {
  return absl::StrCat(runtime.name, "@", runtime.version.empty() ? "unknown" : runtime.version);
}

void ForgetLaunch(Runtime& runtime) {
  runtime.inputs = {};
  runtime.override.reset();
  runtime.overrides_unknown = false;
  if (const auto forget_run = KindOf(runtime).forget_run) forget_run(runtime);
}

}  // namespace cpulens
