#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "process/detectors.h"
#include "runtimes/rules.h"
#include "runtimes/traits.h"

namespace cpulens {
namespace {

// The raylet is <site-packages>/ray/core/src/ray/raylet/raylet.
Runtime FindRayVersion(Process& process) {
  const std::string& path = process.executable().path;
  const std::string site = path.substr(0, path.rfind("/ray/core/"));
  if (process.executable().deleted) return MakeRuntime("ray", "", "");
  for (const auto& [file, key] : {std::pair{"_version.py", "version = "}, std::pair{"__init__.py", "__version__ = "}}) {
    const std::string text =
        process.ReadFile(absl::StrCat(site, "/ray/", file), 256 << 10, "Ray's version file").value_or("");
    const string_view quoted = FindLineValue(text, key).value_or("");
    Runtime runtime =
        MakeRuntime("ray", quoted.size() > 2 ? quoted.substr(1, quoted.size() - 2) : "", "the ray package");
    if (!runtime.version.empty()) return runtime;
  }
  for (const DirEntry& entry : process.List(site)) {
    string_view name = entry.name;
    if (absl::ConsumePrefix(&name, "ray-") && absl::ConsumeSuffix(&name, ".dist-info")) {
      return MakeRuntime("ray", name, "the ray package");
    }
  }
  return MakeRuntime("ray", "", "");
}

bool IsBuiltInResource(string_view name) {
  return name == "GPU" || name == "memory" || name == "object_store_memory" || absl::StartsWith(name, "node:") ||
         absl::StartsWith(name, "accelerator_type:");
}

}  // namespace

void ParseRayResources(string_view list, Runtime& runtime) {
  constexpr size_t kMostResources = 16;
  runtime.traits[trait::kObservedCpus] = 0;
  while (!list.empty()) {
    const string_view name = TakeUntil(list, ',');
    double amount = 0;
    const bool valid = absl::SimpleAtod(TakeUntil(list, ','), &amount) && amount >= 0 && amount < 1e18;
    if (name == "node:__internal_head__") runtime.traits[trait::kRayHead] = 1;
    if (name == "CPU" && valid && amount < 1e6) {
      runtime.traits[trait::kObservedCpus] = static_cast<int>(amount);
    } else if (name == "CPU") {
      runtime.traits.erase(trait::kObservedCpus);
    } else if (valid && !IsBuiltInResource(name) && runtime.resources.size() < kMostResources) {
      runtime.resources[Sanitize(name, 64)] = amount;
    }
  }
}

void DetectRay(Process& process, const std::function<std::vector<std::string>()>& parent_args, Detection& detection) {
  if (BaseName(process.executable().path) != "raylet") return;
  Runtime runtime = FindRayVersion(process);
  Launch launch = process.ReadLaunch();
  for (string_view word : launch.args) {
    if (absl::ConsumePrefix(&word, "--static_resource_list=")) ParseRayResources(word, runtime);
  }
  // The raylet has the environment of `ray start`, which is still its parent if it was run with --block.
  launch.args = parent_args();
  if (std::find(launch.args.begin(), launch.args.end(), "start") == launch.args.end()) launch.args.clear();
  Configure(launch, runtime);
  detection.runtimes.push_back(std::move(runtime));
}

}  // namespace cpulens
