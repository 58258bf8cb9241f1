#include "formats/text/window_text.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr size_t kSparkColumns = 48;
using SparkColumns = std::array<std::optional<double>, kSparkColumns>;

// Each has the largest value of its time, so that a short peak shows.
SparkColumns ColumnsOf(const LoadHistory& history, LoadStep::Rate rate) {
  const Interval whole = history.interval();
  const auto place = [&](absl::Time time) {
    return kSparkColumns * absl::FDivDuration(time - whole.from, whole.length());
  };
  SparkColumns columns;
  for (const LoadStep& step : history.steps()) {
    const auto end = std::min(kSparkColumns, static_cast<size_t>(std::ceil(place(step.interval().to))));
    for (auto i = static_cast<size_t>(place(step.interval().from)); i < end; ++i)
      columns.at(i) = std::max(columns.at(i), step.Get(rate));
  }
  return columns;
}

// A dot is a time of which nothing is known.
std::string Sparkline(const SparkColumns& columns, double top) {
  constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const std::optional<double>& value : columns)
    line += value ? kBars.at(std::lround(*value / top * (kBars.size() - 1))) : "·";
  return line;
}

const char* LabelOf(const WorstStep& worst) { return worst.load.stalled_ratio > 0 ? "worst" : "busiest"; }

}  // namespace

std::string Describe(const Interval& interval) {
  return absl::StrCat(Lasting(absl::ToDoubleSeconds(interval.length())), " from ", FormatMinute(interval.from));
}

std::string Describe(const WorstStep& worst) {
  std::vector<std::string> parts;
  if (worst.load.stalled_ratio > 0) parts.push_back(DescribeState(worst.load));
  if (worst.load.usage_cpus) parts.push_back(absl::StrFormat("%.2f CPUs used", *worst.load.usage_cpus));
  return absl::StrCat(Describe(worst.interval), parts.empty() ? "" : ": ", absl::StrJoin(parts, "; "));
}

std::string Describe(const CountChange& change) {
  return absl::StrCat("at ", FormatMinute(change.time), " the count of ", change.runtime, " went from ",
                      SpreadCell(change.before, "?"), " to ", SpreadCell(change.after, "?"));
}

std::string SinceFlag(const Result& result) {
  return result.since ? " --since " + absl::FormatDuration(*result.since) : "";
}

std::string WindowBlock(const WindowSummary& window, const Terminal& terminal) {
  std::string out = window.worst ? Link(terminal, LabelOf(*window.worst), Describe(*window.worst)) : "";
  for (const CountChange& change : window.count_changes) out += Link(terminal, "rollout", Describe(change));
  return out;
}

std::vector<std::string> WindowNotes(const WindowSummary& window, bool has_finding, bool names_pod) {
  constexpr size_t kLatestChanges = 3;
  std::vector<std::string> notes;
  if (const auto& worst = window.worst; worst && (has_finding || worst->load.state > LoadState::kQuiet)) {
    notes.push_back(absl::StrCat(LabelOf(*worst), ": ", Describe(*worst),
                                 names_pod && !worst->pod.empty() ? "; pod " + worst->pod : ""));
  }
  const std::vector<CountChange>& changes = window.count_changes;
  const size_t earlier = changes.size() - std::min(changes.size(), kLatestChanges);
  for (size_t i = earlier; i < changes.size(); ++i) notes.push_back("rollout: " + Describe(changes[i]));
  if (earlier > 0) notes.push_back(MoreInJson(earlier));
  return notes;
}

std::string Sparklines(const LoadHistory& history, const Terminal& terminal) {
  constexpr double kLeastTop = 0.05;  // So that noise stays flat.
  if (history.empty()) return "";
  const SparkColumns usage = ColumnsOf(history, LoadStep::kUsage);
  const SparkColumns stalls = ColumnsOf(history, LoadStep::kStalled);
  const double most_used = std::ranges::max(usage).value_or(0);
  const double most_stalled = std::ranges::max(stalls).value_or(0);
  std::string out = Link(terminal, "usage", Sparkline(usage, std::max(most_used, kLeastTop)),
                         absl::StrFormat("up to %.2f CPUs; %s", most_used, Describe(history.interval())));
  if (most_stalled > 0)
    out += Link(terminal, "stalls", Sparkline(stalls, std::max(most_stalled, kLeastTop)),
                absl::StrCat("up to ", Percent(most_stalled), " of the time"));
  return out;
}

}  // namespace cpulens
