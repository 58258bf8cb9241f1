#include "diagnosis/node_account.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "findings/rules.h"
#include "host/cpu_list.h"
#include "kube/derived_values.h"
#include "kube/manifest.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

// The static CPU manager gives a container of a Guaranteed pod with whole CPUs a cpuset that no other one has.
int ExclusiveCpus(const NodeFacts& facts) {
  CpuList candidates;
  CpuList shared;
  std::map<string_view, std::pair<int, bool>>
      narrowed;  // For each cpuset: its users, and whether it could be exclusive.
  for (const auto& [qos, pod, limits] : facts.containers) {
    if (limits->cpuset_cpus == facts.online_cpus) continue;
    const auto quota = limits->ContainerQuota();
    auto& [users, whole] = narrowed[limits->cpuset];
    ++users;
    whole = qos == Qos::kGuaranteed && (!quota || quota->cpus() == limits->cpuset_cpus);
  }
  for (const auto& [cpuset, use] : narrowed) {
    CpuList& pool = use.first == 1 && use.second ? candidates : shared;
    pool = pool.Unite(CpuList::Parse(cpuset).value_or(CpuList()));
  }
  return candidates.size() - candidates.Intersect(shared).size();
}

void AccountFromCgroups(const NodeFacts& facts, NodeAccount& node) {
  if (facts.shares.kubepods) {
    node.allocatable = RequestFromShares(*facts.shares.kubepods);
    // Shares of 1024 are also what an untouched cgroup has.
    if (facts.shares.kubepods == kDefaultShares && facts.online_cpus > 2) node.allocatable.reset();
    node.requested = 0;
    for (const auto& shares : facts.shares.pods) {
      const auto request = shares ? RequestFromShares(*shares) : std::nullopt;
      node.requested = request && node.requested ? std::optional(*node.requested + *request) : std::nullopt;
    }
  }
  // A container with exclusive CPUs can have a limit and no quota.
  if (node.exclusive_cpus != 0) return;
  std::map<string_view, double> by_pod;
  for (const auto& [qos, pod, limits] : facts.containers) {
    double& sum = by_pod[pod];
    if (const auto quota = limits->ContainerQuota()) sum += quota->cpus();
    // The kubelet writes a pod-level limit to each container that has none of its own.
    if (const auto whole = limits->QuotaAt(limits->own_levels)) sum = std::min(sum, whole->cpus());
  }
  double limited = 0;
  for (const auto& [pod, cpus] : by_pod) limited += cpus;
  node.limited = std::llround(limited * 1000);
}

// Says whether the files have every pod that runs here.
bool NoteWhatFilesLack(const NodeFacts& facts, NodeAccount& node) {
  const Cluster& cluster = *facts.cluster;
  std::set<string_view> absent = facts.running_pods;
  std::map<std::string, int> without_owner;  // By its kind.
  for (const Pod& pod : cluster.pods) {
    if (pod.node != node.name || absent.erase(pod.uid) == 0) continue;
    if (LacksOwner(cluster, pod)) ++without_owner[pod.owner->kind];
  }
  if (!absent.empty()) {
    node.missing.push_back(absl::StrCat(absent.size(), " of the ",
                                        Counted(static_cast<double>(facts.running_pods.size()), "pod"),
                                        " of this node, so they give neither the specs of those nor the node's sums"));
  }
  for (const auto& [kind, pods] : without_owner)
    node.missing.push_back(
        absl::StrCat("the ", kind, "s of ", Counted(pods, "pod"), ", which cannot be compared with a template"));
  if (!cluster.nodes.contains(node.name))
    node.missing.emplace_back("this Node, which has its capacity and allocatable CPUs");
  return absent.empty();
}

void AccountFromApi(const NodeFacts& facts, NodeAccount& node) {
  const Cluster& cluster = *facts.cluster;
  const bool all_pods = cluster.from_files ? NoteWhatFilesLack(facts, node) : cluster.left_out.ok();
  if (const auto found = cluster.nodes.find(node.name); found != cluster.nodes.end()) {
    node.from_api = true;
    node.capacity = found->second.capacity;
    node.allocatable = found->second.allocatable;
    if (node.capacity && node.allocatable) node.reserved = *node.capacity - *node.allocatable;
  }
  if (!cluster.has_pods) return;
  node.from_api = true;
  if (!all_pods) return;
  Millicpus requested = 0;
  Millicpus limited = 0;
  for (const Pod& pod : cluster.pods) {
    if (pod.node != node.name || pod.finished) continue;
    requested += PodRequest(pod);
    limited += PodLimit(pod);
  }
  node.requested = requested;
  node.limited = limited;
}

}  // namespace

NodeAccount AccountForNode(const NodeFacts& facts) {
  NodeAccount node;
  node.name = facts.name;
  node.cgroup = facts.cgroup;
  node.online_cpus = facts.online_cpus;
  if (facts.all_containers && !facts.containers.empty()) {
    node.exclusive_cpus = ExclusiveCpus(facts);
    node.shared_cpus = facts.online_cpus - *node.exclusive_cpus;
  }
  AccountFromCgroups(facts, node);
  if (facts.cluster != nullptr) AccountFromApi(facts, node);
  return node;
}

NodeReport DiagnoseNode(const NodeAccount& account, std::optional<Millicpus> slot_size) {
  NodeReport node{account};
  node.slot_size = slot_size;
  if (slot_size && node.allocatable) {
    node.slots = *node.allocatable / *slot_size;
    if (node.requested) node.free_slots = std::max<Millicpus>(0, *node.allocatable - *node.requested) / *slot_size;
  }
  node.findings = FindingsOf(account);
  return node;
}

}  // namespace cpulens
