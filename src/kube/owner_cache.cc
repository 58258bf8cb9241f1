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

OwnerCache::OwnerCache(absl::Duration refresh, ClusterUpdate& update, Owners restored)
    : refresh_(refresh), update_(update) {
  for (auto& [key, owner] : restored) {
    const auto place = entries_.try_emplace(key).first;
    place->second.served = owner.older_pods.value_or(std::set<std::string>());
    Keep(place, std::move(owner));
  }
}

void OwnerCache::Keep(Entries::iterator place, std::optional<Owner> owner) {
  Entry& entry = place->second;
  if (!owner && !entry.uid) return;
  entry.uid = owner ? std::optional(owner->self.uid) : std::nullopt;
  entry.provisional = owner && (owner->revision_lags || owner->read_by != CPULENS_VERSION);
  if (owner) nodes_ = std::max(nodes_, owner->nodes);
  update_.pods_of_owners.insert(entry.served.begin(), entry.served.end());
  update_.pods_of_owners.insert(entry.request.pods.begin(), entry.request.pods.end());
  update_.owners[place->first] = std::move(owner);
}

void OwnerCache::NotePodsChanged(Entries::iterator place) {
  if (!place->second.request.pods.empty()) {
    waiting_.emplace(place->first, &place->second);
    return;
  }
  waiting_.erase(place->first);
  if (!place->second.served.empty()) return;
  Keep(place, std::nullopt);
  entries_.erase(place);
}

void OwnerCache::WantOnly(const std::list<Pod>& pods, const std::function<bool(const Pod&)>& wanted) {
  entry_of_pod_.clear();
  for (const Pod& pod : pods) {
    if (wanted(pod)) Want(pod);
  }
  for (auto place = entries_.begin(); place != entries_.end();) {
    const auto is_gone = [&](const std::string& uid) {
      const auto found = entry_of_pod_.find(uid);
      return found == entry_of_pod_.end() || found->second != place;
    };
    std::erase_if(place->second.served, is_gone);
    std::erase_if(place->second.request.pods, is_gone);
    NotePodsChanged(place++);
  }
}

void OwnerCache::Want(const Pod& pod) {
  const OwnerKind* kind = pod.owner ? FindOwnerKind(pod.owner->kind) : nullptr;
  if (kind == nullptr) return Forget(pod.uid);
  const std::string key = OwnerKey(kind->kind, pod.pod_namespace, pod.owner->name);
  if (const auto known = entry_of_pod_.find(pod.uid); known != entry_of_pod_.end() && known->second->first != key)
    Forget(pod.uid);
  const auto place = entry_of_pod_[pod.uid] = entries_.try_emplace(key).first;
  Entry& entry = place->second;
  // A template that can be edited is read again for each new pod, which may come from a newer one.
  const bool current = entry.uid && !entry.provisional &&
                       (entry.served.contains(pod.uid) || (!kind->template_changes && entry.uid == pod.owner->uid));
  if (!current && entry.request.pods.empty()) {
    kinds_.try_emplace(kind->kind);
    entry.queued_at = first_tries_;
    entry.request = {key,
                     kind->kind,
                     kind->resource,
                     ApiPath(kind->group, pod.pod_namespace, kind->resource, pod.owner->name),
                     kind->template_changes,
                     pod.owner->uid,
                     entry.request.retry};
  }
  (current ? entry.served : entry.request.pods).insert(pod.uid);
  (current ? entry.request.pods : entry.served).erase(pod.uid);
  NotePodsChanged(place);
}

void OwnerCache::Forget(const std::string& pod_uid) {
  const auto known = entry_of_pod_.extract(pod_uid);
  if (known.empty()) return;
  known.mapped()->second.served.erase(pod_uid);
  known.mapped()->second.request.pods.erase(pod_uid);
  NotePodsChanged(known.mapped());
}

absl::Duration OwnerCache::gap() const {
  constexpr int kRequestsPerSecond = 500;  // Of all agents.
  constexpr absl::Duration kMaxGap = absl::Seconds(30);
  return std::clamp(absl::Seconds(nodes_) / kRequestsPerSecond, kMinGap, kMaxGap);
}

absl::Duration OwnerCache::TimeOf(const Entry& entry) const {
  // However many owners fail, a server in trouble gets few tries.
  const absl::Duration retry = entry.request.retry ? last_failure_ + kRetryGap : -absl::InfiniteDuration();
  return std::max({not_before_, kinds_.at(entry.request.kind).not_before, entry.not_before, retry});
}

absl::Duration OwnerCache::next_time() const {
  absl::Duration next = absl::InfiniteDuration();
  for (const auto& [key, entry] : waiting_) next = std::min(next, TimeOf(*entry));
  return next;
}

std::optional<OwnerRequest> OwnerCache::Next(absl::Duration now) const {
  // The one that has waited longest goes first. One that is likely to fail lets a few newer ones pass, since a failure
  // can take long: a kind's conversion webhook may be down.
  constexpr int kPassFailingKind = 4;
  constexpr int kPassRetry = 8;
  constexpr int kPassProvisional = 100;  // It serves meanwhile.
  const auto rank = [&](const Entry& entry) {
    const int passing = (entry.request.retry ? kPassRetry : 0) + (entry.provisional ? kPassProvisional : 0) +
                        (kinds_.at(entry.request.kind).failing ? kPassFailingKind : 0);
    return std::tuple(entry.queued_at + passing, entry.not_before);
  };
  // Among equals the order is that of the keys, so a DaemonSet comes first and tells the cluster's size.
  const Entry* best = nullptr;
  for (const auto& [key, entry] : waiting_) {
    if (TimeOf(*entry) <= now && (best == nullptr || rank(*entry) < rank(*best))) best = entry;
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
    Keep(found, std::nullopt);
  } else {
    for (const std::string& pod : request.pods) {
      if (entry.request.pods.erase(pod) > 0) entry.served.insert(pod);
    }
    if (request.template_changes) answer->older_pods = entry.served;
    Keep(found, *std::move(answer));
    NotePodsChanged(found);
  }
}

}  // namespace cpulens
