// --list for people.
#include <absl/algorithm/container.h>

#include <algorithm>

#include "formats/text/blocks.h"
#include "formats/text/load_text.h"
#include "formats/text/terminal.h"
#include "formats/text/text.h"
#include "formats/text/window_text.h"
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

std::string FindingsCell(const ContainerReport& container, const char* joint, const Terminal& terminal) {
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
  return absl::StrJoin(words, joint);
}

std::string NameCell(const Result::Container& entry) {
  const ContainerReport& container = *entry.report;
  if (entry.in_manifest) return absl::StrCat(container.manifest.workload.Label(), "/", container.identity.container);
  return container.identity.pod.empty() ? OwnName(container) : FullName(container.identity);
}

// Without its findings.
Table::Row ListRow(const Result::Container& entry) {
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
  Table::Row row{{NameCell(entry), runtimes.empty() ? nothing : absl::StrJoin(runtimes, "\n"), request, quota_cell,
                  container.limits ? absl::StrCat(container.limits->EffectiveCpus()) : "?",
                  counts.empty() ? nothing : absl::StrJoin(counts, "\n"), load.used, load.stalled, load.state}};
  row.notes = WindowNotes(entry.window, !container.findings.empty(), false);
  if (entry.past.ended) row.notes.insert(row.notes.begin(), "ended at " + FormatMinute(*entry.past.ended));
  return row;
}

// With a what-if, a list has those that change, and those of which that cannot be told.
bool IsInList(const Result::Container& container) {
  const ContainerReport& report = *container.report;
  return !report.what_if || report.what_if->differs || report.HasUnknown();
}

Table EmptyList() {
  return {{"CONTAINER", "RUNTIME", "REQ", "QUOTA", "CPUS", "COUNT", "USED", "STALL", "STATE"}, "FINDINGS"};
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
std::string NextStep(const Result& result, size_t width) {
  const auto worst = absl::c_find_if(result.containers,
                                     [](const auto& one) { return IsInList(one) && HasWarning(one.report->findings); });
  if (worst == result.containers.end()) return "";
  const Identity& identity = worst->report->identity;
  const std::string lead =
      absl::StrCat(worst->report->what_if ? "For the reason, add the same --what-if to" : "For the reason and a fix",
                   ": cpulens --inspect ");
  const auto command = [&](const std::string& target) { return lead + ShellWord(target) + SinceFlag(result); };
  const std::string by_name = command(FullName(identity));
  return (by_name.size() <= width || identity.id.empty() ? by_name : command(identity.id.substr(0, 12))) + "\n";
}

}  // namespace

ListParts PartsOfList(const Result& result, const Terminal& terminal) {
  Table table = EmptyList();
  for (const Result::Container& entry : result.containers) {
    if (!IsInList(entry)) continue;
    std::vector<std::string>& notes = table.rows.emplace_back(ListRow(entry)).notes;
    const std::string findings = FindingsCell(*entry.report, " ", terminal);
    const std::string harm = HarmCell(HarmOf(*entry.report, entry.load));
    if (!findings.empty())
      notes.insert(notes.begin(), harm == "-" ? findings : absl::StrCat(findings, "; harm ", harm));
  }
  const bool any_shown = !table.rows.empty();
  return {NodeSummary(result.nodes.front().report, terminal), std::move(table),
          ListSummary(result.containers, any_shown), DescribeWindows(result),
          any_shown && result.containers.front().report->from_inside};
}

Table WideContainerTable(const Result& result) {
  // Those that do not run have no load.
  const size_t columns = result.nodes.empty() ? 6 : 10;
  Table table = EmptyList();
  table.titles.emplace_back("HARM");
  table.titles.resize(columns);
  table.titles.emplace_back("FINDINGS");
  for (const Result::Container& entry : result.containers) {
    if (!IsInList(entry) && result.layout != Layout::kExplanation) continue;
    Table::Row& row = table.rows.emplace_back(ListRow(entry));
    row.cells.push_back(HarmCell(HarmOf(*entry.report, entry.load)));
    row.cells.resize(columns);
    row.cells.push_back(FindingsCell(*entry.report, "\n", {}));
    row.source = &entry - result.containers.data();
  }
  return table;
}

std::string ListText(const Result& result, const Terminal& terminal) {
  const Terminal narrow{terminal.colour, std::min(terminal.width, kListWidth)};
  const ListParts list = PartsOfList(result, narrow);
  if (list.table.rows.empty())
    return absl::StrCat(list.node, "\n", narrow.Wrap("", list.summary),
                        result.since ? narrow.Wrap("", list.windows) : "");
  return absl::StrCat(list.node, "\n", FitTable(list.table, terminal, kListWidth), "\n", narrow.Wrap("", list.summary),
                      narrow.Wrap("", list.windows),
                      list.explains ? "\n" + ExplanationText(result, terminal) : NextStep(result, kListWidth));
}

}  // namespace cpulens
