// What replicas are compared by.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.h"

namespace cpulens {

// All that a row takes from a replica, but for its load and its fixes. Most replicas of a workload have the same
// one, so a fleet needs few.
struct Verdict {
  struct Program {
    std::string name;
    std::string version;
    std::optional<int> cpus;
    std::optional<int> before;
    bool operator==(const Program&) const = default;
  };
  struct Found {
    const FindingKind* kind = nullptr;
    std::string runtime;
    Severity severity = Severity::kInfo;
    bool ignored = false;
    bool operator==(const Found&) const = default;
  };

  std::optional<double> request, limit, allowed;
  State state = State::kOk;
  bool unknown = false;
  std::vector<Program> runtimes;
  std::vector<Found> findings;  // One for each of the report's.

  bool changes = false;
  std::vector<std::string> added, removed, assumptions;

  // A hash of its findings' words and goals, and of what its history means for their fixes.
  size_t diagnosis = 0;

  bool operator==(const Verdict&) const = default;
};

Verdict VerdictOf(const ContainerReport& report);

// As in WorkloadRow. A static pod's name ends in its node's, which becomes a star.
std::string WorkloadOfRow(const ContainerFacts& facts, const std::string& node);

}  // namespace cpulens
