#include "kube/fetcher.h"

#include <algorithm>

#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr size_t kMaxListBytes = 64 << 20;
constexpr absl::Duration kFirstTryTimeout = absl::Seconds(5);

}  // namespace

ListQuery PodsOfNode(const ApiConfig& config) {
  return {.fields = "spec.nodeName=" + config.node_name, .from_cache = true, .max_pages = 100};
}

absl::StatusOr<std::string> Fetcher::Get(const ApiRequest& request) {
  constexpr absl::Duration kMaxWaitInPlace = absl::Seconds(5);
  for (int attempt = 0;; ++attempt) {
    ApiResponse response = hooks_.get(request);
    retry_after_ = response.code == 200 ? absl::ZeroDuration() : response.retry_after;
    if (response.code == 200) return std::move(response.body);
    // A 401 may have met the token just as it was rotated.
    const bool again = (response.code == 401 && attempt == 0) ||
                       (response.code == 429 && attempt < 2 && retry_after_ <= kMaxWaitInPlace &&
                        hooks_.sleep(std::max(retry_after_, absl::Seconds(1))));
    if (!again) return ErrorOf(response);
  }
}

absl::StatusOr<Cluster> Fetcher::FetchPods() {
  Cluster listed{.vocabulary = config_.vocabulary, .has_pods = true};
  const absl::Status status = ForEachPage(PodsOfNode(config_), [&](std::string path) {
    auto body = Get({std::move(path), config_.timeout, kMaxListBytes});
    return body.ok() ? ParsePodPage(*std::move(body), listed) : body.status();
  });
  if (!status.ok()) return Cannot("list pods", status);
  return listed;
}

absl::StatusOr<Cluster> Fetcher::GetObject(std::string path, const std::string& kind, bool retry) {
  const absl::Duration timeout = retry ? config_.timeout : std::min(config_.timeout, kFirstTryTimeout);
  auto body = Get({std::move(path), timeout, kMaxObjectBytes});
  Cluster found{.vocabulary = config_.vocabulary};
  RETURN_IF_ERROR(body.ok() ? ParseOneObject(*std::move(body), kind, found) : body.status());
  return found;
}

absl::StatusOr<NodeObject> Fetcher::FetchNode(bool retry) {
  const auto found = GetObject(ApiPath("v1", "", "nodes", config_.node_name) + "?resourceVersion=0", "Node", retry);
  if (!found.ok()) return Cannot(absl::StrCat("get node ", config_.node_name), found.status());
  return found->nodes.begin()->second;
}

absl::StatusOr<Owner> Fetcher::GetOwner(const OwnerRequest& request, const char* query) {
  ASSIGN_OR_RETURN(auto found, GetObject(request.path + query, request.kind, request.retry));
  const auto owner = found.owners.find(request.key);
  if (owner == found.owners.end()) return absl::DataLossError("the answer is another object");
  return std::move(owner->second);
}

absl::StatusOr<Owner> Fetcher::FetchOwner(const OwnerRequest& request) {
  // The server's cache spares etcd, but may lack a new object or still have its namesake.
  const bool from_cache = !request.template_changes;
  auto owner = GetOwner(request, from_cache ? "?resourceVersion=0" : "");
  const bool missed = owner.ok() ? owner->self.uid != request.uid : absl::IsNotFound(owner.status());
  if (from_cache && missed) owner = GetOwner(request, "");
  if (!owner.ok()) return Cannot(absl::StrCat("get ", request.resource), owner.status());
  return owner;
}

}  // namespace cpulens
