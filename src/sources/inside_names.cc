#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <cstdlib>
#include <set>

#include "host/mounts.h"
#include "process/proc_files.h"
#include "sources/inside.h"

namespace cpulens {
namespace {

constexpr size_t kMaxOwnFileBytes = 1 << 20;

std::string ReadOwnFile(const Dir& root, const char* path) { return root.Read(path, kMaxOwnFileBytes).value_or(""); }

// Without a service account, the first search domain tells: "shop.svc.cluster.local".
std::string NamespaceFromInside(const Dir& root) {
  const std::string stated = ReadOwnFile(root, "var/run/secrets/kubernetes.io/serviceaccount/namespace");
  if (!stated.empty()) return Sanitize(absl::StripAsciiWhitespace(stated));
  const std::string resolver = ReadOwnFile(root, "etc/resolv.conf");
  string_view domains = FindLineValue(resolver, "search").value_or("");
  const string_view first = TakeUntil(domains, '.');
  return absl::StartsWith(domains, "svc.") && !absl::StrContains(first, ' ') ? Sanitize(first) : "";
}

// CRI-O writes podman's mark too.
Platform::Kind EngineByMark(const Dir& root) {
  if (root.OpenFile("run/.containerenv").ok()) return Platform::Kind::kPodman;
  return root.OpenFile(".dockerenv").ok() ? Platform::Kind::kDocker : Platform::Kind::kContainer;
}

}  // namespace

void NameFromInside(const Node& own, std::vector<Recording::Container>& containers) {
  const std::string hosts = ReadOwnFile(own.root, "etc/hosts");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable.
  const bool has_service = std::getenv("KUBERNETES_SERVICE_HOST") != nullptr;
  const bool in_pod = has_service || absl::StartsWith(hosts, "# Kubernetes-managed");
  // On the host's network, a pod has the node's hostname.
  const std::string pod = absl::StartsWith(hosts, "# Kubernetes-managed hosts file (host network)") ? "" : own.hostname;
  const std::string pod_namespace = NamespaceFromInside(own.root);
  const Platform::Kind engine = EngineByMark(own.root);

  std::set<std::string> taken;
  for (auto& [facts, counters, load, pids] : containers) {
    const std::string table = absl::StrCat("proc/", pids.front(), "/mountinfo");
    const std::string name =
        ContainerNameFromMounts(ParseMountinfo(own.root.Read(table, kMaxMountinfoBytes).value_or("")));
    Identity& identity = facts.identity;
    facts.from_inside = true;
    if (!name.empty()) identity.container = name;
    if (in_pod || facts.qos || !name.empty()) {
      facts.platform = Platform();
      if (identity.pod.empty()) std::tie(identity.pod_namespace, identity.pod) = std::tie(pod_namespace, pod);
    } else {
      if (!facts.platform) facts.platform = Platform{engine};
      if (identity.container.empty()) identity.container = own.hostname;
    }
    if (identity.container.empty() || !taken.insert(identity.container).second)
      identity.container = absl::StrCat("pid:", pids.front());
  }
}

}  // namespace cpulens
