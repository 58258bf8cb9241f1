// The things that the program does. Each returns its exit status, or an error for main to print.
#pragma once

#include <absl/status/statusor.h>

#include "cli/flags.h"
#include "formats/reports.h"
#include "formats/table.h"

namespace cpulens {

inline constexpr int kExitOk = 0;
inline constexpr int kExitWarning = 1;
inline constexpr int kExitError = 2;
inline constexpr int kExitUnknown = 3;

inline int ExitStatus(const Flags& flags, bool warning, bool unknown) {
  if (warning) return kExitWarning;
  return unknown && flags.strict ? kExitUnknown : kExitOk;
}

absl::StatusOr<int> Serve(const Flags& flags);

// The one-shot calls.
absl::StatusOr<int> ReportOnce(const Flags& flags, Writer print);
absl::StatusOr<int> ReportPrediction(const Flags& flags, Writer print);
absl::StatusOr<int> ReportCheck(const Flags& flags, Writer print);
absl::StatusOr<int> ReportAudit(const Flags& flags, Writer print);
absl::StatusOr<int> WriteRecording(const Flags& flags, Writer print);

// The text of a report that is no table: as it is, or for Markdown in a block.
template <typename Subject>
std::string ForPeople(const Flags& flags, std::string (*report)(const Subject&, const Terminal&),
                      const Subject& subject) {
  return flags.output == Flags::Output::kMarkdown ? MarkdownBlock(report(subject, {}))
                                                  : report(subject, Terminal::OfStandardOutput());
}

}  // namespace cpulens
