#include "kube/fetcher.h"

#include <algorithm>

#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr size_t kMaxListBytes = 64 << 20;
constexpr size_t kMaxObjectBytes = 8 << 20;
constexpr absl::Duration kFirstTryTimeout = absl::Seconds(5);

}  // namespace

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
  constexpr int kMaxPages = 100;
  const std::string query = absl::StrCat(
      "/api/v1/pods?fieldSelector=", ApiSession::Escape("spec.nodeName=" + config_.node_name), "&limit=500&");
  Cluster listed{.vocabulary = config_.vocabulary, .has_pods = true};
  // Version 0 lets the server answer from its cache instead of etcd.
  std::string position = "resourceVersion=0";
  for (int page = 0; page < kMaxPages; ++page) {
    const auto body = Get({query + position, config_.timeout, kMaxListBytes});
    const auto next_page = body.ok() ? ParsePodPage(*body, listed) : body.status();
    if (!next_page.ok()) return Cannot("list pods", next_page.status());
    if (next_page->empty()) return listed;
    position = "continue=" + ApiSession::Escape(*next_page);
  }
  return absl::UnavailableError("cannot list pods: the list has no end");
}

absl::StatusOr<Cluster> Fetcher::GetObject(std::string path, const std::string& kind, bool retry) {
  const absl::Duration timeout = retry ? config_.timeout : std::min(config_.timeout, kFirstTryTimeout);
  const auto body = Get({std::move(path), timeout, kMaxObjectBytes});
  Cluster found{.vocabulary = config_.vocabulary};
  RETURN_IF_ERROR(body.ok() ? ParseOneObject(*body, kind, found) : body.status());
  return found;
}

absl::StatusOr<NodeObject> Fetcher::FetchNode(bool retry) {
  const auto found = GetObject(ApiPath("v1", "", "nodes", config_.node_name) + "?resourceVersion=0", "Node", retry);
  if (!found.ok()) return Cannot(absl::StrCat("get node ", config_.node_name), found.status());
  return found->nodes.begin()->second;
}

absl::StatusOr<Owner> Fetcher::FetchOwner(const OwnerRequest& request) {
  const auto found = GetObject(request.path, request.kind, request.retry);
  const std::string what = absl::StrCat("get ", request.resource);
  if (!found.ok()) return Cannot(what, found.status());
  const auto owner = found->owners.find(request.key);
  if (owner == found->owners.end()) return Cannot(what, absl::DataLossError("the answer is another object"));
  return owner->second;
}

}  // namespace cpulens
