#include "cgroup/files.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "host/status_macros.h"

namespace cpulens {
namespace {

absl::Status Garbled() { return absl::DataLossError("not a value that the kernel writes"); }

absl::StatusOr<int64_t> ParseBetween(string_view text, int64_t min, int64_t max) {
  const auto value = ParseInteger(absl::StripAsciiWhitespace(text));
  if (!value || *value < min || *value > max) return Garbled();
  return *value;
}

std::vector<string_view> Words(string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

}  // namespace

absl::StatusOr<std::optional<Quota>> ParseCpuMax(string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const string_view first = TakeUntil(text, ' ');
  ASSIGN_OR_RETURN(const auto period, text.empty() ? kDefaultPeriodUs : ParseCfsPeriod(text));
  if (first.empty() || first == "max") return std::nullopt;
  ASSIGN_OR_RETURN(const auto quota, ParseBetween(first, 1, kMaxQuotaUs));
  return Quota{quota, period};
}

absl::StatusOr<std::optional<int64_t>> ParseCfsQuota(string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || text == "-1") return std::nullopt;
  return ParseBetween(text, 1, kMaxQuotaUs);
}

absl::StatusOr<int64_t> ParseCfsPeriod(string_view text) { return ParseBetween(text, 1, kMaxPeriodUs); }

int64_t ParseBurst(string_view text) {
  return ParseBetween(absl::StripAsciiWhitespace(text), 0, kMaxQuotaUs).value_or(0);
}

absl::StatusOr<std::optional<int>> ParseShare(string_view text, CgroupVersion cgroup) {
  if (absl::StripAsciiWhitespace(text).empty()) return std::nullopt;
  // A cgroup with cpu.idle set shows the weight 0.
  ASSIGN_OR_RETURN(const auto share, cgroup == CgroupVersion::kV1 ? ParseBetween(text, 2, kMaxShares)
                                                                  : ParseBetween(text, 0, kMaxWeight));
  return static_cast<int>(share);
}

Counters ParseCpuStat(string_view text) {
  Counters counters;
  while (!text.empty()) {
    string_view line = TakeUntil(text, '\n');
    const string_view key = TakeUntil(line, ' ');
    const auto value = ParseInteger<uint64_t>(line);
    if (key == "usage_usec" && value) counters.usage_seconds = static_cast<double>(*value) / 1e6;
    if (key == "nr_periods") counters.periods = value;
    if (key == "nr_throttled") counters.throttled_periods = value;
    if (key == "throttled_usec" && value) counters.throttled_seconds = static_cast<double>(*value) / 1e6;
    if (key == "throttled_time" && value) counters.throttled_seconds = static_cast<double>(*value) / 1e9;
  }
  return counters;
}

std::optional<double> ParseCpuacctUsage(string_view text) {
  const auto nanoseconds = ParseInteger<uint64_t>(absl::StripAsciiWhitespace(text));
  return nanoseconds ? std::optional(static_cast<double>(*nanoseconds) / 1e9) : std::nullopt;
}

std::optional<double> ParsePressure(string_view text) {
  const string_view some = FindLineValue(text, "some ").value_or("");
  const size_t at = some.find("total=");
  const auto total = at == string_view::npos ? std::nullopt : ParseInteger<uint64_t>(some.substr(at + 6));
  return total ? std::optional(static_cast<double>(*total) / 1e6) : std::nullopt;
}

absl::StatusOr<PidList> ParsePidList(string_view text) {
  PidList list;
  while (!text.empty()) {
    const string_view line = TakeUntil(text, '\n');
    if (line.empty()) continue;
    const auto pid = ParseInteger<int>(line);
    if (!pid || *pid < 0) return Garbled();
    if (*pid == 0) {
      list.hidden = true;
    } else {
      list.pids.push_back(*pid);
    }
  }
  absl::c_sort(list.pids);
  list.pids.erase(std::unique(list.pids.begin(), list.pids.end()), list.pids.end());
  return list;
}

KernelGaps ParseKernelGaps(std::optional<string_view> proc_cgroups, std::optional<string_view> controllers) {
  KernelGaps gaps;
  if (controllers) {
    const auto names = Words(*controllers);
    gaps.memory_controller = !absl::c_linear_search(names, "memory");
  }
  if (!proc_cgroups) return gaps;
  gaps.cpu_row = gaps.cpuacct_row = gaps.cpuset_row = gaps.memory_row = true;
  for (const string_view line : absl::StrSplit(*proc_cgroups, '\n')) {
    const auto row = Words(line);
    if (row.size() != 4 || row[3] != "1") continue;
    if (row[0] == "cpu") gaps.cpu_row = false;
    if (row[0] == "cpuacct") gaps.cpuacct_row = false;
    if (row[0] == "cpuset") gaps.cpuset_row = false;
    if (row[0] == "memory") gaps.memory_row = false;
    if (!controllers || row[1] == "0") continue;
    if (row[0] == "cpuacct") gaps.cpuacct_on_v1 = true;
    if (row[0] == "cpuset") gaps.cpuset_on_v1 = true;
    if (row[0] == "memory") gaps.memory_on_v1 = true;
  }
  return gaps;
}

}  // namespace cpulens
