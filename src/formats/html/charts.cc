#include "formats/html/charts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/text/load_text.h"
#include "formats/text/window_text.h"

namespace cpulens {
namespace {

// In the units of the drawing, which is shown at about that many pixels.
constexpr int kWidth = 640;
constexpr int kLeft = 44;
constexpr int kPlotWidth = kWidth - kLeft - 20;
constexpr int kPlotHeight = 56;
constexpr int kPanelHeight = kPlotHeight + 30;

struct Figure {
  const char* name;  // Its class in page.css too.
  std::optional<double> ChartPoint::*value;
  bool filled = false;
  bool is_share = false;

  std::string Format(double number) const {
    return is_share ? Percent(number) : absl::StrFormat("%.4g", std::round(100 * number) / 100);
  }
};
constexpr Figure kCount{"count", &ChartPoint::count};
constexpr Figure kLimit{"limit", &ChartPoint::limit_cpus};
constexpr Figure kUsage{"usage", &ChartPoint::usage_cpus, true};
constexpr Figure kStalls{"stalls", &ChartPoint::stalled_ratio, true, true};

class Plot {
 public:
  explicit Plot(const Chart& chart) : chart_(chart), whole_{chart.front().interval.from, chart.back().interval.to} {}

  const Interval& whole() const { return whole_; }

  // The figures share one scale, whose top is written as the first writes its values.
  std::string Panel(int index, const std::vector<Figure>& figures, const char* unit) const {
    constexpr double kLeastTop = 0.05;
    double top = kLeastTop;
    std::string legend;
    for (const Figure& figure : figures) {
      const auto most = std::ranges::max(chart_, {}, figure.value).*figure.value;
      top = std::max(top, most.value_or(0));
      absl::StrAppend(&legend, "<tspan class=", figure.name, ">■</tspan> ", figure.name, most ? "" : " (none known)",
                      "&#8195;");
    }
    const int base = (index + 1) * kPanelHeight - 8;
    std::string svg =
        absl::StrFormat(R"(<text x=%d y=%d>%s%s</text><path class=grid d="M%d %dh%dm0 -%dh-%d" />)"
                        "<text class=value x=%d y=%d>%s</text><text class=value x=%d y=%d>0</text>",
                        kLeft, base - kPlotHeight - 7, legend, unit, kLeft, base, kPlotWidth, kPlotHeight, kPlotWidth,
                        kLeft - 6, base - kPlotHeight + 4, figures[0].Format(top), kLeft - 6, base + 2);
    for (const Figure& figure : figures) {
      absl::StrAppend(&svg, "<path class=\"", figure.name, figure.filled ? " area" : " line", "\" d=\"",
                      Steps(figure, base, top), "\" />");
    }
    return svg;
  }

  std::string TimeAxis(int y) const {
    constexpr std::array kTickSeconds = {1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 14400};
    constexpr int kMaxTicks = 7;
    const auto* fits = std::ranges::find_if(
        kTickSeconds, [&](int tick) { return whole_.length() <= absl::Seconds(kMaxTicks * tick); });
    const absl::Duration tick = fits != kTickSeconds.end() ? absl::Seconds(*fits) : whole_.length() / kMaxTicks;
    std::string svg;
    for (absl::Time time = absl::UnixEpoch() + absl::Ceil(whole_.from - absl::UnixEpoch(), tick); time <= whole_.to;
         time += tick) {
      absl::StrAppend(&svg, "<text class=time x=", X(time), " y=", y, ">",
                      absl::FormatTime(tick < absl::Minutes(1) ? "%H:%M:%S" : "%H:%M", time, absl::UTCTimeZone()),
                      "</text>");
    }
    return svg;
  }

  std::string Marker(absl::Time time, int height) const {
    if (time < whole_.from || time > whole_.to) return "";
    return absl::StrFormat(R"(<path class=rollout d="M%d 20V%d" />)", X(time), height);
  }

 private:
  int X(absl::Time time) const {
    return kLeft + static_cast<int>(std::lround(kPlotWidth * absl::FDivDuration(time - whole_.from, whole_.length())));
  }

  // One piece for each stretch of time in which the figure is known. Even the shortest can be seen.
  std::string Steps(const Figure& figure, int base, double top) const {
    std::string path;
    for (auto point = chart_.begin(); point != chart_.end();) {
      if (!(*point.*figure.value)) {
        ++point;
        continue;
      }
      const auto y_of = [&](const ChartPoint& one) {
        return base - static_cast<int>(std::lround(kPlotHeight * (one.*figure.value).value_or(0) / top));
      };
      const int left = X(point->interval.from);
      int y = y_of(*point);
      absl::StrAppend(&path, "M", left, " ", figure.filled ? absl::StrCat(base, "V") : "", y);
      int right = left;
      for (; point != chart_.end() && *point.*figure.value && X(point->interval.from) <= right; ++point) {
        if (std::exchange(y, y_of(*point)) != y) absl::StrAppend(&path, "H", right, "V", y);
        right = X(point->interval.to);
      }
      absl::StrAppend(&path, "H", std::max(right, left + 2), figure.filled ? absl::StrCat("V", base, "Z") : "");
    }
    return path;
  }

  const Chart& chart_;
  const Interval whole_;
};

Html BarRow(const Figure& figure, std::optional<double> value, double top, const char* when) {
  const std::string bar = absl::StrFormat(R"(<span class="bar %s %s"><i style="width:%.1f%%"></i></span>)", figure.name,
                                          when, 100 * std::min(1.0, value.value_or(0) / top));
  return Html::Text(absl::StrCat(figure.name, " ", when)).In("span") + Html::Trusted(bar) +
         Html::Text(value ? figure.Format(*value) : "-").In("span");
}

}  // namespace

Html DrawChart(const Chart& chart, const WindowSummary& window) {
  constexpr int kPanelsHeight = 3 * kPanelHeight;
  const Plot plot(chart);
  std::string svg =
      absl::StrCat(plot.Panel(0, {kCount, kLimit}, "in CPUs"), plot.Panel(1, {kUsage, kLimit}, "in CPUs for each pod"),
                   plot.Panel(2, {kStalls}, "as a share of the time"), plot.TimeAxis(kPanelsHeight + 8));
  for (const CountChange& change : window.count_changes) svg += plot.Marker(change.time, kPanelsHeight - 8);
  const std::string tag =
      absl::StrFormat(R"(svg viewBox="0 0 %d %d" role=img aria-label="Count, limit, usage and stalls over time")",
                      kWidth, kPanelsHeight + 12);
  const std::string caption = absl::StrCat(Describe(plot.whole()), ". Times are in UTC.",
                                           window.count_changes.empty() ? "" : " An upright line marks a rollout.");
  return (Html::Trusted(std::move(svg)).In(tag) + Html::Text(caption).In("figcaption")).In("figure");
}

Html DrawBars(const ChartPoint& now, const std::optional<ChartPoint>& before) {
  double most_cpus = 0.01;
  for (const Figure& figure : {kCount, kLimit, kUsage}) {
    most_cpus = std::max(
        {most_cpus, (now.*figure.value).value_or(0), (before.value_or(ChartPoint()).*figure.value).value_or(0)});
  }
  Html bars;
  for (const Figure& figure : {kCount, kLimit, kUsage, kStalls}) {
    const double top = figure.is_share ? 1 : most_cpus;
    if (before) bars += BarRow(figure, *before.*figure.value, top, "before");
    bars += BarRow(figure, now.*figure.value, top, before ? "after" : "");
  }
  return (bars.In("div class=bars") +
          Html::Text("In CPUs for each pod. Stalls are a share of the time.").In("figcaption"))
      .In("figure");
}

}  // namespace cpulens
