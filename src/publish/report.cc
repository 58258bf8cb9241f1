#include "publish/report.h"

#include <absl/algorithm/container.h>
#include <zlib.h>

#include "formats/json/parts.h"
#include "formats/patch/patch.h"
#include "formats/text/text.h"
#include "kube/object_fields.h"

namespace cpulens {
namespace {

bool IsLowerOrDigit(char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); }

// A DNS subdomain.
bool IsObjectName(string_view name) {
  constexpr size_t kMaxName = 253;
  return name.size() <= kMaxName && absl::c_all_of(absl::StrSplit(name, '.'), [](string_view part) {
           return !part.empty() && IsLowerOrDigit(part.front()) && IsLowerOrDigit(part.back()) &&
                  absl::c_all_of(part, [](char c) { return IsLowerOrDigit(c) || c == '-'; });
         });
}

// The alerts make it in the same way.
std::string PlainReportName(const std::string& label) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(label, {{"/", "-"}}));
}

std::string HashedReportName(const std::string& label) {
  constexpr size_t kMaxStem = 200;
  std::string stem = absl::AsciiStrToLower(label.substr(0, kMaxStem));
  absl::c_replace_if(stem, std::not_fn(IsLowerOrDigit), '-');
  const std::vector<string_view> words = absl::StrSplit(stem, '-', absl::SkipEmpty());
  const auto crc = ::crc32_z(0, reinterpret_cast<const Bytef*>(label.data()), label.size());
  return absl::StrFormat("%s%s%08x", absl::StrJoin(words, "-"), words.empty() ? "" : "-", crc);
}

// Each has the cells of all containers.
json ColumnsOf(const std::vector<const WorkloadRow*>& rows) {
  const Table table = WorkloadCells(rows);
  json columns = json::object();
  for (size_t i = 1; i < table.titles.size(); ++i) {
    columns[absl::AsciiStrToLower(table.titles[i])] =
        absl::StrJoin(table.rows, "; ", [i](std::string* out, const Table::Row& row) {
          *out += absl::StrReplaceAll(row.cells[i], {{"\n", ","}});
        });
  }
  return columns;
}

std::string ReasonOf(const json& container, const json& finding) {
  const auto text = [&](const char* key) { return RawText(At(finding, {key})); };
  return absl::StrCat("Container ", RawText(At(container, {"container"})), ": ", text("kind"), " (", text("severity"),
                      "), first seen ", text("first_seen"), "\n", text("why"),
                      text("fix").empty() ? "" : "\nFix: ", text("fix"));
}

}  // namespace

AuditedWorkloads GroupForReports(Result& result) {
  std::map<std::pair<string_view, string_view>, AuditedWorkload> by_label;
  for (WorkloadRow& row : result.workloads) {
    if (row.pod_namespace.empty() || row.workload.empty()) continue;
    std::erase_if(row.findings, [](const WorkloadRow::Found& found) { return found.superseded; });
    AuditedWorkload& workload = by_label[{row.pod_namespace, row.workload}];
    workload.runs = workload.runs || row.ended < row.replicas;
    if (row.read_failed) workload.unread.push_back(row.container);
    if (!row.findings.empty()) workload.rows.push_back(&row);
  }
  AuditedWorkloads workloads;
  for (; !by_label.empty(); by_label.erase(by_label.begin())) {
    auto& [names, workload] = *by_label.begin();
    workload.in_namespace = std::string(names.first);
    workload.label = std::string(names.second);
    std::pair key(workload.in_namespace, PlainReportName(workload.label));
    if (!IsObjectName(key.second) || workloads.contains(key)) key.second = HashedReportName(workload.label);
    workloads.emplace(std::move(key), std::move(workload));
  }
  return workloads;
}

json ReportOf(const AuditedWorkload& workload, absl::Time now) {
  const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", now, absl::UTCTimeZone());
  json report = {{"workload", workload.label}, {"updated", time}, {"columns", ColumnsOf(workload.rows)}};
  double harm = 0;
  for (const WorkloadRow* row : workload.rows) {
    json& container = report["containers"].emplace_back(WorkloadJson(*row));
    for (size_t i = 0; i < row->findings.size(); ++i)
      container["findings"][i].update({{"first_seen", time}, {"nodes", row->findings[i].nodes}});
    harm += row->harm.cpus;
  }
  report["harm_cpus"] = json(RoundedAmount(harm));
  if (const std::string patch = CommentedPatchOf(workload.rows); !patch.empty()) report["patch"] = patch;
  return report;
}

json ReportObject(json metadata, json report) {
  string_view first_seen = RawText(At(report, {"updated"}));
  bool warns = false;
  std::vector<std::string> reasons;
  for (const json& container : Items(At(report, {"containers"}))) {
    for (const json& finding : Items(At(container, {"findings"}))) {
      first_seen = std::min(first_seen, RawText(At(finding, {"first_seen"})));
      warns = warns || At(finding, {"severity"}) == Name(Severity::kWarning);
      reasons.push_back(ReasonOf(container, finding));
    }
  }
  report["reason"] = absl::StrJoin(reasons, "\n\n");
  report["first_seen"] = std::string(first_seen);
  report["severity"] = Name(warns ? Severity::kWarning : Severity::kInfo);
  metadata["labels"]["app.kubernetes.io/managed-by"] = "cpulens";
  metadata["labels"]["cpulens.io/severity"] = report["severity"];
  return {{"apiVersion", kReportApi},
          {"kind", "CpuReport"},
          {"metadata", std::move(metadata)},
          {"report", std::move(report)}};
}

}  // namespace cpulens
