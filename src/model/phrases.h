// The model's values as they read in a sentence.
#pragma once

#include <absl/time/time.h>

#include <string>

#include "model/facts.h"
#include "model/result.h"

namespace cpulens {

std::string Counted(double number, string_view noun);  // "1 CPU", "2.5 CPUs".
inline std::string Cpus(double cpus) { return Counted(cpus, "CPU"); }
std::string CountOrUnknown(std::optional<int64_t> count, const char* unknown = "unknown");
std::string Describe(const Pool& pool);               // "pub-#N, 36 threads".
std::string DescribeShare(const Limits& limits);      // "cpu.shares 1024".
std::string Describe(const CpuResources& resources);  // "request 664m, no limit".
std::string Describe(const CpuRange& range);          // "4 to 7 CPUs", "8 CPUs".
std::string Describe(const Missing& missing);         // "a.json, node n1: it is empty".
std::string FormatUtc(absl::Time time);               // "2026-01-05T10:00:00.120Z".
std::string FormatMinute(absl::Time time);            // "2026-01-05T10:00Z".
std::string Lasting(double seconds);                  // "1m13s", "2h5m".

// Sentences on how much of the window that ends at `time` a node's recording knows.
std::string DescribeCoverage(const std::optional<Coverage>& coverage, absl::Time time, absl::Duration since);
std::string DescribeCoverage(const Result& result);  // Of all its nodes. Empty without --since.

// "namespace/pod" and "namespace/pod/container"; outside Kubernetes, both are the container's name.
std::string PodLabel(const Identity& identity);
std::string FullName(const Identity& identity);

const char* NounFor(const Platform& platform);  // "container", "service".

}  // namespace cpulens
