#include "sources/manifests/image_map.h"

#include <absl/algorithm/container.h>
#include <fnmatch.h>
#include <unistd.h>

#include "host/status_macros.h"
#include "kube/documents.h"
#include "kube/object_fields.h"
#include "kube/saved_files.h"
#include "model/image_name.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"

namespace cpulens {
namespace {

absl::Status MistakeIn(const json& mapping, string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("line ", Integer(At(mapping, {kLineKey})), ": ", what));
}

absl::Status CheckKeys(const json& mapping, const std::vector<string_view>& keys) {
  for (const auto& [key, value] : mapping.items()) {
    if (key != kLineKey && !absl::c_linear_search(keys, key))
      return MistakeIn(mapping,
                       absl::StrCat("\"", Sanitize(key, 64), "\" is none of the keys ", absl::StrJoin(keys, ", ")));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, std::string>> TextsByKey(const json& entry, const char* key) {
  const json& mapping = At(entry, {key});
  std::map<std::string, std::string> texts;
  if (mapping.is_null()) return texts;
  if (!mapping.is_object() || absl::c_any_of(mapping, [](const json& value) { return value.is_structured(); }))
    return MistakeIn(entry, absl::StrCat("write ", key, " like {name: value}"));
  for (const auto& [name, value] : mapping.items()) {
    if (name != kLineKey) texts[name] = ScalarText(value);
  }
  return texts;
}

absl::StatusOr<ImageEntry> ReadEntry(const json& written) {
  RETURN_IF_ERROR(CheckKeys(written, {"match", "runtime", "build", "env", "args"}));
  ImageEntry entry{std::string(absl::StripAsciiWhitespace(RawText(At(written, {"match"})))),
                   Text(At(written, {"runtime"}))};
  if (entry.match.empty() || entry.runtime.empty()) return MistakeIn(written, "an entry needs a match and a runtime");
  constexpr int kMaxStars = 8;
  const std::string example = absl::StrReplaceAll(entry.match, {{"*", "a"}, {"?", "a"}});
  if (!IsImageReference(example) || absl::c_count(entry.match, '*') > kMaxStars)
    return MistakeIn(written, absl::StrCat("match is an image's name with ? and up to ", kMaxStars, " * in it"));
  ASSIGN_OR_RETURN(entry.build, TextsByKey(written, "build"));
  ASSIGN_OR_RETURN(entry.env, TextsByKey(written, "env"));
  const json& args = At(written, {"args"});
  if (!args.is_null() && !args.is_array()) return MistakeIn(written, "write args as a list");
  for (const json& word : Items(args)) entry.args.push_back(ScalarText(word));
  return entry;
}

// A pattern without a tag stands for every tag. Docker Hub may be named or not, on either side.
bool Matches(const std::string& pattern, const std::string& image, const ImageName& name) {
  const std::string hub = absl::StrCat("docker.io/", absl::StrContains(name.path, '/') ? "" : "library/", name.path);
  for (const std::string& repository : {name.repository, name.FullRepository(), name.registry.empty() ? hub : ""}) {
    for (const std::string& text :
         {repository, absl::StrCat(repository, ":", name.tag.empty() ? "latest" : name.tag)}) {
      if (!repository.empty() && ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0) return true;
    }
  }
  return ::fnmatch(pattern.c_str(), image.c_str(), 0) == 0;
}

}  // namespace

absl::StatusOr<KnownImage> ImageOfEntry(const ImageEntry& entry) {
  KnownImage image{.build = entry.build, .inputs = {entry.args}, .is_stated = true};
  if (absl::EqualsIgnoreCase(entry.runtime, "none")) {
    if (entry.build.empty() && entry.env.empty() && entry.args.empty()) return image;
    return absl::InvalidArgumentError("the runtime none has no build, env or args");
  }
  auto runtime = ParseStatedRuntime(entry.runtime);
  if (!runtime.ok())
    return absl::InvalidArgumentError(absl::StrCat("runtime: ", runtime.status().message(), "; or none"));
  runtime->version_source = kUsualConfigFile;
  const RuntimeKind& kind = KindOf(*runtime);
  for (const auto& [key, value] : entry.build) {
    const auto takes = [&, &name = key, &text = value](const BuildKey& known) {
      return name == known.name && known.accepts(text);
    };
    if (absl::c_any_of(kind.build_keys, takes)) continue;
    const auto example = [](std::string* out, const BuildKey& one) {
      absl::StrAppend(out, one.name, ": ", one.example);
    };
    return absl::InvalidArgumentError(absl::StrCat("build: cannot use \"", Sanitize(key, 64), "\"; ", kind.names.id,
                                                   kind.build_keys.empty() ? " has no such keys" : " takes ",
                                                   absl::StrJoin(kind.build_keys, ", ", example)));
  }
  for (const auto& [name, value] : entry.env) {
    if (!absl::c_linear_search(kind.reads.variables, name))
      return absl::InvalidArgumentError(
          absl::StrCat("env: ", Sanitize(name, 64), " does not bear on the count of ", kind.names.id));
    image.inputs.variables[name] = {value};
  }
  image.runtime = *std::move(runtime);
  return image;
}

// cpulens spells the words of Inputs itself, so none is the image's.
std::optional<ImageEntry> EntryOfRuntimes(const std::vector<Runtime>& runtimes, bool with_args) {
  ImageEntry entry{.runtime = "none"};
  for (const Runtime& runtime : runtimes) {
    const RuntimeKind& kind = KindOf(runtime);
    if (kind.sizing == Sizing::kLibrary) continue;
    if (entry.runtime != "none" || runtime.overrides_unknown) return std::nullopt;
    entry.runtime = Spell(runtime);
    for (const BuildKey& key : kind.build_keys) {
      if (const std::string value = key.of != nullptr ? key.of(runtime) : ""; !value.empty())
        entry.build[key.name] = value;
    }
    for (const auto& [name, words] : runtime.inputs.variables) entry.env[name] = absl::StrJoin(words, " ");
    if (with_args) entry.args = runtime.inputs.args;
  }
  return entry;
}

absl::StatusOr<ImageMap> ImageMap::Parse(string_view bytes) {
  ImageMap map;
  const Pruning all{[](std::string_view) { return true; }, [](const json&, const json&) { return false; }, true};
  const auto take = [&](const json& document) -> absl::Status {
    if (!document.is_object()) return absl::InvalidArgumentError("line 1: it starts with the key images");
    if (document.contains(kFaultKey)) return absl::InvalidArgumentError(RawText(document[kFaultKey]));
    RETURN_IF_ERROR(CheckKeys(document, {"images"}));
    const json& images = At(document, {"images"});
    if (!images.is_null() && (!images.is_array() || !absl::c_all_of(images, [](auto& one) { return one.is_object(); })))
      return MistakeIn(images.is_object() ? images : document,
                       "images is a list, of entries like {match: NAME, runtime: none}");
    for (const json& written : Items(images)) {
      ASSIGN_OR_RETURN(const auto entry, ReadEntry(written));
      auto image = ImageOfEntry(entry);
      if (!image.ok()) return MistakeIn(written, image.status().message());
      map.entries_.emplace_back(entry.match, *std::move(image));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ParseYaml(bytes, all, take));
  return map;
}

absl::StatusOr<ImageMap> ImageMap::Read(const std::optional<std::string>& path) {
  if (path ? path == "/dev/null" : ::access(kUsualConfigFile, F_OK) != 0) return ImageMap();
  const SavedFile file{path.value_or(kUsualConfigFile), path.has_value()};
  ASSIGN_OR_RETURN(const auto bytes, ReadSavedFile(file));
  auto map = Parse(bytes);
  return map.ok() ? map : CannotUse(file, map.status().message());
}

std::optional<KnownImage> ImageMap::Find(const std::string& image) const {
  if (entries_.empty() || image.empty()) return std::nullopt;
  const ImageName name = ImageName::Parse(image);
  for (const auto& [pattern, known] : entries_) {
    if (Matches(pattern, image, name)) return known;
  }
  return std::nullopt;
}

}  // namespace cpulens
