#include "host/problem.h"

#include <absl/algorithm/container.h>

#include <cerrno>
#include <system_error>

namespace cpulens {

absl::Status ErrnoError(int error, string_view operation, string_view path) {
  const std::string text =
      absl::StrCat("cannot ", operation, " ", Sanitize(path, 1024), ": ", std::generic_category().message(error));
  switch (error) {
    case ENOENT:
    case ESRCH:
    case ENODEV:
    case ENOTDIR:
      return absl::NotFoundError(text);
    case EACCES:
    case EPERM:
      return absl::PermissionDeniedError(text);
    case ELOOP:
    case EXDEV:
    case EISDIR:
    case ENXIO:
      return absl::FailedPreconditionError(text);
    default:
      return absl::UnavailableError(text);
  }
}

Problem ProblemFrom(const absl::Status& status, string_view what) {
  switch (status.code()) {
    case absl::StatusCode::kNotFound:
      return {"io", absl::StrCat(what, " is missing, or is a link out of the container")};
    case absl::StatusCode::kPermissionDenied:
      return {"denied", absl::StrCat(what, " may not be read")};
    case absl::StatusCode::kFailedPrecondition:
      return {"not_regular", absl::StrCat(what, " is not a regular file, or is a loop of links")};
    case absl::StatusCode::kResourceExhausted:
      return {"too_large", absl::StrCat(what, " is larger than cpulens reads")};
    case absl::StatusCode::kDataLoss:
      return {"malformed", absl::StrCat(what, " is truncated or malformed")};
    default:
      return {"io", absl::StrCat(what, " could not be read")};
  }
}

void AddProblem(std::vector<Problem>& problems, Problem problem) {
  constexpr size_t kMaxProblems = 16;
  if (problems.size() < kMaxProblems && !absl::c_linear_search(problems, problem))
    problems.push_back(std::move(problem));
}

}  // namespace cpulens
