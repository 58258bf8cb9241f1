#include "exporter/scrape.h"

#include <absl/strings/match.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "exporter/series.h"
#include "host/allocator.h"

namespace cpulens {
namespace {

// An output stream's buffer that appends to a string; std::ostringstream would copy the whole scrape once more.
class StringSink : public std::streambuf {
 public:
  explicit StringSink(std::string& text) : text_(text) { setp(buffer_.begin(), buffer_.end()); }

 protected:
  int sync() override {
    text_.append(pbase(), pptr());
    setp(buffer_.begin(), buffer_.end());
    return 0;
  }
  int_type overflow(int_type c) override {
    sync();
    if (c != traits_type::eof()) text_ += traits_type::to_char_type(c);
    return 0;
  }

 private:
  std::string& text_;
  std::array<char, 4096> buffer_{};
};

// Collects one family at a time. The series of one family are written over by the next, which spares allocations.
class FamilyWriter {
 public:
  FamilyWriter(const std::string& node, std::string& text) : node_(node), sink_(text), stream_(&sink_), families_(1) {}

  void Add(const Identity* container, Labels labels, std::optional<double> value) {
    if (!value) return;
    auto& metrics = families_[0].metric;
    prometheus::ClientMetric& metric = used_ < metrics.size() ? metrics[used_] : metrics.emplace_back();
    ++used_;
    size_t count = 0;
    const auto set = [&](const char* name, string_view text) {
      auto& label = count < metric.label.size() ? metric.label[count] : metric.label.emplace_back();
      ++count;
      label.name = name;
      label.value.assign(text.data(), text.size());
    };
    if (!node_.empty()) set("node", node_);
    if (container != nullptr) {
      // Even if empty: with honor_labels, a label that is left out gets the value of the agent's own pod.
      set("namespace", container->pod_namespace);
      set("pod", container->pod);
      set("container", container->container);
    }
    for (const auto& [name, text] : labels) {
      if (!text.empty()) set(name, text);
    }
    metric.label.resize(count);
    metric.counter.value = metric.gauge.value = *value;
  }

  void Write(const char* name, const char* help) {
    if (used_ == 0) return;
    prometheus::MetricFamily& family = families_[0];
    family.name = name;
    family.help = help;
    family.type = absl::EndsWith(name, "_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    family.metric.resize(std::exchange(used_, 0));
    prometheus::TextSerializer().Serialize(stream_, families_);
    stream_.flush();
  }

 private:
  const std::string& node_;
  StringSink sink_;
  std::ostream stream_;
  std::vector<prometheus::MetricFamily> families_;
  size_t used_ = 0;
};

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

std::string Deflate(string_view text) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = text.size();
  std::string packed;
  std::array<Bytef, 8192> chunk{};
  for (int result = Z_OK; result == Z_OK;) {
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    result = deflate(&stream, Z_FINISH);
    packed.append(reinterpret_cast<const char*>(chunk.data()), chunk.size() - stream.avail_out);
  }
  deflateEnd(&stream);
  return packed;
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

std::string ScrapeRenderer::RenderHere(const Snapshot& snapshot) {
  std::string text;
  text.reserve(last_size_ + last_size_ / 16);
  FamilyWriter writer(snapshot.node.name, text);
  const Identity* identity = nullptr;
  const Emit emit = [&](Labels labels, std::optional<double> value) { writer.Add(identity, labels, value); };

  const auto selected = Select(snapshot);
  for (const auto& family : ContainerFamilies()) {
    for (const Snapshot::Container* container : selected) {
      identity = &container->report->identity;
      family.collect(*container, emit);
    }
    writer.Write(family.name, family.help);
  }
  identity = nullptr;
  for (const auto& family : NodeFamilies()) {
    family.collect(snapshot, emit);
    writer.Write(family.name, family.help);
  }
  emit({}, dropped_);
  writer.Write("cpulens_series_dropped_total", "Series that --max-series has kept out of scrapes.");
  last_size_ = text.size();
  return text;
}

std::string ScrapeRenderer::Render(const Snapshot& snapshot) {
  return OnPassingThread([&] { return RenderHere(snapshot); });
}

std::string Gzip(string_view text) {
  return OnPassingThread([text] { return Deflate(text); });
}

}  // namespace cpulens
