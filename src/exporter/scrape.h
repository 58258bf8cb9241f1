#pragma once

#include <cstdint>
#include <string>

#include "exporter/selection.h"
#include "model/snapshot.h"

namespace cpulens {

// Renders snapshots in Prometheus's text format, and counts the series that the cap drops.
class ScrapeRenderer {
 public:
  explicit ScrapeRenderer(Selection selection) : selection_(std::move(selection)) {}
  std::string Render(const Snapshot& snapshot);

 private:
  std::string RenderHere(const Snapshot& snapshot);
  std::vector<const Snapshot::Container*> Select(const Snapshot& snapshot);

  Selection selection_;
  uint64_t dropped_ = 0;
  size_t last_size_ = 0;
};

std::string Gzip(string_view text);

}  // namespace cpulens
