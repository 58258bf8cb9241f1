#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/file.h"
#include "kube/cluster_index.h"
#include "kube/fetcher.h"
#include "kube/owner_cache.h"
#include "kube/pacer.h"
#include "kube/pod_watch.h"
#include "model/node.h"

namespace cpulens {

// Follows the node's objects. One thread lists and watches the pods and another reads their owners, so that a slow
// server delays nothing else, and a slow owner no pod. Times are by Clock::Steady.
class ApiClient {
 public:
  static constexpr int kThreads = 4;  // Each of the two has another while it resolves a name.

  // `restored` are the owners that the last agent had read.
  ApiClient(ApiConfig config, Owners restored);
  ~ApiClient();

  // A container came, went or was resized. Without a watch, that calls for a list.
  void NoteChange();

  // A pod's container started or was resized at that time, which the kubelet reports. If the watch then says nothing
  // for too long, it is taken for dead.
  void ExpectNewsSince(absl::Duration time);

  // Readable when there is an update; Take resets it.
  int fd() const { return changed_fd_.get(); }
  std::pair<ClusterUpdate, ApiHealth> Take();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void KeepPodsCurrent();
  void KeepOwnersCurrent();
  std::function<bool()> IsStopping();
  Fetcher FetcherOver(ApiSession& session);
  bool Sleep(absl::Duration duration);
  void Publish() const;

  // These need the lock.
  void WantList();
  bool WantsOwnerOf(const Pod& pod, absl::Duration now);
  void ApplyList(Cluster listed);
  void ApplyEvent(PodEvent event);
  void EndWatch(const absl::Status& end, absl::Duration retry_after);

  // These need the lock, and let go of it while they wait.
  void FetchPodsAndNode(Lock& lock);
  void ListPods(Lock& lock, Fetcher& fetcher);
  void GetNode(Lock& lock, Fetcher& fetcher);
  void FollowWatch(Lock& lock, absl::Duration until);
  void ReadNextOwner(Lock& lock, Fetcher& fetcher, absl::Status& last);
  void WaitUntil(Lock& lock, absl::Duration time);

  const ApiConfig config_;
  Fd changed_fd_;
  Fd wake_fd_;                     // Ends a wait for the watch.
  std::optional<PodWatch> watch_;  // The pods' thread alone uses it.

  std::mutex mutex_;  // Guards the rest but for the threads.
  std::condition_variable wake_;
  bool stopping_ = false;
  Pacer pacer_;
  Pacer node_pacer_;
  Pacer watch_pacer_;
  absl::Status last_list_;
  absl::Status last_node_;
  absl::Status last_watch_;
  bool watching_ = false;
  std::string version_;            // The resourceVersion that a watch goes on from. Empty if that takes a list.
  size_t containers_watched_ = 0;  // In the events since the last list.
  absl::Duration asked_at_ = -absl::InfiniteDuration();  // For the last list.
  std::optional<absl::Duration> read_at_;                // Nothing while no pods are known.
  std::map<std::string, absl::Duration> finished_;       // By uid: when the pod was first known as finished.
  ClusterUpdate update_;
  ApiHealth health_;
  OwnerCache owners_;
  std::thread pod_thread_;
  std::thread owner_thread_;
};

}  // namespace cpulens
