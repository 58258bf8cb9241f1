#include "kube/annotations.h"

#include <absl/algorithm/container.h>

#include "kube/object_fields.h"

namespace cpulens {
namespace {

// People also write a list as in JSON, or in YAML's block style.
constexpr const char* kItemSeparators = ", \t\r\n[]\"'";

// Any other text is no name of a release or an application, and is not kept.
std::string IfObjectName(string_view text) {
  constexpr size_t kMaxNameBytes = 253;
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_'; };
  return text.size() <= kMaxNameBytes && absl::c_all_of(text, fits) ? std::string(text) : "";
}

}  // namespace

// Argo CD and Flux deploy charts too, so their marks come before Helm's.
std::optional<Deployer> DeployerOf(const json& metadata) {
  using enum Deployer::Tool;
  const auto label = [&](const char* key) { return RawText(At(metadata, {"labels", key})); };
  const auto annotation = [&](const char* key) { return RawText(At(metadata, {"annotations", key})); };
  string_view tracking_id = annotation("argocd.argoproj.io/tracking-id");  // APPLICATION:GROUP/KIND:NAMESPACE/NAME
  for (const auto& [tool, name] : {std::pair{kArgoCd, TakeUntil(tracking_id, ':')},
                                   {kArgoCd, label("argocd.argoproj.io/instance")},
                                   {kFluxHelm, label("helm.toolkit.fluxcd.io/name")},
                                   {kFluxKustomize, label("kustomize.toolkit.fluxcd.io/name")},
                                   {kHelm, annotation("meta.helm.sh/release-name")}}) {
    if (!name.empty()) return Deployer{tool, IfObjectName(name)};
  }
  if (label("app.kubernetes.io/managed-by") != "Helm" && label("heritage") != "Helm") return std::nullopt;
  const string_view instance = label("app.kubernetes.io/instance");
  return Deployer{kHelm, IfObjectName(instance.empty() ? label("release") : instance)};
}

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
