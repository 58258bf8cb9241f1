// What a one-shot call has found. The formats only render it.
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
#include "model/past.h"
#include "model/snapshot.h"
#include "model/window.h"

namespace cpulens {

// The replicas of one container of a workload.
struct WorkloadRow {
  struct Program {
    std::string name;
    std::string version;
    int replicas = 0;
    Spread cpus;
    Spread before;  // A what-if.
  };

  // Of one kind and runtime.
  struct Found {
    static constexpr size_t kMaxNodes = 10;

    // Of the worst replica that has it, or of one just like that: its identity and its finding's `confirm` may be
    // another's.
    std::shared_ptr<const ContainerReport> example;
    size_t index = 0;
    std::string pod;
    int replicas = 0;
    bool superseded = false;         // Only containers that have ended had it, and the workload has been changed since.
    std::vector<std::string> nodes;  // Some of those on which it holds.

    const Finding& finding() const { return example->findings[index]; }
  };

  struct Kinds {
    std::set<std::string> added, removed;  // Of findings.
  };

  struct Change : Kinds {
    int replicas = 0;  // In which a count or a finding changes.
    std::set<std::string> assumptions;
  };

  struct Baseline : Kinds {
    std::vector<std::string> incomparable;  // Clauses on why the two loads cannot be compared.
    std::unique_ptr<WorkloadRow> row;       // As it was.
  };

  std::string pod_namespace;  // Empty outside Kubernetes, as is the workload.
  std::string workload;       // "Deployment/search"; "Pod/NAME" without an owner.
  std::string container;
  int replicas = 0;
  int ended = 0;                // Of the replicas.
  int unknown = 0;              // Replicas with something that cannot be told.
  std::map<State, int> unread;  // Replicas by their state, but for kOk.
  bool read_failed = false;     // Of a replica that runs, for a cause that may pass.
  Spread request, limit, allowed;
  std::vector<Program> runtimes;
  std::vector<Found> findings;  // Warnings first.
  // Usage and throttled time are sums, the stalled share is the mean, and the window, the pressure and the state are
  // the largest. With --since, a replica counts for the part of the row's time in which it ran.
  std::optional<Load> load;
  std::map<LoadState, int> load_states;  // Replicas by theirs.
  int threads = 0;                       // The most in one replica.
  Harm harm;
  std::string worst_pod;
  std::unique_ptr<WindowSummary> window;  // With --since.
  std::unique_ptr<Change> what_if;
  std::unique_ptr<Baseline> baseline;  // Null for a new row too.

  bool HasWarning() const { return !findings.empty() && findings[0].finding().warns(); }
};

// An input that could not be used, or a node that gave none.
struct Missing {
  std::string input;  // Either may be empty.
  std::string node;
  std::string reason;
};

// A place in the user's files.
struct FilePlace {
  std::string file;
  int line = 0;        // 0 for the whole file.
  std::string source;  // The template that Helm says it rendered this from.
};

struct Remark {
  FilePlace source;
  std::string subject;  // The object and container; empty for a whole document.
  std::string reason;
  std::string advice;  // What would help in this one place; may be empty.
  std::string image;
  std::string pattern;  // For .cpulens.yaml, where knowing its image would help.

  std::string Text() const { return advice.empty() ? reason : reason + ": " + advice; }
};

// A line of .cpulens.yaml. Its words are cpulens's own, but for the image's name.
struct ImageEntry {
  std::string match;
  std::string runtime;
  std::map<std::string, std::string> build;
  std::map<std::string, std::string> env;
  std::vector<std::string> args;
  bool operator==(const ImageEntry&) const = default;
};

// How a container stands in its manifest.
struct InManifest {
  FilePlace source;
  std::string subject;
  std::vector<std::string> assumptions;
  std::vector<std::string> env_names;  // All of its `env`, in order.
  bool states_namespace = false;       // Else its namespace, if it has one, is that of -n.
  std::string not_known;               // What cannot be told of it, where that could bring no warning.
};

// What a source could not tell or had to assume.
struct Gaps {
  std::vector<Missing> missing;
  std::vector<Remark> unknown;
  std::vector<Remark> skipped;  // Documents that are no Kubernetes objects, and unknown kinds that are ignored.
  std::vector<std::string> assumptions;
  std::vector<std::string> errors;  // Files of --check that could not be used.
  std::vector<ImageEntry> learned;  // From the images that were read.
};

// Which report a call asks for.
enum class Layout { kExplanation, kList, kScrape, kWorkloads, kPrediction, kReview };

struct Result {
  struct Node {
    NodeReport report;
    std::string release;
    absl::Time time;
    std::optional<Coverage> coverage;
    int containers = 0;  // Of those in `workloads`, as are the next.
    int with_warnings = 0;
  };

  struct Container : Snapshot::Container {
    std::optional<InManifest> in_manifest;  // Its identity then has the object's name for the pod's.
    Past past;
    WindowSummary window;          // With --since.
    bool superseded = false;       // It has ended, and its workload has been changed since.
    std::set<size_t> in_baseline;  // Those of its findings that are warnings of an earlier --check too.

    bool HasNewWarning() const {
      return static_cast<size_t>(std::ranges::count_if(report->findings, &Finding::warns)) > in_baseline.size();
    }
  };

  struct Baseline {
    std::optional<absl::Time> time;
    bool is_earlier = true;
    std::vector<WorkloadRow> gone;
  };

  Layout layout = Layout::kList;
  std::optional<absl::Duration> since;
  bool what_if = false;
  bool of_one_workload = false;
  std::vector<Node> nodes;  // By name. None for containers that are only described.
  AgentHealth health;       // Of a single node.

  // A result has either containers or workloads, in the order in which they are shown.
  std::vector<Container> containers;
  std::vector<Container> unselected;  // A scrape counts them too.
  std::vector<WorkloadRow> workloads;
  std::optional<Baseline> baseline;
  std::optional<size_t> warnings_gone;  // Of the baseline of --check.
  Gaps gaps;

  bool has_warning = false;
  bool has_unknown = false;

  std::optional<absl::Time> LatestTime() const {
    const auto latest = std::ranges::max_element(nodes, {}, &Node::time);
    return latest == nodes.end() ? std::nullopt : std::optional(latest->time);
  }
};

}  // namespace cpulens
