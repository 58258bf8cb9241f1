#include "sources/inside.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "cgroup/members.h"
#include "cgroup/read.h"
#include "host/mounts.h"
#include "host/tasks.h"
#include "process/proc_files.h"

namespace cpulens {
namespace {

constexpr size_t kMaxNeighbours = 64;
constexpr size_t kMaxProcEntries = 1 << 17;

bool Holds(const ContainerCgroup& container, int pid) {
  const std::vector<int> pids = container.Pids();
  return absl::c_binary_search(pids, pid);
}

// A container has either its own cgroup mounted, or the whole tree with most of the processes hidden. One that runs
// containers itself is a node.
bool IsOneContainer(const std::vector<ContainerCgroup>& containers, bool sees_a_part, int self) {
  const auto any = [&](auto holds) { return absl::c_any_of(containers, holds); };
  if (!any([&](const ContainerCgroup& one) { return Holds(one, self); })) return false;
  if (sees_a_part) return true;
  return any([](const ContainerCgroup& one) { return Holds(one, 1); }) &&
         !any([](const ContainerCgroup& one) { return one.nested && !one.groups.empty(); });
}

// The processes of the pid namespace, by container. A pod's pause process and the ended ones are left out.
std::map<std::string, std::vector<int>> GroupProcesses(const Node& node) {
  std::map<std::string, std::vector<int>> groups;
  for (const DirEntry& entry : node.root.List("proc", kMaxProcEntries).value_or(std::vector<DirEntry>())) {
    const auto pid = ParseInteger<int>(entry.name);
    if (!pid) continue;
    const int thread = LiveThreadOf(node.root, *pid);
    const std::string path = CgroupOf(node.root, thread, node.tree->version());
    const std::string status = ReadOfProcess(node.root, thread, "status");
    const bool ended = absl::StartsWith(FindLineValue(status, "State:").value_or("Z"), "Z");
    const bool pause =
        pid == 1 && FindLineValue(status, "Name:") == "pause" && FindLineValue(status, "Threads:") == "1";
    if (ended || pause) continue;
    const string_view container = ContainerPart(path);
    groups[container.empty() ? path : std::string(container)].push_back(*pid);
  }
  return groups;
}

Recording::Container Unreachable(const Node& node, const std::vector<int>& pids, const absl::Status& why) {
  const std::string path = CgroupOf(node.root, LiveThreadOf(node.root, pids.front()), node.tree->version());
  const ContainerName name = ParseContainerName(ContainerPart(path)).value_or(ContainerName());
  Recording::Container container{.facts = {.identity = {.container = name.label, .id = name.id},
                                           .state = State::kUnreadable,
                                           .cgroup_path = Sanitize(path, 1024),
                                           .problems = {{"io", "its cgroup is not mounted in it"}}},
                                 .pids = pids};
  if (!absl::IsPermissionDenied(why)) return container;
  const auto [uid, gid] = UserOf(node.root, pids.front());
  container.facts.state = State::kDenied;
  container.facts.problems = {
      {"denied", absl::StrCat("its processes may not be read: run cpulens as uid ", uid, " and gid ", gid,
                              uid == 0 ? " with their capabilities" : "", ", or as root with SYS_PTRACE")}};
  return container;
}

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

std::optional<Inside> Inside::Find(Node::Options options) {
  const auto root = Dir::Open(options.root);
  const auto self = ParseInteger<int>(root.ok() ? root->ReadLink("proc/self").value_or("") : "");
  if (!self) return std::nullopt;
  // A guest that runs systemd has units of its own to be asked about.
  if (options.units && FindLineValue(ReadOfProcess(*root, 1, "status"), "Name:") == "systemd") return std::nullopt;
  options = {.root = options.root, .read_once = true, .view_of = self};
  auto own = Node::Open(options);
  auto survey = Node::Open(options);
  if (!own.ok() || !survey.ok()) return std::nullopt;
  const Node& node = **own;
  const bool sees_a_part = node.tree->shows_only_a_part();
  if (!sees_a_part && !node.in_pid_namespace) return std::nullopt;

  // Before the cgroups are read, so that a new process is not taken for another container's.
  const auto groups = node.in_pid_namespace ? GroupProcesses(node) : std::map<std::string, std::vector<int>>();
  CgroupTree& tree = *(*survey)->tree;  // A tree reports each container only once.
  const auto paths = tree.Sweep().touched;
  if (sees_a_part && paths.size() != 1) return std::nullopt;
  std::vector<ContainerCgroup> containers;
  containers.reserve(paths.size());
  for (const std::string& path : paths) containers.push_back(ReadContainer(tree, path));
  if (!IsOneContainer(containers, sees_a_part, *self)) return std::nullopt;

  Inside inside;
  inside.views_.push_back(*std::move(own));
  std::set<int> in_view;
  for (const ContainerCgroup& container : containers) {
    const std::vector<int> pids = container.Pids();
    in_view.insert(pids.begin(), pids.end());
    if (pids == std::vector{*self}) inside.idle_self_ = self;
  }
  for (const auto& [path, pids] : groups) {
    const bool seen = absl::c_any_of(pids, [&](int pid) { return in_view.contains(pid); });
    if (!seen && inside.views_.size() + inside.unreachable_.size() <= kMaxNeighbours)
      inside.AddNeighbour(options, pids);
  }
  return inside;
}

// Some of its processes may be another user's, or in a chroot.
void Inside::AddNeighbour(Node::Options options, const std::vector<int>& pids) {
  constexpr size_t kMaxTries = 8;
  absl::Status why;
  for (size_t i = 0; i < std::min(pids.size(), kMaxTries); ++i) {
    options.view_of = LiveThreadOf(views_.front()->root, pids[i]);
    auto view = Node::Open(options);
    if (view.ok()) return views_.push_back(*std::move(view));
    why.Update(view.status());
  }
  if (!ReadOfProcess(views_.front()->root, pids.front(), "status").empty())
    unreachable_.push_back(Unreachable(*views_.front(), pids, why));
}

Recording Inside::Combine(std::vector<Recording> recordings) const {
  std::vector<Recording::Container> containers;
  std::set<int> seen;
  for (size_t i = 0; i < recordings.size(); ++i) {
    const Node& view = *views_[i];
    for (Recording::Container& container : recordings[i].containers) {
      if (container.pids.empty() || seen.contains(container.pids.front())) continue;
      seen.insert(container.pids.begin(), container.pids.end());
      container.facts.parents_unseen = view.tree->shows_only_a_part();
      if (container.facts.cgroup_path == "/" && !view.top_path.empty())
        container.facts.cgroup_path = Sanitize(view.top_path, 1024);
      containers.push_back(std::move(container));
    }
  }
  containers.insert(containers.end(), unreachable_.begin(), unreachable_.end());
  // A debug container is there for another's sake.
  if (idle_self_ && containers.size() > 1) {
    std::erase_if(containers, [&](const auto& one) { return absl::c_count(one.pids, idle_self_) > 0; });
  }
  NameFromInside(*views_.front(), containers);
  absl::c_sort(containers,
               [](const auto& a, const auto& b) { return a.facts.identity.container < b.facts.identity.container; });
  Recording combined = std::move(recordings.front());
  combined.containers = std::move(containers);
  combined.scope = Recording::Scope::kWorkloads;
  return combined;
}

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
  for (auto& [facts, counters, load, pids, past] : containers) {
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
