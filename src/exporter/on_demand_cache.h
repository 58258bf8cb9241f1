#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>

#include "host/file.h"

namespace cpulens {

// A value that the watch loop makes only when one of the server's threads asks for it. Later requests get the same
// value until it is invalidated. The loop never waits for a request.
template <typename Value>
class OnDemandCache {
 public:
  explicit OnDemandCache(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  // For the server's threads. Null if the loop does not answer in time.
  std::shared_ptr<const Value> Await() {
    std::unique_lock lock(mutex_);
    if (!value_.valid()) {
      promise_ = {};
      value_ = promise_.get_future();
      wanted_ = true;
      ::eventfd_write(wake_.get(), 1);
    }
    const auto value = value_;
    lock.unlock();
    return value.wait_for(timeout_) == std::future_status::ready ? value.get() : nullptr;
  }

  // For the loop. The descriptor is readable while the value is wanted.
  int fd() const { return wake_.get(); }
  bool wanted() const { return wanted_; }

  // REQUIRES: wanted().
  void Supply(std::shared_ptr<const Value> value) {
    const std::lock_guard lock(mutex_);
    eventfd_t wakes = 0;
    ::eventfd_read(wake_.get(), &wakes);
    wanted_ = false;
    promise_.set_value(std::move(value));
  }

  void Invalidate() {
    const std::lock_guard lock(mutex_);
    if (wanted_ || !value_.valid()) return;
    value_ = {};
    promise_ = {};
  }

 private:
  const std::chrono::milliseconds timeout_;
  const Fd wake_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  std::mutex mutex_;  // Guards the rest.
  std::atomic<bool> wanted_ = false;
  std::promise<std::shared_ptr<const Value>> promise_;
  std::shared_future<std::shared_ptr<const Value>> value_;  // Valid from a request to the next invalidation.
};

}  // namespace cpulens
