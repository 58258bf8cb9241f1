#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <optional>
#include <string>
#include <vector>

#include "agent/inventory.h"
#include "agent/node.h"
#include "cli/predict.h"
#include "exporter/http_server.h"
#include "exporter/selection.h"
#include "kube/api_session.h"
#include "scenario/change.h"
#include "sources/target.h"

namespace cpulens {

struct Flags {
  enum class Mode { kServe, kInspect, kList, kOnce, kPredict, kCheck, kRecord, kAudit, kPrint };
  enum class Output { kText, kJson, kMarkdown, kPatch };
  Mode mode = Mode::kServe;
  std::string text;  // What --help or --version prints.
  std::string target;
  std::vector<std::string> inputs;  // Of --check or --audit.
  std::vector<std::string> replay;
  std::string record_to;
  Output output = Output::kText;
  Narrowing narrowing;
  std::string workload;
  std::optional<Millicpus> slot_size;
  bool strict = false;

  Node::Options node{.max_watches = 65536};
  bool root_given = false;
  Inventory::Options inventory;
  std::string state_dir = "/run/cpulens";
  absl::Duration read_timeout = absl::Seconds(2);
  bool no_read_memory = false;
  ListenAddress listen{.port = 9977};
  std::optional<ListenAddress> health_listen;
  bool no_facts = false;
  Selection selection{.max_series = 50000};

  std::optional<ApiConfig> api;  // Its node name is still to be filled in.
  bool api_given = false;        // Not merely the cluster's own.
  bool api_files_given = false;  // Not merely the service account's.
  std::vector<std::string> kube_objects;
  std::optional<WhatIf> what_if;
  PredictFlags predict;

  // The error of a call that its filters leave nothing to judge: a mistyped name must not pass. It is OK if they name
  // only what to leave out. `what` is such as "of the input".
  absl::Status NothingMatches(string_view what) const;

  // By -n, -c and the namespace filters.
  bool Admit(const Identity& identity) const {
    return narrowing.Admits(identity) && selection.AdmitsNamespace(identity);
  }
};

// `args` is without the program's name. Defaults come from the environment.
absl::StatusOr<Flags> ParseFlags(std::vector<std::string> args);

}  // namespace cpulens
