#pragma once

#include <string>
#include <vector>

#include "kube/workloads.h"

namespace cpulens {

// The simple commands of a script for `sh -c`, each as its words. Variables come from `env`; what only running it would
// tell becomes kUnknownText.
std::vector<std::vector<std::string>> SplitScript(string_view script, const WrittenEnv& env);

}  // namespace cpulens
