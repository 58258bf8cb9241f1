// The findings that compare template, spec and cgroup.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "kube/cgroup_values.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

const char* NameTheAuthor(Rewriter rewriter) {
  if (rewriter == Rewriter::kLimitRanger) return "The pod's annotations name LimitRanger.";
  if (rewriter == Rewriter::kVpa) return "The pod's annotations name the Vertical Pod Autoscaler (VPA).";
  if (rewriter == Rewriter::kAutopilot) return "GKE Autopilot's annotation has the numbers as they were written.";
  return "Nothing on the pod names the author; it is usually a mutating webhook.";
}

std::string KubectlIn(const Identity& identity) {
  return identity.pod_namespace.empty() ? "kubectl" : "kubectl -n " + ShellWord(identity.pod_namespace);
}

// Autopilot bills by the request, so the choice is its owner's.
Fix MeetAutopilot(const CpuResources& written, const CpuResources& admitted) {
  const Millicpus wanted = std::max(written.limit.value_or(written.request.value_or(0)), admitted.request.value_or(0));
  const std::string amount = absl::StrCat(": {cpu: \"", FormatQuantity(wanted), "\"}");
  return {
      .edits = {Manual{"Autopilot raises a request to its minimum, and without bursting makes the limit equal to it. "
                       "Request what the container is to use",
                       {"resources:", "  requests" + amount, "  limits" + amount}}},
      .cautions = {"Autopilot bills by the request."}};
}

Fix StopRewriting(Rewriter rewriter, const CpuResources& written, const CpuResources& admitted,
                  const Identity& identity) {
  const std::string kubectl = KubectlIn(identity);
  if (rewriter == Rewriter::kAutopilot) return MeetAutopilot(written, admitted);
  if (rewriter == Rewriter::kLimitRanger) {
    return {.edits = {SetResources{admitted, "A LimitRange fills in only what the template leaves out"}},
            .cautions = {absl::StrCat("See the defaults with: ", kubectl, " describe limitrange")}};
  }
  if (rewriter == Rewriter::kVpa) {
    return {{Manual{
        absl::StrCat("To keep the template's numbers, set in the VerticalPodAutoscaler (", kubectl, " get vpa)"),
        {"resourcePolicy:", "  containerPolicies:", "  - containerName: " + identity.container,
         "    controlledResources: [memory]"}}}};
  }
  return {
      {Manual{"Find the webhook that changes pods in this namespace, and exempt the workload or agree on its numbers",
              {"kubectl get mutatingwebhookconfigurations"}}}};
}

void RewrittenOnAdmission(ContainerReport& container) {
  const Manifest& manifest = container.manifest;
  if (!manifest.spec || !manifest.from_template || manifest.may_be_resized || LastResize(container.timeline)) return;
  const CpuResources& written = *manifest.from_template;
  const CpuResources& admitted = *manifest.spec;
  // The API server copies a lone limit into the request.
  const auto request = [](const CpuResources& cpu) { return cpu.request.value_or(cpu.limit.value_or(0)); };
  if (request(written) == request(admitted) && written.limit == admitted.limit) return;

  const bool less = request(admitted) < request(written) ||
                    admitted.limit.value_or(kMaxMillicpus) < written.limit.value_or(kMaxMillicpus);
  const Identity& identity = container.identity;
  container.findings.push_back(
      {"rewritten_on_admission",
       // The owner of a VPA asked for its changes.
       less && manifest.rewritten_by != Rewriter::kVpa ? Severity::kWarning : Severity::kInfo,
       absl::StrCat("The template of ", manifest.template_owner, " says ", Describe(written),
                    ", but the pod was admitted with ", Describe(admitted), ". ", NameTheAuthor(manifest.rewritten_by)),
       StopRewriting(manifest.rewritten_by, written, admitted, identity)});
}

bool Enforces(const Quota& quota, Millicpus limit) {
  // With the systemd driver, runc rounds up to a multiple of 10m.
  const Quota exact = QuotaFor(limit, quota.period_us);
  const Quota rounded = QuotaFor((limit + 9) / 10 * 10, quota.period_us);
  return limit == kMaxMillicpus || (quota.quota_us >= exact.quota_us && quota.quota_us <= rounded.quota_us);
}

Manual Enforce(bool has_quota, bool can_have_quota) {
  if (has_quota) {
    return {
        "Something on the node has rewritten the cgroup, such as a CPU burst or tuning agent. Stop it, then restart "
        "the pod"};
  }
  if (can_have_quota)
    return {"Turn enforcement on in the kubelet's configuration, then restart the pod", {"cpuCFSQuota: true"}};
  return {
      "This node's kernel has no CPU bandwidth control, so no setting can enforce a limit. Move the pod, or boot a "
      "kernel built with CONFIG_CFS_BANDWIDTH"};
}

void SpecNotEnforced(bool can_have_quota, ContainerReport& container) {
  const Manifest& manifest = container.manifest;
  if (!manifest.spec || !container.limits || container.state == State::kOpaque) return;
  if (manifest.resize_pending || manifest.older_than_limits) return;
  const auto quota = container.limits->ContainerQuota();
  // A container without a limit gets the pod's, as its own quota or through the pod's cgroup.
  const auto limit = manifest.spec->limit ? manifest.spec->limit : manifest.pod_level.limit;
  const auto held = manifest.spec->limit || quota || !limit ? quota : container.limits->EffectiveQuota();
  if (held ? limit && Enforces(*held, *limit) : !limit) return;
  const bool exclusive = container.qos == Qos::kGuaranteed && limit == Millicpus{1000} * container.limits->cpuset_cpus;
  if (!held && exclusive) return;

  container.findings.push_back(
      {"spec_not_enforced",
       Severity::kWarning,
       absl::StrCat("The spec has ", limit ? "a limit of " + FormatQuantity(*limit) : "no limit",
                    ", but the kernel holds ", held ? "a quota of " + Cpus(held->cpus()) : "no quota",
                    ". Runtimes go by the kernel."),
       {{Enforce(held.has_value(), can_have_quota)}}});
}

void OutsidePodQuota(ContainerReport& container) {
  if (!container.starter || !container.starter->quota || !container.limits) return;
  const Quota& quota = *container.starter->quota;
  if (container.limits->EffectiveCpus() <= quota.cpus()) return;
  container.findings.push_back(
      {"outside_pod_quota",
       Severity::kWarning,
       absl::StrCat("The pod's container ", container.starter->container, ", which may use ", Cpus(quota.cpus()),
                    ", started this one outside the pod's cgroup. There it may use ", container.limits->EffectiveCpus(),
                    ", and the kubelet does not count it."),
       {.edits = {Manual{"Have the engine in the pod create its containers below its own cgroup, with the "
                         "--cgroup-parent of dockerd or of podman run"}},
        .alternatives = {absl::StrCat("give each container a limit of its own: --cpus ", quota.cpus())}}});
}

}  // namespace

void AddManifestFindings(const ContainerFacts& facts, ContainerReport& container) {
  RewrittenOnAdmission(container);
  SpecNotEnforced(facts.can_have_quota, container);
  OutsidePodQuota(container);
}

}  // namespace cpulens
