
#include <algorithm>
#include <cmath>

#include "formats/text/blocks.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

std::string WhatChanged(const Limits& before, const Limits& after) {
  const auto quota = [](const std::optional<Quota>& value) { return value ? absl::StrCat(value->cpus()) : "none"; };
  std::vector<std::string> changes;
  if (before.ContainerQuota() != after.ContainerQuota()) {
    changes.push_back(absl::StrCat("quota ", quota(before.ContainerQuota()), " -> ", quota(after.ContainerQuota())));
  } else if (before.quotas != after.quotas) {
    changes.emplace_back("a parent's quota");
  }
  if (before.share != after.share)
    changes.push_back(absl::StrCat(DescribeShare(before), " -> ", CountOrUnknown(after.share)));
  if (before.cpuset != after.cpuset) changes.push_back(absl::StrCat("CPUs ", before.cpuset, " -> ", after.cpuset));
  if (before.online_cpus != after.online_cpus)
    changes.push_back(absl::StrCat("online ", before.online_cpus, " -> ", after.online_cpus));
  return absl::StrJoin(changes, ", ");
}

}  // namespace

std::string TimelineBlock(const ContainerReport& container, const Terminal& terminal) {
  constexpr size_t kRows = 6;
  constexpr double kBarWidth = 16;
  const std::vector<Moment>& timeline = container.timeline;
  if (timeline.size() < 2) return "";
  double most = 0;
  for (const Moment& moment : timeline) most = std::max(most, moment.limits.EffectiveCpus());

  std::vector<std::vector<std::string>> rows = {{"", "history", "allowed", ""}};
  for (const RuntimeReport& runtime : container.runtimes) rows[0].push_back(runtime.runtime.name);
  for (std::string& cell : rows[0]) cell = terminal.Paint(Terminal::Style::kDim, cell);
  const size_t first_recent = timeline.size() > kRows ? timeline.size() - kRows + 1 : 1;
  for (size_t i = 0; i < timeline.size(); i = i == 0 ? first_recent : i + 1) {
    if (const uint64_t skipped = first_recent - 1 + container.moments_dropped; i == first_recent && skipped > 0) {
      rows.push_back({"", absl::StrCat("... ", skipped, " more")});
    }
    const Moment& moment = timeline[i];
    const double allowed = moment.limits.EffectiveCpus();
    auto& row = rows.emplace_back(
        std::vector<std::string>{"", FormatUtc(moment.time), absl::StrCat(allowed),
                                 std::string(static_cast<size_t>(std::ceil(kBarWidth * allowed / most)), '#')});
    for (const RuntimeReport& runtime : container.runtimes)
      row.push_back(i < runtime.timeline_cpus.size() ? CountOrUnknown(runtime.timeline_cpus[i]) : "");
    row.push_back(i == 0 ? "first seen"
                         : absl::StrCat(WhatChanged(timeline[i - 1].limits, moment.limits),
                                        moment.seen_live ? "" : " (at or before)"));
  }
  return Tabulate(rows);
}

}  // namespace cpulens
