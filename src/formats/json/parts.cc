#include "formats/json/parts.h"

#include <cmath>

#include "formats/edit_data.h"
#include "formats/fix_text.h"
#include "model/phrases.h"

namespace cpulens {

Json Amount(std::optional<double> value) {
  if (!value) return nullptr;
  return *value == std::floor(*value) && std::abs(*value) < 1e15 ? Json(static_cast<int64_t>(*value)) : Json(*value);
}
Json RoundedAmount(std::optional<double> value) { return value ? Amount(std::round(*value * 1e6) / 1e6) : nullptr; }
Json MilliAmount(std::optional<Millicpus> cpus) { return cpus ? Amount(ToCpus(*cpus)) : nullptr; }
Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json FindingJson(const Finding& finding, const std::string& confirm) {
  return {{"kind", finding.name()},
          {"severity", Name(finding.severity)},
          {"runtime", TextOrNull(finding.runtime)},
          {"why", finding.why},
          {"fix", FixText(finding.fix)},
          {"edits", EditsJson(finding.fix)},
          {"confirm", TextOrNull(confirm)},
          {"ignored", finding.ignored}};
}

Json FindingsJson(const std::vector<Finding>& findings, const Identity* container, const Workload& workload) {
  return ListJson(findings,
                  [&](const Finding& one) { return FindingJson(one, ConfirmCommand(one, container, workload)); });
}

void AddSpread(const Spread& spread, const char* name, const char* range_name, Json& object) {
  object[name] = Amount(spread.agreed());
  object[range_name] = spread.some_have ? Json::array({Amount(spread.least), Amount(spread.most)}) : Json();
}

Json LoadJson(const std::optional<Load>& load) {
  if (!load) return nullptr;
  return {{"window_seconds", RoundedAmount(load->window_seconds)},
          {"since_start", load->since_start},
          {"usage_cpus", RoundedAmount(load->usage_cpus)},
          {"throttled_ratio", RoundedAmount(load->throttled_ratio)},
          {"throttled_seconds", RoundedAmount(load->throttled_seconds)},
          {"pressure_ratio", RoundedAmount(load->pressure_ratio)},
          {"state", load->state ? Json(Name(*load->state)) : Json()},
          {"stalled_ratio", RoundedAmount(load->stalled_ratio)}};
}

Json TimeJson(std::optional<absl::Time> time) { return time ? Json(FormatUtc(*time)) : Json(); }

void AddWindow(const WindowSummary& window, Json& object) {
  object["worst"] = nullptr;
  if (const auto& worst = window.worst) {
    object["worst"] = {{"from", TimeJson(worst->interval.from)},
                       {"to", TimeJson(worst->interval.to)},
                       {"pod", TextOrNull(worst->pod)},
                       {"load", LoadJson(worst->load)}};
  }
  object["count_changes"] = ListJson(window.count_changes, [](const CountChange& change) {
    Json one = {{"time", TimeJson(change.time)}, {"runtime", change.runtime}};
    AddSpread(change.before, "cpus_before", "cpus_before_range", one);
    AddSpread(change.after, "cpus", "cpus_range", one);
    return one;
  });
}

Json CoverageJson(const Result::Node& node) {
  const Coverage coverage = node.coverage.value_or(Coverage());
  const auto interval_json = [](const Interval& gap) -> Json {
    return {{"from", TimeJson(gap.from)}, {"to", TimeJson(gap.to)}};
  };
  return {{"from", coverage.watched.empty() ? Json() : TimeJson(coverage.watched.front().from)},
          {"gaps", ListJson(coverage.GapsUntil(node.time), interval_json)},
          {"dropped_until", TimeJson(coverage.dropped_until)}};
}

Json NodeJson(const NodeReport& node) {
  return {{"name", TextOrNull(node.name)},
          {"cgroup", Name(node.cgroup)},
          {"online_cpus", node.online_cpus},
          {"capacity_cpus", MilliAmount(node.capacity)},
          {"reserved_cpus", MilliAmount(node.reserved)},
          {"allocatable_cpus", MilliAmount(node.allocatable)},
          {"requested_cpus", MilliAmount(node.requested)},
          {"limited_cpus", MilliAmount(node.limited)},
          {"exclusive_cpus", Amount(node.exclusive_cpus)},
          {"shared_cpus", Amount(node.shared_cpus)},
          {"slots", Amount(node.slots)},
          {"free_slots", Amount(node.free_slots)},
          {"findings", FindingsJson(node.findings, nullptr)}};
}

}  // namespace cpulens
