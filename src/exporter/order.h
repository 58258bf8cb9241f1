#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>

#include "host/fd.h"

namespace cpulens {

// Something that the watch loop makes only when one of the server's threads asks. It serves all who follow, until it
// is outdated. No request delays the loop.
template <typename Product>
class Order {
 public:
  explicit Order(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  // For the server's threads. Null if the loop does not answer in time.
  std::shared_ptr<Product> Await() {
    std::unique_lock lock(mutex_);
    if (!product_.valid()) {
      promise_ = {};
      product_ = promise_.get_future();
      wanted_ = true;
      ::eventfd_write(wake_.get(), 1);
    }
    const auto product = product_;
    lock.unlock();
    return product.wait_for(timeout_) == std::future_status::ready ? product.get() : nullptr;
  }

  // For the loop. The descriptor is readable while the product is wanted.
  int fd() const { return wake_.get(); }
  bool wanted() const { return wanted_; }

  // REQUIRES: it is.
  void Supply(std::shared_ptr<Product> product) {
    const std::lock_guard lock(mutex_);
    eventfd_t wakes = 0;
    ::eventfd_read(wake_.get(), &wakes);
    wanted_ = false;
    promise_.set_value(std::move(product));
  }

  void Outdate() {
    const std::lock_guard lock(mutex_);
    if (wanted_ || !product_.valid()) return;
    product_ = {};
    promise_ = {};
  }

 private:
  const std::chrono::milliseconds timeout_;
  const Fd wake_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  std::mutex mutex_;  // Guards the rest.
  std::atomic<bool> wanted_ = false;
  std::promise<std::shared_ptr<Product>> promise_;
  std::shared_future<std::shared_ptr<Product>> product_;  // Not valid until it is wanted, and once it is outdated.
};

}  // namespace cpulens
