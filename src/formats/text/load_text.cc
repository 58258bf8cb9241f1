#include "formats/text/load_text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace cpulens {
namespace {

std::string Percent(double ratio) {
  return ratio > 0 && ratio < 0.005 ? "<1%" : absl::StrFormat("%.0f%%", 100 * ratio);
}

std::string Lasting(double seconds) {
  const absl::Duration unit = seconds < 1      ? absl::Milliseconds(1)
                              : seconds < 3600 ? absl::Seconds(1)
                                               : absl::Minutes(1);
  return absl::FormatDuration(absl::Trunc(absl::Seconds(seconds) + unit / 2, unit));
}

std::string ThrottledPeriods(const Load& load) { return Percent(load.throttled_ratio.value_or(0)); }
std::string ThrottledTime(const Load& load) { return Lasting(load.throttled_seconds.value_or(0)); }

}  // namespace

std::string DescribeLoad(const Load& load) {
  std::vector<std::string> parts;
  if (load.usage_cpus) parts.push_back(absl::StrFormat("%.2f CPUs used", *load.usage_cpus));
  // From inside a container, the time is all that shows of a parent's quota.
  if (load.throttled_periods > 0 || (load.by_parent && load.throttled_seconds >= 0.001)) {
    parts.push_back(
        absl::StrCat("throttled", load.by_parent ? " by a parent's quota" : "",
                     load.throttled_periods > 0 ? absl::StrCat(" in ", ThrottledPeriods(load), " of periods,") : "",
                     " for ", ThrottledTime(load), " over all CPUs"));
  } else if (load.throttled_ratio) {
    parts.emplace_back("not throttled");
  }
  if (load.pressure_ratio) parts.push_back("pressure " + Percent(*load.pressure_ratio));
  return absl::StrJoin(parts, "; ");
}

std::string DescribeWindow(const Load& load) {
  if (!load.since_start) return "over the last " + Lasting(load.window_seconds.value_or(0));
  return absl::StrCat("since the start",
                      load.window_seconds ? absl::StrCat(", ", Lasting(*load.window_seconds), " ago") : "");
}

std::vector<std::string> LoadCells(const std::optional<Load>& load) {
  if (!load) return {"?", "?", "?"};
  std::string throttled = load->throttled_ratio ? "-" : "?";
  if (load->throttled_periods > 0) throttled = ThrottledPeriods(*load);
  return {load->usage_cpus ? absl::StrFormat("%.2f", *load->usage_cpus) : "?", throttled,
          load->pressure_ratio ? Percent(*load->pressure_ratio) : "?"};
}

std::string HarmCell(const Harm& harm) { return harm.cpus() < 0.005 ? "-" : absl::StrFormat("%.2f", harm.cpus()); }

std::string DescribeWindows(const std::vector<Result::Container>& containers) {
  const Load* longest = nullptr;
  bool some_since_start = false;
  for (const Result::Container& container : containers) {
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
