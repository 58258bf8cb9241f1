#include "exporter/scrape.h"

#include <absl/algorithm/container.h>
#include <absl/hash/hash.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "exporter/series.h"

namespace cpulens {
namespace {

using SelectedContainers = std::vector<const Snapshot::Container*>;
using SeriesList = std::vector<prometheus::ClientMetric>;

// Adds to `series`, with the labels of the node and of `container`, which may be null.
Emit EmitInto(SeriesList& series, const std::string& node, const Identity* container) {
  return [&series, &node, container](Labels labels, std::optional<double> value) {
    if (!value) return;
    prometheus::ClientMetric& metric = series.emplace_back();
    metric.label.reserve(4 + labels.size());
    if (!node.empty()) metric.label.push_back({"node", node});
    if (container != nullptr) {
      // Even if empty: with honor_labels, a label that is left out gets the value of the agent's own pod.
      metric.label.push_back({"namespace", container->pod_namespace});
      metric.label.push_back({"pod", container->pod});
      metric.label.push_back({"container", container->container});
    }
    for (const auto& [name, text] : labels) {
      if (!text.empty()) metric.label.push_back({name, std::string(text)});
    }
    metric.counter.value = metric.gauge.value = *value;
  };
}

// A family without series is left out.
std::string RenderFamily(const char* name, const char* help, SeriesList series) {
  if (series.empty()) return "";
  const auto type = absl::EndsWith(name, "_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
  std::vector<prometheus::MetricFamily> families;
  families.push_back({name, help, type, std::move(series)});
  return prometheus::TextSerializer().Serialize(families);
}

std::string RenderContainers(const Family<Snapshot::Container>& family, const std::string& node,
                             const SelectedContainers& containers) {
  SeriesList series;
  series.reserve(containers.size());
  for (const Snapshot::Container* container : containers)
    family.collect(*container, EmitInto(series, node, &container->report->identity));
  return RenderFamily(family.name, family.help, std::move(series));
}

std::string RenderNodeFamilies(const Snapshot& snapshot, uint64_t dropped) {
  std::string text;
  SeriesList series;
  const Emit emit = EmitInto(series, snapshot.node.name, nullptr);
  for (const auto& family : NodeFamilies()) {
    family.collect(snapshot, emit);
    text += RenderFamily(family.name, family.help, std::exchange(series, {}));
  }
  emit({}, dropped);
  return text +
         RenderFamily("cpulens_series_dropped_total", "Series that --max-series has kept out of scrapes.", series);
}

struct Digest {
  size_t series = 0;
  std::vector<size_t> hashes = std::vector<size_t>(ContainerFamilies().size());  // Of each family's series.
};

Digest DigestOf(std::span<const Snapshot::Container* const> containers) {
  Digest digest;
  size_t identity = 0;
  size_t* hash = nullptr;
  const Emit add = [&](Labels labels, std::optional<double> value) {
    if (!value) return;
    ++digest.series;
    *hash = absl::HashOf(*hash, identity, *value);
    for (const auto& [name, text] : labels) *hash = absl::HashOf(*hash, text);
  };
  for (const Snapshot::Container* container : containers) {
    const Identity& name = container->report->identity;
    identity = absl::HashOf(name.pod_namespace, name.pod, name.container);
    hash = digest.hashes.data();
    for (const auto& family : ContainerFamilies()) {
      family.collect(*container, add);
      ++hash;
    }
  }
  return digest;
}

int Urgency(const ContainerReport& container) {
  if (HasWarning(container.findings)) return 2;
  return container.findings.empty() ? 0 : 1;
}

}  // namespace

ScrapeRenderer::Selected ScrapeRenderer::Select(const Snapshot& snapshot) {
  SelectedContainers selected;
  for (const Snapshot::Container& container : snapshot.containers) {
    if (selection_.Admits(*container.report)) selected.push_back(&container);
  }
  if (Digest all = DigestOf(selected); selection_.max_series == 0 || all.series <= selection_.max_series)
    return {std::move(selected), std::move(all.hashes)};

  // A container is exported whole or not at all, and those with warnings come first.
  absl::c_stable_sort(selected, [](const auto* a, const auto* b) { return Urgency(*a->report) > Urgency(*b->report); });
  SelectedContainers kept;
  size_t room = selection_.max_series;
  for (const Snapshot::Container* container : selected) {
    const size_t series = DigestOf({&container, 1}).series;
    if (series > room) {
      dropped_ += series;
      room = 0;
      continue;
    }
    room -= series;
    kept.push_back(container);
  }
  absl::c_sort(kept);
  return {kept, DigestOf(kept).hashes};
}

std::string ScrapeRenderer::Render(const Snapshot& snapshot) {
  const SelectedContainers containers = Select(snapshot).containers;
  std::string text;
  for (const auto& family : ContainerFamilies()) text += RenderContainers(family, snapshot.node.name, containers);
  text += RenderNodeFamilies(snapshot, dropped_);
  return text;
}

std::string ScrapeRenderer::RenderGzipped(const Snapshot& snapshot) {
  const auto [containers, hashes] = Select(snapshot);
  if (std::exchange(node_, snapshot.node.name) != node_) hashes_.clear();
  const std::vector<size_t> before = std::exchange(hashes_, {});
  parts_.resize(hashes.size() + 1);
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (before.empty() || before[i] != hashes[i])
      parts_[i] = CompressPart(RenderContainers(ContainerFamilies()[i], node_, containers));
  }
  parts_.back() = CompressPart(RenderNodeFamilies(snapshot, dropped_));
  hashes_ = hashes;
  return JoinGzip(parts_);
}

}  // namespace cpulens
