#include "runtimes/images.h"

#include <absl/algorithm/container.h>

#include <set>

#include "runtimes/kinds.h"

namespace cpulens {
namespace {

struct ImageFamily {
  enum class Tag {
    kVersion,
    kLineOnly,     // Its last part is another product's: a .NET SDK 5.0.100 has the runtime 5.0.0.
    kAfterMarker,  // The first number is another product's: "10.1-jdk17".
    kSilent,
  };
  // Ends of the repository's path; a final * stands for any rest. One that starts with a slash is too common a word
  // for that, and counts only as an official image or a registry's top level.
  std::vector<const char*> names;
  const char* runtime;
  Tag tag = Tag::kVersion;
  const char* program = nullptr;
  bool is_server = false;
};

const std::vector<ImageFamily>& ImageFamilies() {
  using enum ImageFamily::Tag;
  static const std::vector<ImageFamily> kFamilies = {
      {{"ibm-semeru-runtimes"}, "openj9", kSilent},
      {{"eclipse-temurin", "openjdk", "amazoncorretto", "amazon-corretto", "sapmachine", "adoptopenjdk", "openjdk/jdk",
        "azul/zulu-openjdk*", "bellsoft/liberica-open*"},
       "jvm"},
      {{"/tomcat", "/jetty", "/maven", "/gradle", "distroless/java*"}, "jvm", kAfterMarker},
      {{"elasticsearch"}, "jvm", kSilent, "elasticsearch"},
      {{"opensearch"}, "jvm", kSilent, "opensearch"},
      {{"logstash"}, "jvm", kSilent, "logstash"},
      {{"/golang"}, "go"},
      {{"dotnet/aspnet", "dotnet/runtime", "dotnet/core/aspnet", "dotnet/core/runtime"}, "dotnet"},
      {{"dotnet/sdk"}, "dotnet", kLineOnly},
      {{"/node"}, "node"},
      {{"distroless/nodejs*"}, "node", kAfterMarker},
      {{"oven/bun"}, "bun"},
      {{"/python"}, "python"},
      {{"rayproject/ray", "rayproject/ray-ml", "rayproject/ray-llm"}, "ray", kVersion, nullptr, true},
      {{"/erlang"}, "erlang"},
      {{"/elixir"}, "erlang", kAfterMarker},
      {{"/rabbitmq"}, "erlang", kSilent},
      {{"/ruby"}, "ruby"},
      {{"/rust"}, "rust"},
      {{"/nginx", "nginx-unprivileged"}, "nginx", kVersion, nullptr, true},
      {{"/haproxy"}, "haproxy", kVersion, nullptr, true},
      {{"envoyproxy/envoy", "envoyproxy/envoy-distroless", "envoyproxy/envoy-contrib", "envoyproxy/envoy-alpine"},
       "envoy",
       kVersion,
       nullptr,
       true},
      {{"/busybox", "/alpine", "/pause"}, nullptr}};
  return kFamilies;
}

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
  if (family.tag == kSilent) return "";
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

// nginx.org's packages for Debian say `auto` from 1.20.0, and the Alpine images from 1.16.0.
bool HasOneNginxWorker(const Runtime& runtime) {
  const auto version = ParseVersion(runtime.version);
  return runtime.name == "nginx" && version && version->given >= 2 &&
         *version < (runtime.musl ? Version(1, 16) : Version(1, 20));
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
  string_view name = TakeUntil(image, '@');
  const string_view first = name.substr(0, name.find('/'));
  if (first != name && (first == "localhost" || first.find_first_of(".:") != string_view::npos))
    name.remove_prefix(first.size() + 1);
  const std::string path = absl::StrCat("/", TakeUntil(name, ':'));
  const string_view tag = name;
  for (const ImageFamily& family : ImageFamilies()) {
    if (absl::c_none_of(family.names, [&](string_view known) { return IsNamed(path, known); })) continue;
    KnownImage known;
    if (family.runtime == nullptr) return known;
    const std::string whole = absl::StrCat(BaseName(path), "-", tag);
    if (absl::StrContains(tag, "openj9") || absl::StrContains(tag, "semeru") || absl::StrContains(tag, "ibmjava")) {
      known.runtime = Runtime{"openj9"};
      return known;
    }
    Runtime& runtime = known.runtime.emplace(Runtime{family.runtime});
    runtime.version = VersionOfImage(family, BaseName(path), tag);
    if (!runtime.version.empty()) runtime.version_source = "its image's tag";
    runtime.musl = IsMuslTag(whole);
    if (family.program != nullptr) known.build["program"] = family.program;
    if (HasOneNginxWorker(runtime)) known.build["worker_processes"] = "1";
    known.is_server = family.is_server;
    return known;
  }
  return std::nullopt;
}

}  // namespace cpulens
