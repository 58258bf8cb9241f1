// What replicas are compared by, and the example that speaks for those that are alike.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/pool_trends.h"
#include "scenario/explain.h"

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

  PoolSizes pools;

  // With --since.
  struct Setup {
    size_t of_template = 0;
    size_t of_runtimes = 0;                          // 0 if none was seen, as in a container that failed at once.
    auto operator<=>(const Setup&) const = default;  // NOLINT(modernize-use-nullptr): no pointer here.
  };
  bool ended = false;
  Setup setup;

  bool changes = false;
  std::vector<std::string> added, removed, assumptions;

  // A hash of its findings' words and goals, and of what its history and its load mean for their fixes.
  size_t diagnosis = 0;

  bool operator==(const Verdict&) const = default;
};

Verdict VerdictOf(const ContainerReport& report);

size_t HashVerdict(const Verdict& verdict);
size_t HashSetup(const ContainerFacts& facts);  // The same for all that Example::IsSetUpLike.

// Its namespace, workload and container as in WorkloadRow, each on its own line. A static pod's name ends in its
// node's, which becomes a star.
std::string RowOf(const ContainerFacts& facts, const std::string& node);

// The container whose findings speak for others. Proving a fix takes many diagnoses, so it waits until it is needed.
class Example {
 public:
  Example(ContainerFacts facts, NodeTraits traits) : facts_(std::move(facts)), traits_(std::move(traits)) {}

  // The same manifest and programs, whatever their node, limits and pools.
  bool IsSetUpLike(const ContainerFacts& facts) const;

  // Whether those would bring the same fixes, given the same Verdict::diagnosis.
  bool IsLike(const ContainerFacts& facts, const NodeTraits& traits) const;

  const ContainerFacts& facts() const { return facts_; }
  const NodeTraits& traits() const { return traits_; }
  const std::shared_ptr<const ContainerReport>& Report(const std::optional<WhatIf>& change);

 private:
  const ContainerFacts facts_;
  const NodeTraits traits_;
  std::shared_ptr<const ContainerReport> report_;
};

// Lets alike containers of different rows share an example. Without the API every pod is a row of its own.
class Examples {
 public:
  std::shared_ptr<Example> For(ContainerFacts facts, const NodeTraits& traits, size_t diagnosis);

 private:
  std::unordered_map<std::string, std::weak_ptr<Example>> latest_;  // By their names, image and diagnosis.
  size_t prune_at_ = 1024;
};

}  // namespace cpulens
