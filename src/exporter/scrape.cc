#include "exporter/scrape.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "exporter/family_writer.h"

namespace cpulens {
namespace {

size_t CountSeries(const Snapshot::Container& container) {
  size_t series = 0;
  const Emit count = [&](Labels, std::optional<double> value) { series += value ? 1 : 0; };
  for (const auto& family : ContainerFamilies()) family.collect(container, count);
  return series;
}

int Urgency(const ContainerReport& container) {
  if (HasWarning(container.findings)) return 2;
  return container.findings.empty() ? 0 : 1;
}

}  // namespace

std::vector<const Snapshot::Container*> ScrapeRenderer::Select(const Snapshot& snapshot) {
  std::vector<const Snapshot::Container*> selected;
  size_t upper_bound = 0;
  for (const Snapshot::Container& container : snapshot.containers) {
    const ContainerReport& report = *container.report;
    if (!selection_.Admits(report)) continue;
    selected.push_back(&container);
    upper_bound +=
        ContainerFamilies().size() * std::max<size_t>(1, report.runtimes.size()) + 2 * report.findings.size();
  }
  if (selection_.max_series == 0 || upper_bound <= selection_.max_series) return selected;

  // A container is exported whole or not at all, and those with warnings come first.
  std::stable_sort(selected.begin(), selected.end(),
                   [](const auto* a, const auto* b) { return Urgency(*a->report) > Urgency(*b->report); });
  std::vector<const Snapshot::Container*> kept;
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
  std::sort(kept.begin(), kept.end());
  return kept;
}

std::vector<ScrapeRenderer::Entry> ScrapeRenderer::Prepare(const Snapshot& snapshot) {
  bool same = std::exchange(node_, snapshot.node.name) == node_;
  auto earlier = std::exchange(lines_, {});
  if (!same) earlier.clear();
  std::vector<Entry> entries;
  for (const Snapshot::Container* container : Select(snapshot)) {
    lines_.insert(earlier.extract(container->report.get()));
    const auto [lines, is_new] = lines_.try_emplace(container->report.get(), node_, *container);
    entries.emplace_back(container, &lines->second);
    same = same && !is_new;
  }
  if (!same || !earlier.empty()) parts_.clear();
  return entries;
}

std::string ScrapeRenderer::RenderFamily(size_t index, const std::vector<Entry>& entries) {
  std::string text = FamilyWriter::Preamble(ContainerFamilies()[index].name, ContainerFamilies()[index].help);
  const size_t bare = text.size();
  for (const auto& [container, lines] : entries) lines->Append(index, *container, text);
  if (text.size() == bare) text.clear();
  return text;
}

std::string ScrapeRenderer::RenderNode(const Snapshot& snapshot) const {
  std::string text;
  FamilyWriter writer(node_, nullptr);
  const auto write = [&](const char* name, const char* help) {
    const std::string lines = writer.TakeLines(name);
    if (!lines.empty()) absl::StrAppend(&text, FamilyWriter::Preamble(name, help), lines);
  };
  for (const auto& family : NodeFamilies()) {
    family.collect(snapshot, writer.emit());
    write(family.name, family.help);
  }
  writer.emit()({}, dropped_);
  write("cpulens_series_dropped_total", "Series that --max-series has kept out of scrapes.");
  return text;
}

std::string ScrapeRenderer::Render(const Snapshot& snapshot) {
  const std::vector<Entry> entries = Prepare(snapshot);
  std::string text;
  for (size_t index = 0; index < ContainerFamilies().size(); ++index) text += RenderFamily(index, entries);
  text += RenderNode(snapshot);
  return text;
}

std::string ScrapeRenderer::RenderGzipped(const Snapshot& snapshot) {
  const std::vector<Entry> entries = Prepare(snapshot);
  const std::vector<GzipPart> earlier = std::exchange(parts_, {});
  const auto families = ContainerFamilies();
  GzipPacker packer;
  std::vector<GzipPart> parts;
  for (size_t begin = 0, end = 0; begin < families.size(); begin = end) {
    while (end < families.size() && families[end].of_counters == families[begin].of_counters) ++end;
    if (!earlier.empty() && !families[begin].of_counters) {
      parts.push_back(earlier[parts.size()]);
      continue;
    }
    for (size_t index = begin; index < end; ++index) packer.Add(RenderFamily(index, entries));
    parts.push_back(packer.EndPart());
  }
  packer.Add(RenderNode(snapshot));
  parts.push_back(packer.EndPart());
  parts_ = std::move(parts);
  return JoinGzip(parts_);
}

}  // namespace cpulens
