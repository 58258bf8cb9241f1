#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/workloads.h"
#include "sources/manifests/seen_images.h"

namespace cpulens {

struct WrittenLaunch {
  std::vector<std::string> assumptions;
  std::string doubt;  // What the manifest leaves open, as a sentence without its full stop; may be empty.
};

// Configures `runtime` as the container's command, variables and volumes would. `build` is as in Launch.
// `seen` is null unless the runtime is from a recording.
WrittenLaunch ConfigureAsWritten(const WrittenContainer& container, const std::map<std::string, std::string>& build,
                                 bool image_known, const SeenRuntime* seen, Runtime& runtime);

}  // namespace cpulens
