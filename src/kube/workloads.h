// Workloads as people write them, before they are deployed. These are the user's own files, so values are kept.
#pragma once

#include <absl/status/status.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace cpulens {

// In a value, it stands for text that the files do not have, such as a Secret's.
inline constexpr char kUnknownText = '\x1a';

// What a fix may repeat of a container's variables.
struct OwnValues {
  std::map<std::string, std::string> written;  // The entries of `env` that have a value, as they stand.
  std::set<std::string> imported;              // Those that `envFrom` is known to define.
  std::vector<std::string> names;              // Of all entries of `env`, in order.
};

struct WrittenEnv {
  std::map<std::string, std::string> values;  // As the process would get them.
  std::map<std::string, std::string>
      open_ends;  // For each prefix of names that may be set, the object that is missing.
  OwnValues own;

  // Nothing if it is not set; kUnknownText if it may be.
  std::optional<std::string> Find(const std::string& name) const;
};

// What KubeRay makes of a group, for its first container.
struct WrittenRay {
  std::string version;
  std::optional<std::vector<std::string>> args;  // Of the `ray start` that it generates.
  std::map<std::string, double> resources;
};

struct WrittenContainer {
  FilePlace source;
  Identity identity;
  Manifest manifest;
  bool states_namespace = false;
  std::string subject;       // "Deployment/search, container app".
  std::string runtime_note;  // Its cpulens/runtime annotation.
  bool note_is_its_own = false;
  WrittenEnv env;
  std::vector<std::string> command;          // With its arguments.
  std::map<std::string, std::string> files;  // By path, what its volumes hold. A folder that is not known is one entry.
  std::optional<WrittenRay> ray;
  bool deployed = false;  // Its object was saved from a cluster.
  std::string fault;      // Why it cannot be judged; empty if it can.
};

struct WrittenFiles {
  std::vector<WrittenContainer> containers;
  std::vector<Review::Remark> unknown;
  std::vector<Review::Remark> skipped;
  std::vector<absl::Status> errors;  // Each is a file that could not be used, and costs only that file.
  size_t objects = 0;
};

struct WrittenOptions {
  const Vocabulary& vocabulary;
  Millicpus node_allocatable;
};

// Reads these files, folders and pipes. ConfigMaps, Secrets and LimitRanges serve the workloads of all of them.
WrittenFiles ReadWorkloadFiles(const std::vector<std::string>& paths, const WrittenOptions& options);
WrittenFiles ParseWorkloads(string_view bytes, const WrittenOptions& options);

}  // namespace cpulens
