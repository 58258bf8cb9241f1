#include "cli/run.h"

#include <absl/strings/str_split.h>

#include <cerrno>
#include <cstdio>
#include <exception>

#include "cli/commands.h"
#include "host/allocator.h"
#include "host/log.h"

namespace cpulens {
namespace {

absl::StatusOr<int> RunMode(const Flags& flags, Writer print) {
  using enum Flags::Mode;
  switch (flags.mode) {
    case kServe:
      return Serve(flags);
    case kPredict:
      return ReportPrediction(flags, print);
    case kCheck:
      return ReportCheck(flags, print);
    case kAudit:
      return ReportAudit(flags, print);
    case kRecord:
      return WriteRecording(flags, print);
    case kInspect:
    case kList:
    case kOnce:
      return ReportOnce(flags, print);
    case kPrint:
      break;
  }
  print(flags.text);
  return kExitOk;
}

absl::StatusOr<int> Run(std::vector<std::string> args) {
  const auto flags = ParseFlags(std::move(args));
  if (!flags.ok()) return flags.status();
  int error = 0;
  auto status = RunMode(*flags, [&](string_view text) {
    if (error == 0 && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) error = errno;
  });
  if (error == 0 && std::fflush(stdout) != 0) error = errno;
  if (error != 0) return ErrnoError(error, "write", "the report");
  return status;
}

}  // namespace

int Main(int argc, char** argv) {
  UseOneArena();
  try {
    const auto status = Run({argv + 1, argv + argc});
    if (status.ok()) return *status;
    for (const auto line : absl::StrSplit(status.status().message(), '\n')) Log(line);
  } catch (const std::exception& error) {
    Log(error.what());
  }
  return kExitError;
}

}  // namespace cpulens
