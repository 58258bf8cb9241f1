// What the command of a manifest's container starts.
#pragma once

#include <string>
#include <vector>

#include "kube/workloads.h"

namespace cpulens {

// Of a script's commands, the one that is furthest down this list counts.
enum class Runs {
  kOnlyTools,  // Such as cp and sleep, which count no CPUs.
  kAScript,    // One that is not in the manifest.
  kAnUnknownProgram,
  kAnotherRuntime,
  kTheRuntime,
  kEntrypoint,  // It names no program, and at most gives options to the image's.
};

struct WrittenCommand {
  Runs runs = Runs::kOnlyTools;
  std::vector<std::string> args;  // Of the runtime's last start, or for the entrypoint.
};

// `runtime` is the one to look for, and may be null.
WrittenCommand ReadCommand(const WrittenContainer& container, const Runtime* runtime);

// The simple commands of a script for `sh -c`, each as its words. Variables come from `env`; what only running it would
// tell becomes kUnknownText.
std::vector<std::vector<std::string>> SplitScript(string_view script, const WrittenEnv& env);

}  // namespace cpulens
