#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "exporter/container_lines.h"
#include "exporter/gzip.h"
#include "exporter/selection.h"
#include "model/snapshot.h"

namespace cpulens {

// Renders snapshots in Prometheus's text format, and counts the series that the cap drops.
class ScrapeRenderer {
 public:
  explicit ScrapeRenderer(Selection selection) : selection_(std::move(selection)) {}
  std::string Render(const Snapshot& snapshot);
  std::string RenderGzipped(const Snapshot& snapshot);

 private:
  using Entry = std::pair<const Snapshot::Container*, const ContainerLines*>;

  static std::string RenderFamily(size_t index, const std::vector<Entry>& entries);
  std::string RenderNode(const Snapshot& snapshot) const;
  std::vector<Entry> Prepare(const Snapshot& snapshot);
  std::vector<const Snapshot::Container*> Select(const Snapshot& snapshot);

  Selection selection_;
  std::string node_;
  std::map<const ContainerReport*, ContainerLines> lines_;  // Of the last scrape.
  std::vector<GzipPart> parts_;  // Of the last scrape, cut around the counters. Empty once `lines_` has changed.
  uint64_t dropped_ = 0;
};

}  // namespace cpulens
