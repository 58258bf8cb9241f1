#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/fix.h"

namespace cpulens {

enum class Severity { kInfo, kWarning };
inline const char* Name(Severity severity) { return severity == Severity::kWarning ? "warning" : "info"; }

// Of a container.
inline constexpr std::array kFindingKinds = {
    "exceeds_limit",          "pool_exceeds_limit", "shares_read_as_unset", "sized_by_request",    "undersized",
    "pinned_below_limit",     "whole_node",         "bound_to_first_cpus",  "changed_since_start", "spec_not_enforced",
    "rewritten_on_admission", "ray_single_task",    "outside_pod_quota"};

// What a fix is to achieve. scenario/fixes.h looks for one that does.
struct FixGoal {
  std::optional<size_t> runtime;  // Indexes into the container's, as are the pools.
  std::vector<size_t> pools;
  int cpus = 1;
  std::optional<FromResources::Amount> follows;  // What that count stands for, if a spec has it.
  bool restart = false;                          // It has that count already if it starts again.
  bool shrank = false;                           // It started with more.
  bool limit_will_do = false;                    // A CPU limit would give it that count.
  bool own = false;                              // The finding is its runtime's own, and not about the count.
};

struct Finding {
  std::string kind;
  Severity severity = Severity::kInfo;
  std::string why;
  Fix fix;  // Where there is a goal, empty until one is found.
  std::optional<FixGoal> goal;
  std::string confirm;   // A command, where asking cpulens itself would show too little.
  std::string runtime;   // Empty if it is about the container or the node.
  bool ignored = false;  // By its pod's cpulens/ignore.

  std::string name() const { return kind; }
  // It sets the exit status, and gets a patch.
  bool warns() const { return severity == Severity::kWarning && !ignored; }
};

inline bool HasWarning(const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), [](const Finding& finding) { return finding.warns(); });
}

}  // namespace cpulens
