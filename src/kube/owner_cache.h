#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/cluster_index.h"

namespace cpulens {

struct OwnerRequest {
  std::string key;  // Its OwnerKey.
  std::string kind;
  std::string resource;
  std::string path;
  bool template_changes = false;
  std::string uid;  // As a pod that waits for it has it.
  bool retry = false;
  std::set<std::string> pods;  // The uids of those that are waiting for it.
};

// Knows which owners of the node's pods are read, and which to read next. Each fails and is tried again on its own. The
// owners themselves go into an update. Times are by Clock::Steady.
class OwnerCache {
 public:
  static constexpr absl::Duration kMinGap = absl::Milliseconds(200);
  static constexpr absl::Duration kRetryGap = absl::Seconds(2);

  // `update` must outlive it. `restored` are those that the last agent had read.
  OwnerCache(absl::Duration refresh, ClusterUpdate& update, Owners restored = {});

  // After each list. Forgets the owners of all other pods.
  void WantOnly(const std::list<Pod>& pods, const std::function<bool(const Pod&)>& wanted);

  // After a change of one pod.
  void Want(const Pod& pod);
  void Forget(const std::string& pod_uid);

  // Between two requests. It grows with the cluster, whose size a DaemonSet tells, so that all agents together ask at a
  // bounded rate.
  absl::Duration gap() const;

  absl::Duration next_time() const;  // Infinite if all are read.
  std::optional<OwnerRequest> Next(absl::Duration now) const;
  void Note(const OwnerRequest& request, absl::StatusOr<Owner> answer, absl::Duration retry_after, absl::Duration now);

 private:
  struct Entry {
    OwnerRequest request;
    std::optional<std::string> uid;  // Of the owner, once it has been read.
    bool provisional = false;        // It serves, but is to be read again.
    std::set<std::string> served;    // The pods that were listed before `owner` was asked for.
    uint64_t queued_at = 0;          // `first_tries_` when it began to wait.
    absl::Duration backoff;
    absl::Duration not_before = -absl::InfiniteDuration();
  };
  struct Kind {
    bool failing = false;  // Its last answer was an error.
    absl::Duration not_before = -absl::InfiniteDuration();
  };

  using Entries = std::map<std::string, Entry>;  // By OwnerKey.

  absl::Duration TimeOf(const Entry& entry) const;
  void Keep(Entries::iterator place, std::optional<Owner> owner);
  void NotePodsChanged(Entries::iterator place);  // It may remove the entry.

  const absl::Duration refresh_;
  ClusterUpdate& update_;
  Entries entries_;
  std::map<string_view, const Entry*> waiting_;            // Those that a pod waits for, by OwnerKey.
  std::map<std::string, Entries::iterator> entry_of_pod_;  // By uid.
  std::map<std::string, Kind> kinds_;
  uint64_t first_tries_ = 0;  // The requests so far that were no retries.
  int64_t nodes_ = 0;         // The cluster has at least these.
  absl::Duration not_before_ = -absl::InfiniteDuration();
  absl::Duration last_failure_ = -absl::InfiniteDuration();
};

}  // namespace cpulens
