#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "host/file.h"
#include "kube/fetcher.h"
#include "kube/owner_cache.h"
#include "kube/pacer.h"
#include "model/snapshot.h"

namespace cpulens {

struct ApiState {
  std::shared_ptr<const Cluster> cluster;  // Null before the first success, and once the last is too old.
  ApiHealth health;
};

// For one-shot calls. Failures are logged. Owners are fetched for the pods that are `wanted`.
ApiState FetchOnce(ApiConfig config, const std::function<bool(const Pod&)>& wanted);

// Keeps the objects current. One thread lists the pods and another reads their owners, so that a slow server delays
// nothing else, and a slow owner no list.
class ApiClient {
 public:
  static constexpr int kThreads = 4;  // Each of the two has another while it resolves a name.

  explicit ApiClient(ApiConfig config);
  ~ApiClient();

  // A container came, went or was resized.
  void NoteChange();

  // Readable when there is a new state; Take resets it.
  int fd() const { return changed_fd_.get(); }
  ApiState Take();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void KeepPodsCurrent();
  void KeepOwnersCurrent();
  Fetcher FetcherOver(ApiSession& session);
  bool Sleep(absl::Duration duration);

  // These need the lock, and let go of it while they wait.
  void ListPods(Lock& lock, Fetcher& fetcher);
  void GetNode(Lock& lock, Fetcher& fetcher);
  void ReadDueOwners(Lock& lock, absl::Status& last);
  void WaitUntil(Lock& lock, absl::Duration time);
  void WantOwners(const std::vector<Pod>& pods, absl::Duration now);
  void Publish();

  const ApiConfig config_;
  Fd changed_fd_;
  std::mutex mutex_;  // Guards all but the threads.
  std::condition_variable wake_;
  bool stopping_ = false;
  Pacer pacer_;
  Pacer node_pacer_;
  absl::Status last_list_;
  absl::Status last_node_;
  std::optional<Cluster> listed_;                   // The pods alone.
  std::map<std::string, absl::Duration> finished_;  // By uid: when a list first had the pod as finished.
  std::optional<NodeObject> node_;
  OwnerCache owners_;
  ApiState state_;
  std::thread pod_thread_;
  std::thread owner_thread_;
};

}  // namespace cpulens
