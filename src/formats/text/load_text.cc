#include "formats/text/load_text.h"

#include <cmath>

#include "formats/text/blocks.h"
#include "formats/text/window_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

const char* MeaningOf(LoadState state) {
  if (state == LoadState::kQuiet) return "throttled seldom or never";
  return state == LoadState::kBursts ? "throttled, but under its limit on average" : "it uses all of its limit";
}

std::string StateLink(const ContainerReport& container, const Load& load, const Terminal& terminal) {
  if (load.state) return Link(terminal, "state", DescribeState(load), MeaningOf(*load.state));
  if (!container.limits || container.limits->EffectiveQuota() || container.threads == 0) return "";
  return Link(
      terminal, "state",
      absl::StrCat("no limit; ", Counted(container.threads, "thread"), " on ", Cpus(container.limits->cpuset_cpus)),
      load.pressure_ratio ? "pressure is time spent waiting for one" : "its CPU pressure is not known");
}

}  // namespace

std::string Percent(double ratio) {
  return ratio > 0 && ratio < 0.005 ? "<1%" : absl::StrFormat("%.0f%%", 100 * ratio);
}

std::string DescribeState(const Load& load) {
  return absl::StrCat(load.state ? Name(*load.state) : "unknown", ", stalled for ",
                      Percent(load.stalled_ratio.value_or(0)), " of the time");
}

std::string DescribeLoad(const Load& load) {
  std::vector<std::string> parts;
  if (load.usage_cpus) parts.push_back(absl::StrFormat("%.2f CPUs used", *load.usage_cpus));
  // From inside a container, the time is all that shows of a parent's quota.
  if (load.throttled_periods > 0 || (load.by_parent && load.throttled_seconds >= 0.001)) {
    parts.push_back(absl::StrCat("throttled", load.by_parent ? " by a parent's quota" : "",
                                 load.throttled_periods > 0
                                     ? absl::StrCat(" in ", Percent(load.throttled_ratio.value_or(0)), " of periods,")
                                     : "",
                                 " for ", Lasting(load.throttled_seconds.value_or(0)), " over all CPUs"));
  } else if (load.throttled_ratio) {
    parts.emplace_back("not throttled");
  }
  if (load.pressure_ratio) parts.push_back("pressure " + Percent(*load.pressure_ratio));
  return absl::StrJoin(parts, "; ");
}

std::string DescribeWindow(const Load& load, bool ended) {
  if (ended) return "before its end";
  if (!load.since_start) return "over the last " + Lasting(load.window_seconds.value_or(0));
  return absl::StrCat("since the start",
                      load.window_seconds ? absl::StrCat(", ", Lasting(*load.window_seconds), " ago") : "");
}

std::string LoadBlock(const Result::Container& container, const Terminal& terminal) {
  const std::optional<Load>& load = container.load;
  const std::string figures = load ? DescribeLoad(*load) : "";
  if (!load || figures.empty()) return "";
  const std::string window = container.window.worst ? "over " + Describe(container.past.load_history.interval())
                                                    : DescribeWindow(*load, container.past.ended.has_value());
  return Link(terminal, "load", figures, window) + StateLink(*container.report, *load, terminal);
}

std::string ForecastBlock(const Forecast& forecast, const Terminal& terminal) {
  std::string out = absl::StrCat(
      "\n", terminal.Paint(Terminal::Style::kBold, "Forecast from a sample of " + Lasting(forecast.seconds)), "\n");
  if (!forecast.holds()) return out + Link(terminal, "none", forecast.why_not);
  for (const auto& [cpus, ratio] : forecast.points) {
    out += Link(terminal, &cpus == &forecast.points.front().limit_cpus ? "limit" : "",
                absl::StrFormat("%-6g throttled in %s of all periods", cpus, Percent(ratio)),
                cpus == forecast.present_limit_cpus ? "now, as measured" : "");
  }
  const std::string amount = FormatQuantity(std::llround(1000 * forecast.suggested_limit_cpus));
  const std::string advice = forecast.suggested_limit_cpus == forecast.present_limit_cpus
                                 ? "Its limit is enough."
                                 : absl::StrCat(amount, " is the smallest limit that ",
                                                forecast.present_limit_cpus ? "ends" : "avoids", " its throttling.");
  return out + Link(terminal, "enough", advice + " That holds for the load and the threads that it had in the sample.");
}

std::string ChangedThrottling(const ContainerReport& container, const Terminal& terminal) {
  const Forecast* forecast = container.forecast.get();
  if (forecast != nullptr && forecast->changed) {
    return Link(
        terminal, "throttled",
        absl::StrCat(Percent(forecast->throttled_ratio), " -> ", Percent(forecast->changed->throttled_ratio),
                     " of all periods"),
        forecast->changed->throttled_ratio > forecast->throttled_ratio ? "forecast; it can be more" : "forecast");
  }
  if (forecast != nullptr && !forecast->why_not_changed.empty())
    return Link(terminal, "throttled", "No forecast. " + forecast->why_not_changed);
  if (!container.what_if || !container.what_if->may_stay_throttled) return "";
  return Link(terminal, "throttled",
              absl::StrCat("It is now, and may stay so.",
                           forecast == nullptr ? " With --sample 10s, cpulens forecasts that for another limit." : ""));
}

LoadCells CellsOf(const std::optional<Load>& load, bool unlimited, int threads) {
  LoadCells cells;
  if (!load) return cells;
  if (load->usage_cpus) cells.used = absl::StrFormat("%.2f", *load->usage_cpus);
  if (load->throttled_ratio) cells.throttled = load->throttled_periods > 0 ? Percent(*load->throttled_ratio) : "-";
  if (load->stalled_ratio) cells.stalled = *load->stalled_ratio > 0 ? Percent(*load->stalled_ratio) : "-";
  if (load->state) {
    cells.state = Name(*load->state);
  } else if (unlimited) {
    cells.stalled = "-";
    std::vector<std::string> lines;
    if (threads > 0) lines.push_back(Counted(threads, "thread"));
    if (load->pressure_ratio) lines.push_back("PSI " + Percent(*load->pressure_ratio));
    cells.state = lines.empty() ? "-" : absl::StrJoin(lines, "\n");
  }
  return cells;
}

std::string SpreadCell(const Spread& spread, const char* lacking) {
  if (!spread.some_have) return spread.some_lack ? lacking : "?";
  return absl::StrCat(spread.least, spread.least == spread.most ? "" : absl::StrCat("-", spread.most),
                      spread.some_lack ? absl::StrCat("/", lacking) : "");
}

std::string HarmCell(const Harm& harm) { return harm.cpus < 0.005 ? "-" : absl::StrFormat("%.2f", harm.cpus); }

std::string DescribeWindows(const Result& result) {
  if (result.since) return DescribeCoverage(result);
  const Load* longest = nullptr;
  bool some_since_start = false;
  for (const Result::Container& container : result.containers) {
    if (!container.load) continue;
    some_since_start = some_since_start || container.load->since_start;
    if (!container.load->since_start &&
        (longest == nullptr || container.load->window_seconds > longest->window_seconds)) {
      longest = &*container.load;
    }
  }
  if (longest == nullptr) return "The load is since the start of each container: no agent's history is at hand.";
  return absl::StrCat("The load is ", DescribeWindow(*longest),
                      some_since_start ? ", or since the start of a newer container." : ".");
}

}  // namespace cpulens
