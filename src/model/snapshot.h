// What cpulens makes of containers and their node, and the agent's snapshot of that.
#pragma once

#include <absl/time/time.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/finding.h"
#include "model/forecast.h"
#include "model/load.h"
#include "model/node.h"
#include "model/runtime.h"

namespace cpulens {

// How an observed count stands to the rule's.
enum class Origin {
  kRule,           // They agree, or nothing was observed.
  kRuleUnknown,    // The rule gives no count to compare with.
  kProgram,        // The program set it.
  kEarlierLimits,  // It counted under limits that cpulens did not see.
  kProgramOrEarlierLimits,
  kCatchingUp,  // It follows its limits, and they have only just changed.
};

struct RuntimeReport {
  Runtime runtime;
  std::string title;          // With its version.
  std::string library_title;  // Of the library whose version it has.
  Limits limits;              // Of its own cgroup, which can be below the container's.
  int pid = 0;
  int processes = 1;

  // What it believes now, predicted and observed. Neither changes the other.
  Prediction by_rule;  // A value that is fixed at start stays as it was.
  std::optional<int> observed_cpus;
  Origin origin = Origin::kRule;
  std::optional<Runtime> settled;  // Where the rule has several readings of the program, the one that was observed.

  std::optional<int> fresh_cpus;  // What it would have if it started now.
  std::optional<int> cpus_at_start;
  std::optional<CpuRange> start_range;  // Where evidence brackets the start count without fixing it.
  bool start_watched = false;           // The agent saw the limits that it started under.
  bool start_read = false;              // The start count was read off the process.
  std::string start_evidence;           // A sentence, or empty.
  bool start_contradicted = false;
  bool start_doubted = false;  // `cpus_at_start` is a guess, and the limits were being written around that time.
  std::optional<absl::Time> changed_at;
  uint64_t changes = 0;
  std::vector<std::optional<int>> timeline_cpus;  // What it would count at each moment of the history.
  std::vector<std::string> sized;                 // By its start count, or by the present one if it follows changes.
  bool reason_in_finding = false;                 // A finding's own words include Reason().

  // The verdict: a count that was read off the process stands above any prediction.
  std::optional<int> cpus() const { return observed_cpus ? observed_cpus : by_rule.cpus; }
  bool start_observed() const { return start_watched || start_read; }
  bool may_have_chosen() const { return origin == Origin::kProgram || origin == Origin::kProgramOrEarlierLimits; }
  Cause cause() const;
  std::vector<Count> Counts() const;
  std::string Reason() const;
};

struct ContainerReport;

// Present when a report shows what a change to the spec would bring.
struct WhatIfResult {
  std::shared_ptr<const ContainerReport> before;
  std::vector<std::string> assumptions;
  std::vector<Finding> added;  // One of each kind and severity, as are the next.
  std::vector<Finding> removed;
  bool differs = false;             // In a count or a finding, from what a restart alone would bring.
  bool may_stay_throttled = false;  // It is now, and what the change does to that is not known.
};

struct ContainerReport {
  Identity identity;
  State state = State::kOk;
  std::string cgroup_path;
  Platform platform;
  std::optional<Starter> starter;
  bool from_inside = false;
  std::vector<std::string> unseen;  // From there; whole sentences.
  std::optional<Qos> qos;
  std::optional<Limits> limits;
  std::optional<Millicpus> request;  // From the spec, or exactly from the cgroup.
  Manifest manifest;
  std::vector<Moment> timeline;
  uint64_t moments_dropped = 0;
  std::vector<RuntimeReport> runtimes;
  std::vector<Pool> pools;
  int threads = 0;  // As in ContainerFacts, like the next three.
  std::vector<Spin> spins;
  std::optional<Constraint> constraint;
  int64_t burst_us = 0;
  std::vector<std::string> notes;  // On what else a count sizes; whole sentences.
  std::vector<Finding> findings;   // Warnings first.
  std::vector<Problem> problems;
  std::optional<WhatIfResult> what_if;
  std::shared_ptr<const Forecast> forecast;  // With --sample.

  bool in_pod() const { return platform.is_pod(); }
  bool HasUnknown() const;  // Something could not be read, or a count cannot be told.
  bool HasSameCountsAs(const ContainerReport& other) const;
  std::optional<double> BurstCpus() const;  // Nothing unless its own quota has one.
  bool HasUnknownLoad() const { return !constraint && limits && limits->EffectiveQuota(); }

  // When its request or limit was last seen to change. Before Kubernetes 1.33 a resize left no mark on the pod.
  std::optional<absl::Time> LastResize() const;
  bool HadLargerQuota() const;  // At some moment of its timeline.
};

struct NodeReport : NodeAccount {
  std::optional<Millicpus> slot_size;
  std::optional<int64_t> slots, free_slots;
  std::vector<Finding> findings;
};

struct Snapshot {
  struct Container {
    std::shared_ptr<const ContainerReport> report;  // Shared between snapshots until something changes.
    Counters counters;
    std::optional<Load> load;
  };
  absl::Time time;
  NodeReport node;
  std::vector<Container> containers;  // By namespace, pod and name, which are unique together.
  AgentHealth health;
  uint64_t serial = 0;  // Of one agent's snapshots, the later has the larger.
};

}  // namespace cpulens
