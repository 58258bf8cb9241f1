// The reports for people, and the parts of them that Markdown arranges in its own way.
#pragma once

#include "formats/text/terminal.h"
#include "model/result.h"

namespace cpulens {

std::string TextOf(const Result& result, const Terminal& terminal);  // The one of these that its layout asks for.
std::string ExplanationText(const Result& result, const Terminal& terminal);
std::string PredictionText(const Result& result, const Terminal& terminal);
std::string ListText(const Result& result, const Terminal& terminal);
std::string ReviewText(const Result& result, const Terminal& terminal);
std::string WorkloadsText(const Result& result, const Terminal& terminal);

// What --inspect, --predict or --check says of one container, but for its findings and pictures.
std::string ChainText(const Result::Container& entry, const Result& result);
std::string ReviewSummary(const Result& result, const Terminal& terminal);  // All that follows the containers.

struct ListParts {
  std::string node;
  Table table;
  std::string summary;
  std::string windows;    // A sentence on the time that the load covers.
  bool explains = false;  // From inside there are so few containers that each is explained at once.
};
ListParts PartsOfList(const Result& result, const Terminal& terminal);

// The list with columns for the harm and the findings, for any result that has containers.
Table WideContainerTable(const Result& result);

bool HasOnlyFixNotes(const Result& result);  // Whether a row's notes say nothing else.
Table WorkloadTable(const Result& result, const Terminal& terminal, const char* fix_lead);

Table WorkloadCells(const std::vector<const WorkloadRow*>& rows);  // The same columns, without styles.

// It has no rows for one workload, and for many nodes one row for each size.
Table NodeTable(const Result& result, const Terminal& terminal);

struct AuditList {
  const char* title = nullptr;
  std::vector<std::string> lines;
};
std::vector<AuditList> AuditLists(const Result& result);  // Those that are not empty.
std::string WorkloadSummary(const Result& result);
inline constexpr const char* kWorkloadLegend =
    "Findings in brackets are information; ? is unknown. THROT is the share of periods throttled, and STALL the share "
    "of time stopped. HARM is the CPUs lost to stalls, idleness and spinning; it and USED are sums over the pods.";
std::string WorkloadSummaryWithLegend(const Result& result);

}  // namespace cpulens
