// The CpuReport object. docs/guides/reports.md describes it.
#pragma once

#include <absl/time/time.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/result.h"

namespace cpulens {

inline constexpr const char* kReportApi = "cpulens.io/v1";
inline constexpr const char* kReportPlural = "cpureports";

// What an audit has of one workload.
struct AuditedWorkload {
  std::string in_namespace;
  std::string label;                     // "Deployment/search".
  std::vector<const WorkloadRow*> rows;  // Those with a finding, worst first.
  std::vector<std::string> unread;       // Containers of which a replica could not be read this time.
  bool runs = false;                     // Else all of its containers have ended.
};

// By namespace and the report's name. It takes the findings that are over out of the result, which must outlive it.
using AuditedWorkloads = std::map<std::pair<std::string, std::string>, AuditedWorkload>;
AuditedWorkloads GroupForReports(Result& result);

// The value of its key "report", with each finding as first seen `now`. REQUIRES: it has a row.
nlohmann::json ReportOf(const AuditedWorkload& workload, absl::Time now);

// The whole object. `metadata` has what is to stay, such as its name and others' labels.
nlohmann::json ReportObject(nlohmann::json metadata, nlohmann::json report);

}  // namespace cpulens
