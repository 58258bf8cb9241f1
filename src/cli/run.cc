#include "cli/run.h"

#include <malloc.h>

#include <cerrno>
#include <cstdio>
#include <exception>

#include "cli/calls.h"
#include "host/log.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

absl::StatusOr<int> Run(std::vector<std::string> args) {
  ASSIGN_OR_RETURN(const auto flags, ParseFlags(std::move(args)));
  int error = 0;
  const auto print = [&](string_view text) {
    if (error == 0 && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) error = errno;
  };
  print(flags.text);
  auto status = flags.call != nullptr ? flags.call->run(flags, print) : kExitOk;
  if (error == 0 && std::fflush(stdout) != 0) error = errno;
  if (error != 0) return ErrnoError(error, "write", "the report");
  return status;
}

}  // namespace

int Main(int argc, char** argv) {
  // The server's threads are nearly always idle. One arena for all saves 11 to 14% of the agent's memory.
  ::mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no thread yet.
  try {
    const auto status = Run({argv + 1, argv + argc});
    if (status.ok()) return *status;
    for (const auto line : absl::StrSplit(status.status().message(), '\n', absl::SkipEmpty())) Log(line);
  } catch (const std::exception& error) {
    Log(error.what());
  }
  return kExitError;
}

}  // namespace cpulens
