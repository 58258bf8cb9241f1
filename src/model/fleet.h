// Many nodes' containers as one row for each workload and container. The reports only render it.
#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/harm.h"
#include "model/snapshot.h"

namespace cpulens {

// A number over replicas.
struct Spread {
  double least = 0;
  double most = 0;
  bool some_have = false;
  bool some_lack = false;

  void Add(std::optional<double> value) {
    some_lack = some_lack || !value;
    if (!value) return;
    least = some_have ? std::min(least, *value) : *value;
    most = some_have ? std::max(most, *value) : *value;
    some_have = true;
  }
  std::optional<double> agreed() const {
    return some_have && !some_lack && least == most ? std::optional(least) : std::nullopt;
  }
  bool operator==(const Spread&) const = default;
};

struct FleetRow {
  struct Program {
    std::string name;
    std::string version;
    int replicas = 0;
    Spread cpus;
    Spread before;  // A what-if.
  };

  // Of one kind and runtime.
  struct Found {
    // Of the worst replica that has it, or of one just like that: its identity and its finding's `confirm` may be
    // another's.
    std::shared_ptr<const ContainerReport> example;
    size_t index = 0;
    std::string pod;
    int replicas = 0;

    const Finding& finding() const { return example->findings[index]; }
  };

  struct Change {
    int replicas = 0;  // In which a count or a finding changes.
    std::set<std::string> added, removed, assumptions;
  };

  std::string pod_namespace;  // Empty outside Kubernetes, as is the workload.
  std::string workload;       // "Deployment/search"; "Pod/NAME" without an owner.
  std::string container;
  int replicas = 0;
  int unknown = 0;              // Replicas with something that cannot be told.
  std::map<State, int> unread;  // Replicas by their state, but for kOk.
  Spread request, limit, allowed;
  std::vector<Program> runtimes;
  std::vector<Found> findings;  // Warnings first.
  std::optional<Load> load;     // Usage and throttled time are sums; the window and the pressure are the largest.
  Harm harm;
  std::string worst_pod;
  std::unique_ptr<Change> what_if;

  bool HasWarning() const { return !findings.empty() && findings[0].finding().warns(); }
};

struct FleetNode {
  NodeReport report;
  std::string release;
  absl::Time time;
  int containers = 0;  // Of those that were asked for, as are the next.
  int with_warnings = 0;
};

// An input that could not be used, or a node that gave none.
struct Missing {
  std::string input;  // Either may be empty.
  std::string node;
  std::string reason;
};

struct Fleet {
  std::vector<FleetRow> rows;    // Worst first.
  std::vector<FleetNode> nodes;  // By name.
  std::vector<Missing> missing;
  std::vector<Missing> superseded;  // Left out for a sound reason, so that the answer lacks nothing.
  bool what_if = false;
};

}  // namespace cpulens
