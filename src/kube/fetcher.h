#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>

#include "kube/api_session.h"
#include "kube/list_query.h"
#include "kube/objects.h"
#include "kube/owner_cache.h"

namespace cpulens {

inline constexpr size_t kMaxObjectBytes = 8 << 20;

ListQuery PodsOfNode(const ApiConfig& config);

// Reads this node's objects from the API server. For one thread.
class Fetcher {
 public:
  struct Hooks {
    std::function<ApiResponse(const ApiRequest&)> get;
    std::function<bool(absl::Duration)> sleep;  // False if the wait was cut short: give up.
  };

  Fetcher(const ApiConfig& config, Hooks hooks) : config_(config), hooks_(std::move(hooks)) {}

  absl::StatusOr<Cluster> FetchPods();

  // A first try is given up early, since others wait for it.
  absl::StatusOr<NodeObject> FetchNode(bool retry);
  absl::StatusOr<Owner> FetchOwner(const OwnerRequest& request);

  absl::Duration retry_after() const { return retry_after_; }  // What the last answer asked for.

 private:
  absl::StatusOr<std::string> Get(const ApiRequest& request);
  absl::StatusOr<Cluster> GetObject(std::string path, const std::string& kind, bool retry);
  absl::StatusOr<Owner> GetOwner(const OwnerRequest& request, const char* query);

  const ApiConfig& config_;
  const Hooks hooks_;
  absl::Duration retry_after_;
};

}  // namespace cpulens
