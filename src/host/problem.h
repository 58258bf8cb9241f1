#pragma once

#include <absl/status/status.h>

#include <array>
#include <string>
#include <vector>

#include "host/text.h"

namespace cpulens {

// Something that could not be read. It holds no text from a container, so it can be shown anywhere.
struct Problem {
  std::string reason;  // One of kProblemReasons: the label of the error counter.
  std::string text;    // For people: "libjvm.so is not a regular file".
  bool operator==(const Problem&) const = default;
};

inline constexpr std::array kProblemReasons = {"crashed",     "denied",  "io",        "malformed",
                                               "not_regular", "timeout", "too_large", "too_many"};

// The status for a failed system call. A file that is absent and one whose process or cgroup is gone are NotFound.
absl::Status ErrnoError(int error, string_view operation, string_view path);

// `what` names the file's role, never its path.
Problem ProblemFrom(const absl::Status& status, string_view what);

// Adds `problem` unless it is there already or the list is full.
void AddProblem(std::vector<Problem>& problems, Problem problem);

}  // namespace cpulens
