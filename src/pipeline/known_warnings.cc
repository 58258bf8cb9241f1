#include "pipeline/known_warnings.h"

#include "host/status_macros.h"
#include "kube/documents.h"
#include "kube/object_fields.h"
#include "kube/saved_files.h"

namespace cpulens {
namespace {

bool IsKeyOfWarning(std::string_view key) {
  static const std::set<std::string, std::less<>> kKeys = {"schema",   "skipped",   "containers", "namespace",
                                                           "workload", "container", "findings",   "kind",
                                                           "severity", "runtime",   "ignored"};
  return kKeys.contains(key);
}

std::string KeyOfWarning(std::initializer_list<string_view> parts) { return absl::StrJoin(parts, "\n"); }

}  // namespace

absl::Status KnownWarnings::Add(string_view bytes) {
  absl::Status no_report = absl::DataLossError("--baseline takes what --check -o json has printed");
  bool any = false;
  const Pruning pruning{IsKeyOfWarning, [](const json& /*item*/, const json& /*list*/) { return true; }};
  RETURN_IF_ERROR(ParseSaved(bytes, pruning, [&](const json& report) {
    any = true;
    if (Integer(At(report, {"schema"})) != 1 || !report.contains("skipped")) return no_report;
    for (const json& entry : Items(At(report, {"containers"}))) {
      for (const json& finding : Items(At(entry, {"findings"}))) {
        if (At(finding, {"severity"}) != "warning" || IsTrue(At(finding, {"ignored"}))) continue;
        ++counts_[KeyOfWarning({RawText(At(entry, {"namespace"})), RawText(At(entry, {"workload"})),
                                RawText(At(entry, {"container"})), RawText(At(finding, {"kind"})),
                                RawText(At(finding, {"runtime"}))})];
      }
    }
    return absl::OkStatus();
  }));
  return any ? absl::OkStatus() : no_report;
}

absl::StatusOr<KnownWarnings> KnownWarnings::Read(const std::string& path) {
  const SavedFile file{path, true};
  ASSIGN_OR_RETURN(const auto bytes, ReadSavedFile(file));
  KnownWarnings known;
  if (const absl::Status status = known.Add(bytes); !status.ok()) return CannotUse(file, status.message());
  return known;
}

void KnownWarnings::Mark(Result& result) && {
  for (Result::Container& entry : result.containers) {
    const ContainerReport& report = *entry.report;
    for (size_t i = 0; i < report.findings.size(); ++i) {
      const Finding& finding = report.findings[i];
      size_t& left = counts_[KeyOfWarning({report.identity.pod_namespace, report.manifest.workload.Label(),
                                           report.identity.container, finding.name(), finding.runtime})];
      if (!finding.warns() || left == 0) continue;
      --left;
      entry.in_baseline.insert(i);
    }
  }
  size_t& gone = result.warnings_gone.emplace();
  for (const auto& [key, left] : counts_) gone += left;
}

}  // namespace cpulens
