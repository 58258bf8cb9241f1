#include "kube/deployer.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kube/object_fields.h"

namespace cpulens {
namespace {

// Any other text is no name of a release or an application, and is not kept.
std::string IfObjectName(string_view text) {
  constexpr size_t kMaxNameBytes = 253;
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_'; };
  return text.size() <= kMaxNameBytes && std::all_of(text.begin(), text.end(), fits) ? std::string(text) : "";
}

}  // namespace

// Argo CD and Flux deploy charts too, so their marks come before Helm's.
std::optional<Deployer> DeployerOf(const nlohmann::json& metadata) {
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

}  // namespace cpulens
