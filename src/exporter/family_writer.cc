#include "exporter/family_writer.h"

#include <absl/strings/match.h>
#include <prometheus/text_serializer.h>

namespace cpulens {
namespace {

std::string Serialize(const char* name, const char* help, std::vector<prometheus::ClientMetric> series) {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families;
  families.push_back(
      {name, help, absl::EndsWith(name, "_total") ? MetricType::Counter : MetricType::Gauge, std::move(series)});
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace

void FamilyWriter::Add(Labels labels, std::optional<double> value) {
  if (!value) return;
  prometheus::ClientMetric& metric = series_.emplace_back();
  if (!node_.empty()) metric.label.push_back({"node", node_});
  if (container_ != nullptr) {
    // Even if empty: with honor_labels, a label that is left out gets the value of the agent's own pod.
    metric.label.push_back({"namespace", container_->pod_namespace});
    metric.label.push_back({"pod", container_->pod});
    metric.label.push_back({"container", container_->container});
  }
  for (const auto& [name, text] : labels) {
    if (!text.empty()) metric.label.push_back({name, std::string(text)});
  }
  metric.counter.value = metric.gauge.value = *value;
}

std::string FamilyWriter::TakeLines(const char* name) {
  if (series_.empty()) return "";
  const std::string text = Serialize(name, "", std::exchange(series_, {}));
  return text.substr(text.find('\n') + 1);  // Without help, the type is the only comment.
}

std::string FamilyWriter::Preamble(const char* name, const char* help) { return Serialize(name, help, {}); }

}  // namespace cpulens
