#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "exporter/order.h"
#include "exporter/selection.h"
#include "model/recording.h"

namespace cpulens {

// The text of /facts. Few ask for it, so the agent keeps no facts at hand: the first request after a change has the
// watch loop copy them, and encodes them for all who follow.
class FactsCache {
 public:
  explicit FactsCache(Selection selection, std::chrono::milliseconds timeout = std::chrono::seconds(3))
      : selection_(std::move(selection)), order_(timeout) {}

  // For the server's threads. Null if the loop does not answer in time.
  std::shared_ptr<const std::string> Get(bool gzip);

  // For the loop, as in Order.
  int fd() const { return order_.fd(); }
  bool wanted() const { return order_.wanted(); }
  void Supply(Recording recording) { order_.Supply(std::make_shared<Edition>(Edition{std::move(recording)})); }
  void Outdate() { order_.Outdate(); }

 private:
  struct Edition {
    Recording recording;
    std::shared_ptr<const std::string> plain;
    std::shared_ptr<const std::string> gzipped;
  };

  const Selection selection_;
  Order<Edition> order_;
  std::mutex render_mutex_;  // Guards what is in an edition.
};

}  // namespace cpulens
