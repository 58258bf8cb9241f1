#pragma once

#include <absl/algorithm/container.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/fix.h"

namespace cpulens {

enum class Severity { kInfo, kWarning };
inline const char* Name(Severity severity) { return severity == Severity::kWarning ? "warning" : "info"; }
inline Severity WarningIf(bool harmful) { return harmful ? Severity::kWarning : Severity::kInfo; }

// Too many threads get throttled, and too few leave paid-for CPUs idle.
enum class Miscount { kNeither, kTooMany, kTooFew };

// There is one of each, in its file of findings/, so kinds are compared by address.
struct FindingKind {
  const char* name = nullptr;
  Miscount miscount = Miscount::kNeither;
};

// What a fix is to achieve. scenario/fixes.cc looks for one that does.
struct FixGoal {
  struct OfPool {
    enum class Sizer { kUnknown, kMaker, kRuntime };  // Whose setting it obeys.
    size_t index = 0;
    Sizer sizer = Sizer::kUnknown;
    int processes = 1;  // That have one each.

    int ShareOf(int all_cpus) const { return std::max(1, all_cpus / processes); }
  };

  std::optional<size_t> runtime;  // Indexes into the container's, as are the pools'.
  std::vector<OfPool> pools;
  int cpus = 1;
  std::optional<FromResources::Amount> follows;  // What that count stands for, if a spec has it.
  bool restart = false;                          // It has that count already if it starts again.
  bool shrank = false;                           // It started with more.
  bool limit_will_do = false;                    // A CPU limit would give it that count.
  bool unbind = false;                           // Its threads are to run on any CPU, whatever their count.
};

// How what a finding has found can get its container throttled.
enum class Throttles { kNo, kByCount, kBySpinning, kByLimit };

struct Finding {
  const FindingKind* kind = nullptr;
  Severity severity = Severity::kInfo;
  Throttles throttles = Throttles::kNo;
  std::string why;
  bool quotes_reason = false;  // `why` includes its runtime's Reason().
  Fix fix;                     // Where there is a goal, empty until one is found.
  std::optional<FixGoal> goal;
  std::string confirm;   // A command, where asking cpulens itself would show too little.
  std::string runtime;   // Empty if it is about the container or the node.
  bool ignored = false;  // By its pod's cpulens/ignore.

  std::string name() const { return kind->name; }

  // It sets the exit status, and gets a patch.
  bool warns() const { return severity == Severity::kWarning && !ignored; }
};

inline bool HasWarning(const std::vector<Finding>& findings) {
  return absl::c_any_of(findings, [](const Finding& finding) { return finding.warns(); });
}

}  // namespace cpulens
