#include "runtimes/images.h"

#include <absl/algorithm/container.h>

#include <set>

#include "model/image_name.h"
#include "runtimes/image_table.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// `path` has no registry, and starts with a slash.
bool IsNamed(string_view path, string_view name) {
  if (absl::StartsWith(name, "/")) return path == name || absl::EndsWith(path, absl::StrCat("/library", name));
  const bool any_rest = absl::ConsumeSuffix(&name, "*");
  const size_t at = path.rfind(absl::StrCat("/", name));
  if (at == string_view::npos) return false;
  const string_view rest = path.substr(at + 1 + name.size());
  return any_rest ? !absl::StrContains(rest, '/') : rest.empty();
}

// What follows the word that names the runtime: "17-temurin" in "10.1-jdk17-temurin".
string_view AfterMarker(string_view text) {
  for (const char* marker : {"jdk", "jre", "temurin-", "corretto-", "sapmachine-", "otp-", "java", "nodejs"}) {
    const size_t at = text.find(marker);
    const string_view rest = at == string_view::npos ? "" : text.substr(at + string_view(marker).size());
    if (!rest.empty() && absl::ascii_isdigit(rest[0])) return rest;
  }
  return "";
}

// After such a word a tag has the version of its base image, or a date.
bool NamesAnotherProduct(string_view word) {
  static const std::set<std::string> kWords = absl::StrSplit(
      "alpine amazonlinux azurelinux centos debian dev edge mariner nanoserver nightly oraclelinux tip ubi ubuntu "
      "windowsservercore",
      ' ');
  return kWords.contains(std::string(word));
}

std::string VersionOfImage(const ImageFamily& family, string_view name, string_view tag) {
  using enum ImageFamily::Tag;
  const RuntimeKind& kind = KindOf(family.runtime);
  std::string text = VersionInTag(kind, family.tag == kAfterMarker ? AfterMarker(absl::StrCat(name, "-", tag)) : tag);
  std::optional<Version> version = kind.releases.parse(text);
  if (!version || !version->exact()) return text;
  // A tag moves on to each release that starts so: erlang:25.3.2 has been 25.3.2 and 25.3.2.12, which count
  // differently.
  const auto& range_starts = kind.releases.range_starts;
  const bool floats =
      absl::c_any_of(range_starts, [&](const Version& first) { return version->Covers(first) && first != *version; });
  if (!floats && family.tag != kLineOnly) return text;
  version->given = 2;
  return version->ToString();
}

// A tag such as 3.5 moves on to each release that starts so. Null if they are not all alike, or were not all read.
const ImageFamily::Release* ReleaseOfProduct(const ImageFamily& family, string_view tag) {
  const auto version = ParseVersion(TakeUntil(tag, '-'));
  const ImageFamily::Release* found = nullptr;
  for (const ImageFamily::Release& release : family.releases) {
    if (release.first <= version) {
      found = &release;
    } else if (version && version->Covers(release.first)) {
      return nullptr;
    }
  }
  return found != nullptr && found->runtime != nullptr ? found : nullptr;
}

void AddBuild(string_view text, KnownImage& known) {
  for (string_view value : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const std::string key(TakeUntil(value, '='));
    known.build[key] = std::string(value);
  }
}

// nginx.org's packages for Debian say `auto` from 1.20.0, and the Alpine images from 1.16.0.
void DescribeOfficialNginx(const Runtime& nginx, string_view path, KnownImage& known) {
  using enum KnownImage::Tuning;
  const auto version = ParseVersion(nginx.version);
  const bool is_dated = version && version->given >= 2;
  if (is_dated && *version < (nginx.musl ? Version(1, 16) : Version(1, 20))) known.build["worker_processes"] = "1";
  const bool unprivileged = absl::EndsWith(path, "-unprivileged");
  if (!is_dated || *version >= kNginxTunes) {
    known.tuning = unprivileged ? kItsUser : kRoot;
  } else if (*version < Version(1, 19) && !unprivileged) {
    known.tuning = kNobody;
  }
}

std::optional<KnownImage> DescribeImage(const ImageFamily& family, string_view path, string_view tag) {
  KnownImage known{.use = family.use, .programs = family.programs, .setting = family.setting};
  const bool of_product = family.tag == ImageFamily::Tag::kOfProduct;
  const ImageFamily::Release* release = of_product ? ReleaseOfProduct(family, tag) : nullptr;
  // A Go program, or one without a runtime, may count in its own way in another release.
  if (of_product && release == nullptr && (family.runtime == nullptr || family.use == KnownImage::Use::kProduct))
    return std::nullopt;
  if (family.runtime == nullptr) return known;
  if (absl::StrContains(tag, "openj9") || absl::StrContains(tag, "semeru") || absl::StrContains(tag, "ibmjava")) {
    known.runtime = Runtime{"openj9"};
    return known;
  }
  Runtime& runtime = known.runtime.emplace(Runtime{family.runtime});
  if (!of_product) runtime.version = VersionOfImage(family, BaseName(path), tag);
  // Such a tag can name another runtime than the product's usual one.
  if (release != nullptr && AfterMarker(tag).empty()) runtime.version = release->runtime;
  if (!runtime.version.empty()) runtime.version_source = "its image's tag";
  runtime.musl = IsMuslTag(absl::StrCat(BaseName(path), "-", tag));
  AddBuild(family.build, known);
  if (release != nullptr) AddBuild(release->build, known);
  if (string_view value = family.variable != nullptr ? family.variable : ""; !value.empty()) {
    const std::string name(TakeUntil(value, '='));
    known.inputs.variables[name] = {std::string(value)};
  }
  if (runtime.name == "nginx" && known.build.empty()) DescribeOfficialNginx(runtime, path, known);
  return known;
}

}  // namespace

std::string VersionInTag(const RuntimeKind& kind, string_view tag) {
  for (string_view word : absl::StrSplit(tag, '-')) {
    if (NamesAnotherProduct(word)) break;
    if (!absl::ConsumePrefix(&word, "jdk") && !absl::ConsumePrefix(&word, "jre") && !absl::ConsumePrefix(&word, "go"))
      absl::ConsumePrefix(&word, "v");
    if (word.empty() || !absl::ascii_isdigit(word[0])) continue;
    // A tag has _ where the version has +.
    if (!kind.releases.parse(word)) word = word.substr(0, word.rfind('_'));
    const auto version = kind.releases.parse(word);
    const auto& mistaken = kind.releases.mistaken_from;
    constexpr int kMinDate = 100;  // From here on it is a date, a build number or a commit.
    return version && version->line() < kMinDate && !(mistaken && *version >= *mistaken) ? std::string(word) : "";
  }
  return "";
}

bool IsMuslTag(string_view tag) { return absl::StrContains(tag, "alpine") || absl::StrContains(tag, "musl"); }

std::optional<KnownImage> RecogniseImage(string_view image) {
  const ImageName name = ImageName::Parse(image);
  // Bitnami's older images have moved there.
  const std::string path = absl::StrReplaceAll("/" + name.path, {{"/bitnamilegacy/", "/bitnami/"}});
  for (const ImageFamily& family : ImageFamilies()) {
    if (absl::c_any_of(family.names, [&](string_view known) { return IsNamed(path, known); }))
      return DescribeImage(family, path, name.tag);
  }
  return std::nullopt;
}

std::optional<KnownImage> RecogniseTypedImage(string_view typed) {
  const auto image = RecogniseImage(absl::AsciiStrToLower(absl::StripAsciiWhitespace(typed)));
  return absl::StrContains(typed, ':') && image && image->runtime ? image : std::nullopt;
}

bool KnownImage::NamesSetting(string_view text) const {
  return setting != nullptr && absl::StrContains(absl::AsciiStrToLower(text), setting);
}

}  // namespace cpulens
