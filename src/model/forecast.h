// A fine sample of a container's usage, and the throttling that it lets one expect at other limits.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cpulens {

inline constexpr double kSampleStepSeconds = 0.01;  // At a few milliseconds, the kernel's tick distorts the usage.

// What the counters have grown by between two readings.
struct UsageStep {
  double seconds = 0;
  double usage_seconds = 0;
  double throttled_seconds = 0;
  bool ends_stall = false;  // A throttled period has ended.
};

struct UsageTrace {
  std::vector<UsageStep> steps;
  std::string fault;  // Why it cannot be used, as a sentence; or empty.
};

struct Forecast {
  struct Point {
    double limit_cpus = 0;
    double throttled_ratio = 0;  // Of all periods.
  };

  double seconds = 0;   // Of the sample.
  std::string why_not;  // Sentences. Empty if the forecast holds, and only then is the rest set.
  std::optional<double> present_limit_cpus;
  double throttled_ratio = 0;  // At that, as measured.
  double suggested_limit_cpus = 0;
  std::vector<Point> points;  // By limit.

  // With a what-if that sets a limit, one of these.
  std::optional<Point> changed;
  std::string why_not_changed;

  bool holds() const { return why_not.empty(); }
};

}  // namespace cpulens
