#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "model/recording.h"

namespace cpulens {

struct Candidate {
  Identity identity;
  std::vector<int> pids;
  Workload workload;
  std::optional<Platform> platform;
  bool ended = false;
};
Candidate CandidateOf(const Recording::Container& container);

// -n and -c. Empty admits all.
struct Narrowing {
  std::string pod_namespace;
  std::string container;

  bool Admits(const Identity& identity) const {
    return (pod_namespace.empty() || pod_namespace == identity.pod_namespace) &&
           (container.empty() || container == identity.container);
  }
};

struct InspectTarget {
  std::string text;
  Narrowing narrowing;
  std::optional<absl::Duration> since;
};

inline constexpr const char* kSinceHint = "if it has ended, add --since 24h";

std::optional<int> PidOfTarget(string_view target);  // Of "pid:N".

// As kubectl takes it: "Deployment", "deployments.apps", "deploy".
bool NamesKind(string_view typed, const std::string& kind);

// "deploy/search" or "shop/deploy/search".
bool NamesWorkload(string_view target, const Identity& identity, const Workload& workload);

// The indexes of the containers that --inspect's target means: all of one pod or workload, or a single one. A prefix
// also means the pods that have ended and are named alike. An unknown or ambiguous target is an error that lists the
// nearest names.
absl::StatusOr<std::vector<size_t>> ResolveTarget(string_view target, const std::vector<Candidate>& candidates,
                                                  const Narrowing& narrowing = {});

// The same, but an unknown target's error also says where else to look, or how far back the history goes.
absl::StatusOr<std::vector<size_t>> ResolveTarget(const InspectTarget& target, const std::vector<Candidate>& candidates,
                                                  const std::optional<Coverage>& coverage, absl::Time now);

absl::Status KeepTargets(const InspectTarget& target, Recording& recording);

}  // namespace cpulens
