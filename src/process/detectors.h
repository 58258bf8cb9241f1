#pragma once

#include <optional>
#include <vector>

#include "process/process.h"
#include "runtimes/runtime.h"

namespace cpulens {

struct Detection {
  std::vector<Runtime> runtimes;
  std::optional<int64_t> started_unix_ms;
  bool worth_another_look = false;  // It has not finished starting.
};

// The runtimes in one process. `parent_args` reads the command line of its parent, if that is in the container.
Detection Detect(Process& process, const std::function<std::vector<std::string>()>& parent_args);

// A Runtime of that name. The version is kept only if it is one.
Runtime MakeRuntime(const char* name, string_view version, const char* source);

// Each adds its runtime if the process has it.
void DetectJava(Process& process, Detection& detection);
void DetectRay(Process& process, const std::function<std::vector<std::string>()>& parent_args, Detection& detection);

// The raylet's --static_resource_list: "name,amount,name,amount". An amount of zero is left out.
void ParseRayResources(string_view list, Runtime& runtime);

}  // namespace cpulens
