// A pod was admitted with other CPU numbers than its template has.
#include "findings/rule.h"

namespace cpulens {
namespace {

const char* NameTheAuthor(Rewriter rewriter) {
  if (rewriter == Rewriter::kLimitRanger) return "The pod's annotations name LimitRanger.";
  if (rewriter == Rewriter::kVpa) return "The pod's annotations name the Vertical Pod Autoscaler (VPA).";
  if (rewriter == Rewriter::kAutopilot) return "GKE Autopilot's annotation has the numbers as they were written.";
  return "Nothing on the pod names the author; it is usually a mutating webhook.";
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
  const std::string kubectl =
      identity.pod_namespace.empty() ? "kubectl" : "kubectl -n " + ShellWord(identity.pod_namespace);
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

std::optional<Finding> FindRewrittenOnAdmission(const ContainerCase& subject) {
  const ContainerReport& container = subject.container;
  const Manifest& manifest = container.manifest;
  if (!manifest.spec || !manifest.from_template || manifest.may_be_resized || container.LastResize())
    return std::nullopt;
  const CpuResources& written = *manifest.from_template;
  const CpuResources& admitted = *manifest.spec;
  // The API server copies a lone limit into the request.
  const auto request = [](const CpuResources& cpu) { return cpu.request.value_or(cpu.limit.value_or(0)); };
  if (request(written) == request(admitted) && written.limit == admitted.limit) return std::nullopt;

  const bool lower_limit = admitted.limit.value_or(kMaxMillicpus) < written.limit.value_or(kMaxMillicpus);
  const bool less = lower_limit || request(admitted) < request(written);
  // The owner of a VPA asked for its changes.
  return Finding{.severity = WarningIf(less && manifest.rewritten_by != Rewriter::kVpa),
                 .throttles = lower_limit ? Throttles::kByLimit : Throttles::kNo,
                 .why = absl::StrCat("The template of ", manifest.template_owner, " says ", Describe(written),
                                     ", but the pod was admitted with ", Describe(admitted), ". ",
                                     NameTheAuthor(manifest.rewritten_by)),
                 .fix = StopRewriting(manifest.rewritten_by, written, admitted, container.identity)};
}

}  // namespace

extern const FindingRule kRewrittenOnAdmission = {.kind = {"rewritten_on_admission"},
                                                  .of_spec = FindRewrittenOnAdmission};

}  // namespace cpulens
