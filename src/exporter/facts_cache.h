#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "exporter/selection.h"
#include "host/fd.h"
#include "model/recording.h"

namespace cpulens {

// The text of /facts. Few ask for it, so the agent keeps no facts at hand: the first request after a snapshot has the
// watch loop copy them, and encodes them for all who follow. No request delays the loop.
class FactsCache {
 public:
  explicit FactsCache(Selection selection, std::chrono::milliseconds patience = std::chrono::seconds(3));

  // For the server's threads. Null if the loop does not answer in time.
  std::shared_ptr<const std::string> Get(bool gzip);

  // For the loop. The descriptor is readable while facts are wanted.
  int fd() const { return wake_.get(); }
  bool wanted() const { return wanted_; }
  void Supply(Recording recording);  // REQUIRES: they are.
  void Outdate();

 private:
  struct Edition {
    Recording recording;
    std::shared_ptr<const std::string> plain;
    std::shared_ptr<const std::string> gzipped;
  };

  std::shared_ptr<Edition> AwaitEdition();

  const Selection selection_;
  const std::chrono::milliseconds patience_;
  const Fd wake_;

  std::mutex mutex_;  // Guards the next three.
  std::atomic<bool> wanted_ = false;
  std::promise<std::shared_ptr<Edition>> order_;
  std::shared_future<std::shared_ptr<Edition>> edition_;  // Not valid until one is wanted, and once it is outdated.

  std::mutex render_mutex_;  // Guards what is in an edition.
};

}  // namespace cpulens
