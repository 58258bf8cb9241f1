#include "kube/fetcher.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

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
  const auto* found =
      std::find_if(kKinds.begin(), kKinds.end(), [&](const OwnerKind& known) { return kind == known.kind; });
  return found == kKinds.end() ? nullptr : found;
}

absl::Status ResponseError(const ApiResponse& response, string_view what) {
  const auto text = [&](string_view cause) { return absl::StrCat("cannot ", what, ": ", cause); };
  switch (response.code) {
    case 0:
      return absl::UnavailableError(text(response.error));
    case 401:
      return absl::UnauthenticatedError(text("401, the token is not accepted"));
    case 403:
      return absl::PermissionDeniedError(text("403, RBAC does not allow it"));
    case 404:
      return absl::NotFoundError(text("404, not found"));
    default:
      return absl::UnavailableError(text(absl::StrCat("the server answered ", response.code)));
  }
}

}  // namespace

absl::StatusOr<std::string> Fetcher::Get(const Hooks& hooks, const std::string& path, string_view what,
                                         string_view kind, Cluster& into) {
  constexpr absl::Duration kLongestWaitInPlace = absl::Seconds(5);
  for (int attempt = 0;; ++attempt) {
    const ApiResponse response = hooks.get(path);
    ++requests_by_code_[response.code == 0 ? "error" : absl::StrCat(response.code)];
    retry_after_ = response.code == 200 ? absl::ZeroDuration() : response.retry_after;
    if (response.code == 200) {
      auto next_page = ParseObjects(response.body, into, kind);
      if (next_page.ok()) return next_page;
      return absl::DataLossError(absl::StrCat("cannot ", what, ": ", next_page.status().message()));
    }
    // A 401 may have met the token just as it was rotated.
    const bool again = (response.code == 401 && attempt == 0) ||
                       (response.code == 429 && attempt < 2 && retry_after_ <= kLongestWaitInPlace &&
                        hooks.sleep(std::max(retry_after_, absl::Seconds(1))));
    if (!again) return ResponseError(response, what);
  }
}

absl::Status Fetcher::FetchPods(const Hooks& hooks, absl::Duration now) {
  constexpr int kMostPages = 100;
  const std::string query = absl::StrCat(
      "/api/v1/pods?fieldSelector=", ApiSession::Escape("spec.nodeName=" + config_.node_name), "&limit=500&");
  Cluster listed;
  // Version 0 lets the server answer from its cache instead of etcd.
  std::string position = "resourceVersion=0";
  for (int page = 0; page < kMostPages; ++page) {
    const auto next_page = Get(hooks, query + position, "list pods", "PodList", listed);
    if (!next_page.ok()) return next_page.status();
    if (!next_page->empty()) {
      position = "continue=" + ApiSession::Escape(*next_page);
      continue;
    }
    cluster_.pods = std::move(listed.pods);
    cluster_.has_pods = true;
    cluster_.read_at = now;
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot list pods: the list has no end");
}

absl::Status Fetcher::FetchNode(const Hooks& hooks) {
  return Get(hooks, absl::StrCat("/api/v1/nodes/", ApiSession::Escape(config_.node_name), "?resourceVersion=0"),
             absl::StrCat("get node ", config_.node_name), "Node", cluster_)
      .status();
}

absl::Status Fetcher::FetchOwners(const Hooks& hooks, absl::Duration now, absl::Duration gap,
                                  const std::function<bool(const Pod&)>& wanted) {
  if (!config_.owners) return absl::OkStatus();
  std::erase_if(refused_until_, [&](const auto& entry) { return entry.second <= now; });
  std::set<std::string> in_use;
  std::set<std::string> read_now;
  std::set<std::string> served;
  absl::Status first_error;
  bool server_failed = false;
  for (const Pod& pod : cluster_.pods) {
    const OwnerKind* kind = pod.owner && !pod.finished && wanted(pod) ? FindOwnerKind(pod.owner->kind) : nullptr;
    if (kind == nullptr) continue;
    const std::string key = OwnerKey(kind->kind, pod.pod_namespace, pod.owner->name);
    in_use.insert(key);
    // A template that can be edited is read again for each new pod, which may come from a newer one.
    const auto cached = cluster_.owners.find(key);
    const bool current = cached != cluster_.owners.end() && cached->second.self.uid == pod.owner->uid &&
                         !cached->second.revision_lags && !kind->template_changes;
    const bool lagging = cached != cluster_.owners.end() && cached->second.revision_lags;
    if (current || read_now.contains(key) || (pods_with_owner_read_.contains(pod.uid) && !lagging)) {
      served.insert(pod.uid);
      continue;
    }
    if (server_failed || refused_until_.contains(kind->kind) || refused_until_.contains(key) || !hooks.sleep(gap))
      continue;

    cluster_.owners.erase(key);
    const std::string path = absl::StrCat("/apis/", kind->group, "/namespaces/", ApiSession::Escape(pod.pod_namespace),
                                          "/", kind->resource, "/", ApiSession::Escape(pod.owner->name));
    const absl::Status status = Get(hooks, path, absl::StrCat("get ", kind->resource), kind->kind, cluster_).status();
    if (status.ok()) {
      read_now.insert(key);
      served.insert(pod.uid);
    } else if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status)) {
      server_failed = true;
    } else {
      cluster_.owners.erase(key);
      refused_until_[absl::IsPermissionDenied(status) ? kind->kind : key] = now + 3 * config_.refresh;
    }
    // An owner can be deleted before its pods.
    if (!absl::IsNotFound(status)) first_error.Update(status);
  }
  pods_with_owner_read_ = std::move(served);
  std::erase_if(cluster_.owners, [&](const auto& entry) { return !in_use.contains(entry.first); });
  return first_error;
}

}  // namespace cpulens
