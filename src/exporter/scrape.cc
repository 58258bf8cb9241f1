#include "exporter/scrape.h"

#include <absl/algorithm/container.h>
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

std::string RenderGroup(const FamilyGroup& group, const std::string& node, const SelectedContainers& containers) {
  std::string text;
  for (const auto& family : group.families) {
    SeriesList series;
    series.reserve(containers.size());
    for (const Snapshot::Container* container : containers)
      family.collect(*container, EmitInto(series, node, &container->report->identity));
    text += RenderFamily(family.name, family.help, std::move(series));
  }
  return text;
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

size_t CountSeries(const Snapshot::Container& container) {
  size_t series = 0;
  const Emit count = [&](Labels, std::optional<double> value) { series += value ? 1 : 0; };
  for (const FamilyGroup& group : ContainerFamilyGroups()) {
    for (const auto& family : group.families) family.collect(container, count);
  }
  return series;
}

int Urgency(const ContainerReport& container) {
  if (HasWarning(container.findings)) return 2;
  return container.findings.empty() ? 0 : 1;
}

}  // namespace

SelectedContainers ScrapeRenderer::Select(const Snapshot& snapshot) {
  SelectedContainers selected;
  for (const Snapshot::Container& container : snapshot.containers) {
    if (selection_.Admits(*container.report)) selected.push_back(&container);
  }
  if (selection_.max_series == 0) return selected;

  // A container is exported whole or not at all, and those with warnings come first.
  absl::c_stable_sort(selected, [](const auto* a, const auto* b) { return Urgency(*a->report) > Urgency(*b->report); });
  SelectedContainers kept;
  size_t room = selection_.max_series;
  for (const Snapshot::Container* container : selected) {
    const size_t series = CountSeries(*container);
    if (series > room) {
      dropped_ += series;
      room = 0;
      continue;
    }
    room -= series;
    kept.push_back(container);
  }
  absl::c_sort(kept);
  return kept;
}

std::string ScrapeRenderer::Render(const Snapshot& snapshot) {
  const SelectedContainers containers = Select(snapshot);
  std::string text;
  for (const FamilyGroup& group : ContainerFamilyGroups()) text += RenderGroup(group, snapshot.node.name, containers);
  text += RenderNodeFamilies(snapshot, dropped_);
  return text;
}

std::string ScrapeRenderer::RenderGzipped(const Snapshot& snapshot) {
  const SelectedContainers containers = Select(snapshot);
  Compressed next{.node = snapshot.node.name};
  for (const Snapshot::Container* container : containers) next.reports.push_back(container->report);
  const bool same_reports = !last_.parts.empty() && next.node == last_.node && next.reports == last_.reports;
  for (const FamilyGroup& group : ContainerFamilyGroups()) {
    const bool unchanged = same_reports && !group.reads_counters;
    next.parts.push_back(unchanged ? last_.parts[next.parts.size()]
                                   : CompressPart(RenderGroup(group, next.node, containers)));
  }
  next.parts.push_back(CompressPart(RenderNodeFamilies(snapshot, dropped_)));
  last_ = std::move(next);
  return JoinGzip(last_.parts);
}

}  // namespace cpulens
