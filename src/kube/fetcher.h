#pragma once

#include <absl/status/status.h>

#include <functional>
#include <map>
#include <set>
#include <string>

#include "kube/api_session.h"
#include "kube/objects.h"

namespace cpulens {

// Reads this node's objects from the API server, and remembers what need not be read again. For one thread.
// Times are by Clock::Steady.
class Fetcher {
 public:
  struct Hooks {
    std::function<ApiResponse(string_view path_and_query)> get;
    std::function<bool(absl::Duration)> sleep;  // False if the wait was cut short: give up.
  };

  explicit Fetcher(const ApiConfig& config) : config_(config) {}

  // After a failure the objects stay as they were.
  absl::Status FetchPods(const Hooks& hooks, absl::Duration now);
  absl::Status FetchNode(const Hooks& hooks);

  // Those of pods for which `wanted` holds, unless cached, with `gap` between requests.
  absl::Status FetchOwners(const Hooks& hooks, absl::Duration now, absl::Duration gap,
                           const std::function<bool(const Pod&)>& wanted);

  const Cluster& cluster() const { return cluster_; }
  const std::map<std::string, uint64_t>& requests_by_code() const { return requests_by_code_; }
  absl::Duration retry_after() const { return retry_after_; }  // What the last answer asked for.

 private:
  absl::StatusOr<std::string> Get(const Hooks& hooks, const std::string& path, string_view what, string_view kind,
                                  Cluster& into);

  const ApiConfig& config_;
  Cluster cluster_;
  std::set<std::string> pods_with_owner_read_;
  std::map<std::string, absl::Duration> refused_until_;  // By kind for a 403, by OwnerKey for a 404.
  std::map<std::string, uint64_t> requests_by_code_;
  absl::Duration retry_after_;
};

}  // namespace cpulens
