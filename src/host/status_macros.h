// Hand an error on to the caller.
#pragma once

#include <absl/status/statusor.h>

#define RETURN_IF_ERROR(...)                                              \
  do {                                                                    \
    if (absl::Status failed = (__VA_ARGS__); !failed.ok()) return failed; \
  } while (false)

// Takes the value out of a StatusOr, as in ASSIGN_OR_RETURN(const Dir root, Dir::Open(path)). It is several statements.
#define ASSIGN_OR_RETURN(target, ...) CPULENS_ASSIGN_AT(__LINE__, target, __VA_ARGS__)
#define CPULENS_ASSIGN_AT(line, target, ...) CPULENS_ASSIGN(line, target, __VA_ARGS__)
#define CPULENS_ASSIGN(line, target, ...)                                \
  auto or_error_##line = (__VA_ARGS__);                                  \
  if (!or_error_##line.ok()) return std::move(or_error_##line).status(); \
  target = *std::move(or_error_##line)  // NOLINT(bugprone-macro-parentheses): it is a declaration.
