// The nodes of an audit.
#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>

#include "formats/fix_text.h"
#include "formats/text/blocks.h"
#include "formats/text/text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

using NodeGroup = std::vector<const Result::Node*>;

// The most common first. Past the room for them, the rest are one group.
std::vector<NodeGroup> GroupBySize(const std::vector<Result::Node>& nodes) {
  std::map<std::pair<int, CgroupVersion>, NodeGroup> by_size;
  for (const Result::Node& node : nodes) by_size[{node.report.online_cpus, node.report.cgroup}].push_back(&node);
  std::vector<NodeGroup> groups;
  groups.reserve(by_size.size());
  for (auto& [size, group] : by_size) groups.push_back(std::move(group));
  absl::c_stable_sort(groups, [](const NodeGroup& a, const NodeGroup& b) { return a.size() > b.size(); });
  for (; groups.size() > kMaxListedLines; groups.pop_back())
    absl::c_copy(groups.back(), std::back_inserter(groups[kMaxListedLines - 1]));
  return groups;
}

// Nothing unless all of them have it.
template <typename Number>
std::optional<int64_t> SumOver(const NodeGroup& nodes, std::optional<Number> NodeReport::*field) {
  constexpr int64_t kMost = int64_t{1} << 61;
  int64_t sum = 0;
  for (const Result::Node* node : nodes) {
    if (!(node->report.*field)) return std::nullopt;
    sum = std::clamp<int64_t>(sum + *(node->report.*field), -kMost, kMost);
  }
  return sum;
}

Table::Row RowOfNodes(const NodeGroup& nodes, bool by_name, const Terminal& terminal) {
  const NodeReport& first = nodes.front()->report;
  const auto amount = [&](std::optional<Millicpus> NodeReport::*field) {
    const auto sum = SumOver(nodes, field);
    return sum ? absl::StrCat(ToCpus(*sum)) : "?";
  };
  const auto count = [&](auto field) { return CountOrUnknown(SumOver(nodes, field), "?"); };
  Table::Row row;
  int containers = 0;
  int with_warnings = 0;
  bool alike = true;
  absl::Time oldest = absl::InfiniteFuture();
  for (const Result::Node* node : nodes) {
    containers += node->containers;
    with_warnings += node->with_warnings;
    alike = alike && node->report.cgroup == first.cgroup && node->report.online_cpus == first.online_cpus;
    oldest = std::min(oldest, node->time);
    for (const Finding& finding : node->report.findings) {
      row.notes.push_back(absl::StrCat(by_name ? "" : node->report.name + ": ", PaintKind(finding, terminal), ": ",
                                       finding.why, " ", FixSummary(finding.fix)));
    }
  }
  if (!by_name && row.notes.size() > 1) row.notes = {row.notes.front(), MoreInJson(row.notes.size() - 1)};
  const std::string name = first.name.empty() ? "?" : first.name;
  row.cells = {by_name ? name : Counted(static_cast<double>(nodes.size()), alike ? "node" : "other node"),
               alike ? Name(first.cgroup) : "-",
               alike ? absl::StrCat(first.online_cpus) : "-",
               amount(&NodeReport::allocatable),
               amount(&NodeReport::requested),
               amount(&NodeReport::limited),
               CountOrUnknown(SumOver<int>(nodes, &NodeReport::exclusive_cpus), "?"),
               absl::StrCat(with_warnings, "/", containers),
               FormatMinute(oldest)};
  if (first.slot_size)
    row.cells.push_back(absl::StrCat(count(&NodeReport::free_slots), "/", count(&NodeReport::slots)));
  return row;
}

}  // namespace

Table NodeTable(const Result& result, const Terminal& terminal) {
  if (result.nodes.empty()) return {};
  const bool with_slots = result.nodes.front().report.slot_size.has_value();
  if (result.of_one_workload && !with_slots) return {};
  Table table{{"NODE", "CGROUP", "CPUS", "ALLOCATABLE", "REQUESTED", "LIMITED", "EXCLUSIVE", "WARNED", "RECORDED"}};
  if (with_slots) table.titles.emplace_back("FREE/SLOTS");
  if (result.nodes.size() <= kMaxListedLines) {
    for (const Result::Node& node : result.nodes) table.rows.push_back(RowOfNodes({&node}, true, terminal));
  } else {
    for (const NodeGroup& group : GroupBySize(result.nodes)) table.rows.push_back(RowOfNodes(group, false, terminal));
  }
  if (absl::c_any_of(table.rows, [](const Table::Row& row) { return !row.notes.empty(); }))
    table.notes_title = "FINDINGS";
  return table;
}

}  // namespace cpulens
