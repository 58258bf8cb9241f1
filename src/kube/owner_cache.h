#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/objects.h"

namespace cpulens {

struct OwnerRequest {
  std::string key;  // Its OwnerKey.
  std::string kind;
  std::string resource;
  std::string path;
  bool retry = false;
  std::set<std::string> pods;  // The uids of those that are waiting for it.
};

// The owners of the node's pods, and which of them to read next. Each fails and is tried again on its own.
// Times are by Clock::Steady.
class OwnerCache {
 public:
  static constexpr absl::Duration kMinGap = absl::Milliseconds(200);
  static constexpr absl::Duration kRetryGap = absl::Seconds(2);

  explicit OwnerCache(absl::Duration refresh) : refresh_(refresh) {}

  // After each list. Forgets the owners of all other pods.
  void Want(const std::vector<Pod>& pods, const std::function<bool(const Pod&)>& wanted);

  // Between two requests. It grows with the cluster, whose size a DaemonSet tells, so that all agents together ask at a
  // bounded rate.
  absl::Duration gap() const;

  absl::Duration next_time() const;  // Infinite if all are read.
  std::optional<OwnerRequest> Next(absl::Duration now) const;
  void Note(const OwnerRequest& request, absl::StatusOr<Owner> answer, absl::Duration retry_after, absl::Duration now);

  void AddTo(Cluster& cluster) const;

 private:
  struct Entry {
    OwnerRequest request;
    std::optional<Owner> owner;
    std::set<std::string> served;  // The pods that were listed before `owner` was asked for.
    uint64_t queued_at = 0;        // `first_tries_` when it began to wait.
    absl::Duration backoff;
    absl::Duration not_before = -absl::InfiniteDuration();
  };
  struct Kind {
    bool failing = false;  // Its last answer was an error.
    absl::Duration not_before = -absl::InfiniteDuration();
  };

  absl::Duration TimeOf(const Entry& entry) const;

  const absl::Duration refresh_;
  std::map<std::string, Entry> entries_;  // By OwnerKey.
  std::map<std::string, Kind> kinds_;
  uint64_t first_tries_ = 0;  // The requests so far that were no retries.
  int64_t nodes_ = 0;         // The cluster has at least these.
  absl::Duration not_before_ = -absl::InfiniteDuration();
  absl::Duration last_failure_ = -absl::InfiniteDuration();
};

}  // namespace cpulens
