#include <unistd.h>

#include <cstdlib>

#include "cli/calls.h"
#include "cli/flag_forms.h"

namespace cpulens {
namespace {

// A bare number is seconds.
absl::StatusOr<absl::Duration> ParseTimeout(string_view text) {
  absl::Duration time;
  if (absl::ParseDuration(absl::StrCat(text, ParseInteger(text) ? "s" : ""), &time) && time >= absl::Milliseconds(10) &&
      time <= absl::Hours(24 * 7))
    return time;
  return absl::InvalidArgumentError("write a time like 10s or 2m");
}

// NOLINTBEGIN(concurrency-mt-unsafe): no thread yet.
bool HasKubeconfig() {
  const char* named = std::getenv("KUBECONFIG");
  const char* home = std::getenv("HOME");
  return (named != nullptr && *named != 0) ||
         (home != nullptr && ::access(absl::StrCat(home, "/.kube/config").c_str(), F_OK) == 0);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

void DeclareClusterFlags(CLI::App& app, ClusterFlags& flags) {
  app.option_defaults()->group(kClusterGroup);
  AddText(app, "--agent-namespace", flags.agent_namespace, "NAME",
          "Where the agents run (default: CPULENS_NAMESPACE, or search every namespace)");
  AddText(app, "--context", flags.access.context, "NAME", "As in kubectl, which logs in for cpulens");
  AddText(app, "--kubeconfig", flags.access.kubeconfig, "FILE", "As in kubectl");
  const auto add_count = [&](const char* name, int& value, const char* help) {
    app.add_option(name, value, WithDefault(help, value))
        ->transform(Between(1, 9999, "write a whole number from 1 to 9999"))
        ->type_name("N");
  };
  add_count("--parallel", flags.parallel, "How many agents to ask at a time");
  add_count("--qps", flags.access.qps, "Requests a second at most; a write counts as ten");
  AddParsed(app, "--timeout", flags.access.timeout, ParseTimeout, "TIME",
            WithDefault("How long to wait for one recording", absl::FormatDuration(flags.access.timeout)));
}

absl::Status CompleteClusterFlags(Flags& flags) {
  ClusterFlags& cluster = flags.cluster;
  const char* agent_namespace = std::getenv("CPULENS_NAMESPACE");  // NOLINT(concurrency-mt-unsafe): no thread yet.
  if (cluster.agent_namespace.empty() && agent_namespace != nullptr) cluster.agent_namespace = agent_namespace;
  const bool for_kubectl = !cluster.access.context.empty() || !cluster.access.kubeconfig.empty();
  if (flags.api_given && for_kubectl)
    return absl::InvalidArgumentError("--context and --kubeconfig cannot go with --kube-api");
  // As for kubectl, a kubeconfig wins over the pod's service account.
  if (flags.api_given || (!for_kubectl && !HasKubeconfig())) cluster.access.direct = flags.api;
  return absl::OkStatus();
}

}  // namespace cpulens
