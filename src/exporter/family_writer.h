#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <vector>

#include "exporter/series.h"

namespace cpulens {

// Collects one family's series at a time, and has prometheus-cpp spell them.
class FamilyWriter {
 public:
  // Every series gets the labels of these. `container` may be null, and both must outlive the writer.
  FamilyWriter(const std::string& node, const Identity* container) : node_(node), container_(container) {}

  const Emit& emit() const { return emit_; }

  // The lines of the series since the last call. Empty if there were none.
  std::string TakeLines(const char* name);

  // The comments that go before a family's lines.
  static std::string Preamble(const char* name, const char* help);

 private:
  void Add(Labels labels, std::optional<double> value);

  const std::string& node_;
  const Identity* const container_;
  const Emit emit_ = [this](Labels labels, std::optional<double> value) { Add(labels, value); };
  std::vector<prometheus::ClientMetric> series_;
};

}  // namespace cpulens
