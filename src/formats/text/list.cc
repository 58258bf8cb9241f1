// --list for people.
#include <absl/algorithm/container.h>

#include <algorithm>

#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "formats/text/terminal.h"
#include "formats/text/text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

constexpr size_t kListWidth = 100;

std::string NodeSummary(const NodeReport& node, const Terminal& terminal) {
  const auto amount = [](std::optional<Millicpus> cpus) { return cpus ? absl::StrCat(ToCpus(*cpus)) : "unknown"; };
  std::string out = terminal.Wrap(
      "", absl::StrCat(terminal.Paint(Terminal::Style::kBold, node.name.empty() ? "This node" : node.name), ": cgroup ",
                       Name(node.cgroup), ", ", Cpus(node.online_cpus), " online"));
  if (node.from_api || node.allocatable || node.limited || node.exclusive_cpus) {
    out += terminal.Wrap(
        "  ", absl::StrCat("capacity ", amount(node.capacity), ", reserved ", amount(node.reserved), ", allocatable ",
                           amount(node.allocatable), ", requested ", amount(node.requested), ", limited ",
                           amount(node.limited), node.from_api ? "" : " (from cgroups alone)"));
  }
  if (node.exclusive_cpus > 0)
    absl::StrAppend(&out, "  exclusive pool ", CountOrUnknown(node.exclusive_cpus), ", shared pool ",
                    CountOrUnknown(node.shared_cpus), "\n");
  if (node.slot_size) {
    absl::StrAppend(&out, "  ", CountOrUnknown(node.slots), " slots of ", Cpus(ToCpus(*node.slot_size)), ", ",
                    CountOrUnknown(node.free_slots), " free",
                    node.slots ? "" : " (needs the Kubernetes API or --kube-objects)", "\n");
  }
  for (const Finding& finding : node.findings)
    absl::StrAppend(&out, "\n", FindingBlock(finding, finding.confirm, terminal));
  return out;
}

std::string CountCell(const RuntimeReport& runtime, const RuntimeReport* before) {
  const bool changes = before != nullptr && before->cpus() != runtime.cpus();
  return absl::StrCat(changes ? CountOrUnknown(before->cpus(), "?") + "->" : "", CountOrUnknown(runtime.cpus(), "?"));
}

std::string FindingsCell(const ContainerReport& container, const Terminal& terminal) {
  std::vector<std::string> words;
  if (container.state != State::kOk) words.push_back(absl::StrCat("[", Name(container.state), "]"));
  const auto added = container.what_if ? container.what_if->added : std::vector<Finding>();
  std::set<const FindingKind*> kinds;
  for (const Finding& finding : container.findings) {
    if (!kinds.insert(finding.kind).second) continue;
    const bool comes = absl::c_any_of(added, [&](const Finding& other) { return other.kind == finding.kind; });
    words.push_back(KindInTable(finding, comes, terminal));
  }
  if (container.what_if) {
    for (const Finding& finding : container.what_if->removed) words.push_back("-" + finding.name());
  }
  return absl::StrJoin(words, " ");
}

Table::Row ListRow(const Snapshot::Container& entry, const Terminal& terminal) {
  const ContainerReport& container = *entry.report;
  std::vector<std::string> runtimes;
  std::vector<std::string> counts;
  for (size_t i = 0; i < container.runtimes.size(); ++i) {
    const Runtime& runtime = container.runtimes[i].runtime;
    runtimes.push_back(absl::StrCat(runtime.name, runtime.version.empty() ? "" : " ", runtime.version));
    counts.push_back(
        CountCell(container.runtimes[i], container.what_if ? &container.what_if->before->runtimes[i] : nullptr));
  }
  const auto quota = container.limits ? container.limits->ContainerQuota() : std::nullopt;
  const char* nothing = container.state == State::kOk ? "-" : "?";
  std::string request = container.in_pod() ? "?" : "-";
  if (container.request) request = *container.request == 0 ? "-" : FormatQuantity(*container.request);
  std::string quota_cell = container.limits ? "-" : "?";
  if (quota) quota_cell = absl::StrCat(quota->cpus());
  const LoadCells load =
      CellsOf(entry.load, container.limits && !container.limits->EffectiveQuota(), container.threads);
  Table::Row row{{container.identity.pod.empty() ? OwnName(container) : FullName(container.identity),
                  runtimes.empty() ? nothing : absl::StrJoin(runtimes, "\n"), request, quota_cell,
                  container.limits ? absl::StrCat(container.limits->EffectiveCpus()) : "?",
                  counts.empty() ? nothing : absl::StrJoin(counts, "\n"), load.used, load.stalled, load.state}};
  std::string findings = FindingsCell(container, terminal);
  const std::string harm = HarmCell(HarmOf(container, entry.load));
  if (!findings.empty()) row.notes = {harm == "-" ? std::move(findings) : absl::StrCat(findings, "; harm ", harm)};
  return row;
}

// With a what-if: those that change, and those of which that cannot be told.
std::vector<Result::Container> ContainersToList(const Result& result) {
  std::vector<Result::Container> shown = result.containers;
  std::erase_if(shown, [](const Result::Container& container) {
    const ContainerReport& report = *container.report;
    return report.what_if && !report.what_if->differs && !report.HasUnknown();
  });
  return shown;
}

std::string ListSummary(const std::vector<Result::Container>& containers, bool any_shown) {
  const auto count = [&](bool (*holds)(const ContainerReport&)) {
    return absl::c_count_if(containers, [&](const auto& one) { return holds(*one.report); });
  };
  const auto units = static_cast<double>(count([](const ContainerReport& one) { return one.platform.is_unit(); }));
  const double others = static_cast<double>(containers.size()) - units;
  const std::string all = absl::StrCat(others > 0 ? Counted(others, "container") : "",
                                       others > 0 && units > 0 ? " and " : "", units > 0 ? Counted(units, "unit") : "");
  if (containers.empty()) return "No containers found.";
  if (!any_shown) return absl::StrCat("No count and no finding changes in ", all, ".");
  const bool what_if = count([](const ContainerReport& one) { return one.what_if.has_value(); }) > 0;
  return absl::StrCat(
      what_if ? absl::StrCat(count([](const ContainerReport& one) { return one.what_if && one.what_if->differs; }),
                             " of ", all, " would change (+ comes, - goes)")
              : absl::StrCat(all, ", ", count([](const ContainerReport& one) { return HasWarning(one.findings); }),
                             " with warnings"),
      ". Findings in brackets are information; ? is unknown. CPUS is the smallest quota or cpuset, STALL the share of "
      "time stopped by a quota, PSI the CPU pressure, and harm the CPUs lost to stalls, idleness and spinning.");
}

// A command cannot be broken, so a long name gives way to the id.
std::string NextStep(const std::vector<Result::Container>& shown, size_t width) {
  const auto worst = absl::c_find_if(shown, [](const auto& one) { return HasWarning(one.report->findings); });
  if (worst == shown.end()) return "";
  const Identity& identity = worst->report->identity;
  const std::string lead =
      absl::StrCat(worst->report->what_if ? "For the reason, add the same --what-if to" : "For the reason and a fix",
                   ": cpulens --inspect ");
  const std::string by_name = lead + ShellWord(FullName(identity));
  return (by_name.size() <= width || identity.id.empty() ? by_name : lead + ShellWord(identity.id.substr(0, 12))) +
         "\n";
}

}  // namespace

ListParts PartsOfList(const Result& result, const Terminal& terminal) {
  const std::vector<Result::Container> shown = ContainersToList(result);
  Table table{{"CONTAINER", "RUNTIME", "REQ", "QUOTA", "CPUS", "COUNT", "USED", "STALL", "STATE"}, "FINDINGS"};
  for (const Result::Container& container : shown) table.rows.push_back(ListRow(container, terminal));
  return {NodeSummary(result.nodes.front().report, terminal), std::move(table),
          ListSummary(result.containers, !shown.empty()), DescribeWindows(shown),
          !shown.empty() && shown.front().report->from_inside};
}

std::string ListText(const Result& result, const Terminal& terminal) {
  const Terminal narrow{terminal.colour, std::min(terminal.width, kListWidth)};
  const ListParts list = PartsOfList(result, narrow);
  if (list.table.rows.empty()) return absl::StrCat(list.node, "\n", narrow.Wrap("", list.summary));
  return absl::StrCat(
      list.node, "\n", FitTable(list.table, terminal, kListWidth), "\n", narrow.Wrap("", list.summary),
      narrow.Wrap("", list.windows),
      list.explains ? "\n" + ExplanationText(result, terminal) : NextStep(ContainersToList(result), kListWidth));
}

}  // namespace cpulens
