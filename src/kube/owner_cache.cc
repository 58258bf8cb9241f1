#include "kube/owner_cache.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "kube/api_session.h"

namespace cpulens {
namespace {

struct OwnerKind {
  const char* kind;
  const char* group;
  const char* resource;
  bool template_changes;
};

const OwnerKind* FindOwnerKind(string_view kind) {
  static constexpr std::array<OwnerKind, 5> kKinds = {{{"ReplicaSet", "apps/v1", "replicasets", false},
                                                       {"StatefulSet", "apps/v1", "statefulsets", true},
                                                       {"DaemonSet", "apps/v1", "daemonsets", true},
                                                       {"Job", "batch/v1", "jobs", false},
                                                       {"RayCluster", "ray.io/v1", "rayclusters", true}}};
  const auto* found = absl::c_find_if(kKinds, [&](const OwnerKind& known) { return kind == known.kind; });
  return found == kKinds.end() ? nullptr : found;
}

}  // namespace

void OwnerCache::Want(const std::vector<Pod>& pods, const std::function<bool(const Pod&)>& wanted) {
  std::map<std::string, std::set<std::string>> served;
  for (auto& [key, entry] : entries_) {
    if (entry.request.pods.empty()) entry.queued_at = first_tries_;
    entry.request.pods.clear();
  }
  for (const Pod& pod : pods) {
    const OwnerKind* kind = pod.owner && wanted(pod) ? FindOwnerKind(pod.owner->kind) : nullptr;
    if (kind == nullptr) continue;
    const std::string key = OwnerKey(kind->kind, pod.pod_namespace, pod.owner->name);
    const auto [found, is_new] = entries_.try_emplace(key);
    Entry& entry = found->second;
    if (is_new) {
      kinds_.try_emplace(kind->kind);
      entry.queued_at = first_tries_;
      entry.request = {key, kind->kind, kind->resource,
                       ApiPath(kind->group, pod.pod_namespace, kind->resource, pod.owner->name)};
    }
    // A template that can be edited is read again for each new pod, which may come from a newer one.
    const bool current =
        entry.owner && !entry.owner->revision_lags &&
        (entry.served.contains(pod.uid) || (!kind->template_changes && entry.owner->self.uid == pod.owner->uid));
    std::set<std::string>& still_served = served[key];
    (current ? still_served : entry.request.pods).insert(pod.uid);
  }
  std::erase_if(entries_, [&](const auto& entry) { return !served.contains(entry.first); });
  for (auto& [key, entry] : entries_) entry.served = std::move(served[key]);
}

absl::Duration OwnerCache::gap() const {
  constexpr int kRequestsPerSecond = 500;  // Of all agents.
  constexpr absl::Duration kMaxGap = absl::Seconds(30);
  return std::clamp(absl::Seconds(nodes_) / kRequestsPerSecond, kMinGap, kMaxGap);
}

absl::Duration OwnerCache::TimeOf(const Entry& entry) const {
  if (entry.request.pods.empty()) return absl::InfiniteDuration();
  // However many owners fail, a server in trouble gets few tries.
  const absl::Duration retry = entry.request.retry ? last_failure_ + kRetryGap : -absl::InfiniteDuration();
  return std::max({not_before_, kinds_.at(entry.request.kind).not_before, entry.not_before, retry});
}

absl::Duration OwnerCache::next_time() const {
  absl::Duration next = absl::InfiniteDuration();
  for (const auto& [key, entry] : entries_) next = std::min(next, TimeOf(entry));
  return next;
}

std::optional<OwnerRequest> OwnerCache::Next(absl::Duration now) const {
  // The one that has waited longest goes first. One that is likely to fail lets a few newer ones pass, since a failure
  // can take long: a kind's conversion webhook may be down.
  constexpr int kPassFailingKind = 4;
  constexpr int kPassRetry = 8;
  const auto rank = [&](const Entry& entry) {
    const int passing =
        (entry.request.retry ? kPassRetry : 0) + (kinds_.at(entry.request.kind).failing ? kPassFailingKind : 0);
    return std::tuple(entry.queued_at + passing, entry.not_before);
  };
  // Among equals the order is that of the keys, so a DaemonSet comes first and tells the cluster's size.
  const Entry* best = nullptr;
  for (const auto& [key, entry] : entries_) {
    if (TimeOf(entry) <= now && (best == nullptr || rank(entry) < rank(*best))) best = &entry;
  }
  return best == nullptr ? std::nullopt : std::optional(best->request);
}

void OwnerCache::Note(const OwnerRequest& request, absl::StatusOr<Owner> answer, absl::Duration retry_after,
                      absl::Duration now) {
  const absl::Status status = answer.status();
  const bool passing = MayPass(status);
  if (answer.ok()) nodes_ = std::max(nodes_, answer->nodes);
  not_before_ = now + (absl::IsResourceExhausted(status) ? std::max({retry_after, kRetryGap, gap()}) : gap());
  if (passing) last_failure_ = now;
  if (!request.retry) ++first_tries_;
  Kind& kind = kinds_[request.kind];
  kind.failing = passing;
  if (absl::IsPermissionDenied(status)) kind.not_before = now + 3 * refresh_;

  const auto found = entries_.find(request.key);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.request.retry = passing;
  entry.queued_at = first_tries_;
  entry.backoff = passing ? std::min(std::max(2 * entry.backoff, kRetryGap), refresh_) : absl::ZeroDuration();
  if (passing) {
    entry.not_before = now + std::max(entry.backoff, retry_after);
  } else if (!status.ok()) {
    entry.not_before = now + 3 * refresh_;
    entry.owner.reset();
  } else {
    entry.owner = *std::move(answer);
    for (const std::string& pod : request.pods) {
      if (entry.request.pods.erase(pod) > 0) entry.served.insert(pod);
    }
  }
}

void OwnerCache::AddTo(Cluster& cluster) const {
  for (const auto& [key, entry] : entries_) {
    if (entry.owner) cluster.owners[key] = *entry.owner;
  }
  for (Pod& pod : cluster.pods) {
    if (!pod.owner) continue;
    const auto found = entries_.find(OwnerKey(pod.owner->kind, pod.pod_namespace, pod.owner->name));
    pod.newer_than_owner = found != entries_.end() && found->second.request.pods.contains(pod.uid);
  }
}

}  // namespace cpulens
