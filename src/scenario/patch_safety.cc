#include "scenario/patch_safety.h"

#include <absl/algorithm/container.h>

#include "diagnosis/diagnose.h"
#include "kube/derived_values.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

bool MayBeResized(const ContainerReport& container) {
  return container.manifest.may_be_resized || container.LastResize();
}

bool StartedWithMore(const ContainerReport& container) {
  return absl::c_any_of(container.findings,
                        [](const Finding& finding) { return finding.goal && finding.goal->shrank; });
}

// The template's numbers, if a resize or a rollout has parted them from the pod's. What admission did to this pod it
// will do to the next one too.
std::optional<CpuResources> NextPodsResources(const ContainerReport& container) {
  const Manifest& manifest = container.manifest;
  std::optional<CpuResources> written = manifest.newer_template;
  if (!written && MayBeResized(container)) written = manifest.from_template;
  return written && manifest.spec && Admit(*written) != Admit(*manifest.spec) ? written : std::nullopt;
}

template <typename Test>
bool AnySetEnv(const Fix& fix, const Test& test) {
  return absl::c_any_of(fix.edits, [&](const Edit& edit) {
    const auto* set = std::get_if<SetEnv>(&edit);
    return set != nullptr && test(*set);
  });
}

bool ChangesEnv(const Fix& fix) { return fix.Has<SetEnv>() || fix.Has<AppendToEnv>(); }

bool ReplacesVariable(const Fix& fix) {
  return fix.Has<AppendToEnv>() || AnySetEnv(fix, [](const SetEnv& set) { return set.replaces.has_value(); });
}

// As a number, and not from the downward API.
bool PinsCount(const Finding& finding) {
  return finding.goal && !finding.goal->unbind && ChangesEnv(finding.fix) &&
         !AnySetEnv(finding.fix, [](const SetEnv& set) { return set.from.has_value(); });
}

int WholeCpusOf(const CpuResources& cpu) { return WholeCpus(cpu.limit.value_or(cpu.request.value_or(0))); }

bool SuitsNextPod(const Finding& finding, const ContainerFacts& facts, const ContainerReport& container,
                  const Prover& prover) {
  const Manifest& manifest = container.manifest;
  const auto next = NextPodsResources(container);
  if (!next) return !(PinsCount(finding) && MayBeResized(container) && !manifest.in_template);
  if (finding.fix.Has<SetResources>()) return false;
  // The downward API would give it 0.
  const bool follows_request = finding.goal && finding.goal->follows == FromResources::Amount::kRequest;
  if (follows_request && Admit(*next).request.value_or(0) == 0) return false;
  if (PinsCount(finding) && WholeCpusOf(*next) != WholeCpusOf(manifest.spec.value_or(CpuResources()))) return false;
  const int cpus = finding.goal ? finding.goal->cpus : 0;
  return prover.HoldsFor(*next, finding, ChangeOf(finding.fix, finding, cpus, facts));
}

// Empty if a patch would do none.
const char* HarmOfPatch(const Finding& finding, const ContainerFacts& facts, const Site& site, const Prover& prover) {
  const ContainerReport& container = site.container;
  const Manifest& manifest = container.manifest;
  if (PinsCount(finding) && WasResizedDown(container))
    return "This pod was resized, and a patch would pin every new pod to that number: decide that by hand";
  if (!SuitsNextPod(finding, facts, container, prover))
    return "That suits this pod, but maybe not a new one from its template: decide that by hand";
  // kubectl changes the first entry of a name where the last one counts, and kustomize merges them.
  if (ChangesEnv(finding.fix) && manifest.to_patch().repeats_variable) {
    return "A name stands twice in its env, which a patch would reorder or merge: make the change by hand. Of two "
           "entries of one name, the last one counts";
  }
  if (!manifest.earlier_containers && manifest.kind != ContainerKind::kApp)
    return "The recording lacks the order of its init containers, which a patch has to keep: make the change by hand";
  const bool live = site.own_file == nullptr || site.own_file->deployed;
  if (live && manifest.deployer && ReplacesVariable(finding.fix))
    return "That variable comes from the workload's source, so there is no patch";
  return "";
}

std::string ChangeTheSource(const Deployer& deployer) {
  const auto owned_by = [&](const char* what) {
    return absl::StrCat("It belongs to ", deployer.name.empty() ? "its " : "the ", what,
                        deployer.name.empty() ? "" : " ", deployer.name, ": make the change in ");
  };
  switch (deployer.tool) {
    case Deployer::Tool::kHelm:
      break;
    case Deployer::Tool::kArgoCd:
      return owned_by("Argo CD application") + "its source. A sync can undo a live patch, or fail on it.";
    case Deployer::Tool::kFluxHelm:
      return owned_by("Flux HelmRelease") + "its values or its chart's source. Flux can undo a live patch.";
    case Deployer::Tool::kFluxKustomize:
      return owned_by("Flux Kustomization") + "its source. Flux can undo a live patch.";
  }
  return owned_by("Helm release") + "its values or its chart's source. A live patch can fail the next helm upgrade.";
}

// Of what kubectl and kustomize would still move.
void CautionOnOrder(const Site& site, Fix& fix) {
  if (!site.container.manifest.earlier_containers)
    fix.cautions.emplace_back("The recording lacks the order of its containers, so a patch can change that order.");
  // No other name of a running pod's `env` is kept, so a patch cannot list those before it.
  if (site.own_file == nullptr && ReplacesVariable(fix))
    fix.cautions.emplace_back("kustomize moves a patched variable to the front of env; kubectl does not.");
}

}  // namespace

bool WasResizedDown(const ContainerReport& container) {
  const bool resized = container.limits.value_or(Limits()).ContainerQuota() || MayBeResized(container);
  return container.HadLargerQuota() || (resized && StartedWithMore(container));
}

bool MayBeBoosted(const ContainerReport& container) {
  if (!WasResizedDown(container)) return false;
  const auto next = NextPodsResources(container);
  const bool template_gave_more = next && next->limit > container.manifest.spec.value_or(CpuResources()).limit;
  return !template_gave_more || StartedWithMore(container);
}

void GuardPatch(const ContainerFacts& facts, const Site& site, const Prover& prover, Finding& finding) {
  const Manifest& manifest = site.container.manifest;
  Fix& fix = finding.fix;
  const bool patchable = !fix.Patchable().empty();
  if (const auto next = NextPodsResources(site.container)) {
    fix.cautions.push_back(absl::StrCat("This pod has ", Describe(manifest.spec.value_or(CpuResources())),
                                        ", but its template says ", Describe(*next),
                                        ", and a new pod starts from that."));
  }
  if (manifest.deployer && (patchable || ChangesEnv(fix) || fix.Has<SetArgument>() || fix.Has<ConfigLine>()))
    fix.cautions.push_back(ChangeTheSource(*manifest.deployer));
  if (!patchable || manifest.obstacle == Obstacle::kNoApi) return;
  if (manifest.obstacle != Obstacle::kNone) {
    fix.edits.emplace_back(
        NoPatch{manifest.obstacle, manifest.obstacle == Obstacle::kOperator ? manifest.controller : manifest.workload});
  } else if (const std::string harm = HarmOfPatch(finding, facts, site, prover); !harm.empty()) {
    fix.edits.emplace_back(NoPatch{.harm = harm});
  } else {
    CautionOnOrder(site, fix);
  }
}

}  // namespace cpulens
