#include "model/phrases.h"

namespace cpulens {

std::string Counted(double number, string_view noun) { return absl::StrCat(number, " ", noun, number == 1 ? "" : "s"); }

std::string CountOrUnknown(std::optional<int64_t> count, const char* unknown) {
  return count ? absl::StrCat(*count) : unknown;
}

std::string Describe(const Pool& pool) {
  return absl::StrCat(pool.name, ", ", pool.size, " ", Name(pool.kind), pool.library.empty() ? "" : " of ",
                      pool.library);
}

std::string DescribeShare(const Limits& limits) {
  const char* file = limits.cgroup == CgroupVersion::kV1 ? "cpu.shares" : "cpu.weight";
  return limits.share ? absl::StrCat(file, " ", *limits.share) : absl::StrCat("no ", file);
}

std::string Describe(const CpuResources& resources) {
  return absl::StrCat(resources.request ? "request " + FormatQuantity(*resources.request) : "no request", ", ",
                      resources.limit ? "limit " + FormatQuantity(*resources.limit) : "no limit");
}

std::string Describe(const CpuRange& range) {
  return absl::StrCat(range.least == range.most ? "" : absl::StrCat(range.least, " to "), Cpus(range.most));
}

std::string Describe(const Missing& missing) {
  const std::string node = missing.node.empty() ? "" : "node " + missing.node;
  const std::string subject = absl::StrCat(missing.input, missing.input.empty() || node.empty() ? "" : ", ", node);
  return absl::StrCat(subject, subject.empty() ? "" : ": ", missing.reason);
}

std::string FormatUtc(absl::Time time) { return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone()); }

std::string FormatMinute(absl::Time time) { return absl::FormatTime("%Y-%m-%dT%H:%MZ", time, absl::UTCTimeZone()); }

std::string Lasting(double seconds) {
  const absl::Duration unit = seconds < 1      ? absl::Milliseconds(1)
                              : seconds < 3600 ? absl::Seconds(1)
                                               : absl::Minutes(1);
  return absl::FormatDuration(absl::Trunc(absl::Seconds(seconds) + unit / 2, unit));
}

std::string DescribeCoverage(const std::optional<Coverage>& coverage, absl::Time time, absl::Duration since) {
  if (!coverage || coverage->watched.empty()) return "No agent's history is at hand, so only the present is known.";
  const std::vector<Interval>& watched = coverage->watched;
  const absl::Time from = watched.front().from;
  std::string text = absl::StrCat("The history goes back ", coverage->BeginsBy(time - since) ? "" : "only ",
                                  Lasting(absl::ToDoubleSeconds(time - from)), ", to ", FormatMinute(from), ".");
  const std::vector<Interval> gaps = coverage->GapsUntil(time);
  if (!gaps.empty()) {
    const Interval longest = *std::ranges::max_element(gaps, {}, &Interval::length);
    absl::StrAppend(&text, " No agent watched from ", FormatMinute(longest.from), " to ", FormatMinute(longest.to),
                    gaps.size() > 1 ? absl::StrCat(", the longest of ", gaps.size(), " gaps.") : ".");
  }
  if (coverage->dropped_until) {
    absl::StrAppend(&text, " Some containers that ended by ", FormatMinute(*coverage->dropped_until),
                    " are left out: the agent keeps up to ", kEndedPerWorkload, " of each workload.");
  }
  return text;
}

std::string DescribeCoverage(const Result& result) {
  if (!result.since || result.nodes.empty()) return "";
  const absl::Duration since = *result.since;
  const auto has_history = [](const Result::Node& node) { return node.coverage && !node.coverage->watched.empty(); };
  const auto unwatched = [&](const Result::Node& node) {
    if (!has_history(node)) return absl::InfiniteDuration();
    const Coverage& coverage = node.coverage.value();
    absl::Duration time = coverage.BeginsBy(node.time - since) ? absl::ZeroDuration()
                                                               : coverage.watched.front().from - (node.time - since);
    for (const Interval& gap : coverage.GapsUntil(node.time)) time += gap.length();
    return time;
  };
  const Result::Node& least = *std::ranges::max_element(result.nodes, {}, [&](const Result::Node& node) {
    return std::pair(unwatched(node), node.coverage ? node.coverage->dropped_until : std::nullopt);
  });
  std::string text = DescribeCoverage(least.coverage, least.time, since);
  if (result.nodes.size() == 1 || std::ranges::none_of(result.nodes, has_history)) return text;
  if (unwatched(least) == absl::ZeroDuration()) return text;
  const auto whole = std::ranges::count(result.nodes, absl::ZeroDuration(), unwatched);
  return absl::StrCat("The whole window is known of ", whole, " of ", result.nodes.size(), " nodes, and the least of ",
                      least.report.name, ". ", text);
}

std::string PodLabel(const Identity& identity) {
  if (identity.pod.empty()) return identity.container;
  return identity.pod_namespace.empty() ? identity.pod : absl::StrCat(identity.pod_namespace, "/", identity.pod);
}

std::string FullName(const Identity& identity) {
  return identity.pod.empty() ? identity.container : absl::StrCat(PodLabel(identity), "/", identity.container);
}

const char* NounFor(const Platform& platform) {
  using enum Platform::Kind;
  if (platform.kind == kService) return "service";
  if (platform.kind == kNomad) return "task";
  if (platform.kind == kLxc) return "guest";
  return platform.kind == kCgroup ? "cgroup" : "container";
}

}  // namespace cpulens
