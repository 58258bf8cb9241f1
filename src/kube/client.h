#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "host/fd.h"
#include "kube/fetcher.h"
#include "kube/pacer.h"
#include "model/snapshot.h"

namespace cpulens {

struct ApiState {
  std::shared_ptr<const Cluster> cluster;  // Null before the first success, and once the last is too old.
  ApiHealth health;
};

// For one-shot calls. Failures are logged. Owners are fetched for the pods that are `wanted`.
ApiState FetchOnce(ApiConfig config, const std::function<bool(const Pod&)>& wanted);

// Keeps the objects current from a thread of its own, so that a slow server delays nothing else.
class ApiClient {
 public:
  explicit ApiClient(ApiConfig config);
  ApiClient(const ApiClient&) = delete;
  ApiClient& operator=(const ApiClient&) = delete;
  ~ApiClient();

  // A container came, went or was resized.
  void NoteChange();

  // Readable when there is a new state; Take resets it.
  int fd() const { return news_.get(); }
  ApiState Take();

 private:
  void Run();
  absl::Status Sync(Fetcher& fetcher, bool with_node);
  void Publish(const Fetcher& fetcher, bool up);
  bool Sleep(absl::Duration duration);

  const ApiConfig config_;
  Fd news_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;  // Guarded by mutex_, as are the next two.
  Pacer pacer_;
  ApiState state_;
  std::thread thread_;
};

}  // namespace cpulens
