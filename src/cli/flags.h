#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <optional>
#include <string>
#include <vector>

#include "agent/inventory.h"
#include "agent/node.h"
#include "cluster/cluster_api.h"
#include "exporter/http_server.h"
#include "formats/format.h"
#include "kube/api_session.h"
#include "pipeline/filter.h"
#include "scenario/change.h"
#include "sources/flags.h"

namespace cpulens {

struct Call;

struct ClusterFlags {
  ClusterAccess access;
  std::string agent_namespace;
  std::string selector;
  std::string save_to;
  int parallel = 16;
};

struct Flags {
  const Call* call = nullptr;       // Null for --help and --version.
  std::string text;                 // What those print.
  std::vector<std::string> inputs;  // Of --check or --audit.
  std::vector<std::string> replay;
  std::vector<std::string> baseline;
  std::vector<std::string> images;
  std::optional<std::string> config;
  std::optional<absl::Duration> sample;
  Filter filter;
  std::string record_to;
  std::string denied_user_file;
  const Format* format = AllFormats().front();
  bool format_given = false;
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

  std::optional<ApiConfig> api;  // Its node name is still to be filled in.
  bool api_given = false;        // Not merely the cluster's own.
  bool api_files_given = false;  // Not merely the service account's.
  std::vector<std::string> kube_objects;
  std::optional<WhatIf> what_if;
  PredictFlags predict;
  ClusterFlags cluster;
};

// `args` is without the program's name. Defaults come from the environment.
absl::StatusOr<Flags> ParseFlags(std::vector<std::string> args);

}  // namespace cpulens
