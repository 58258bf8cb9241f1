// --record.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "cli/commands.h"
#include "cli/node_facts.h"
#include "host/log.h"

namespace cpulens {
namespace {

// It can be a pipe, or a file in a folder that the process may no longer write to.
absl::Status Overwrite(const Fd& file, const std::string& path, string_view text) {
  struct stat info {};
  const bool regular = ::fstat(file.get(), &info) == 0 && S_ISREG(info.st_mode);
  if (regular && ::ftruncate(file.get(), 0) != 0) return ErrnoError(errno, "write", path);
  return WriteAll(file, text) ? absl::OkStatus() : ErrnoError(errno, "write", path);
}

}  // namespace

absl::StatusOr<int> WriteRecording(const Flags& flags, Writer print) {
  const auto startup = StartUp(flags);
  if (!startup.ok()) return startup.status();
  auto recording = ReadNode(flags, *startup);
  if (!recording.ok()) return recording.status();
  for (const std::string& missing : recording->node.missing) Log("--kube-objects lacks " + missing);
  std::erase_if(recording->containers,
                [&](const Recording::Container& container) { return !flags.Admit(container.facts.identity); });
  const std::string text = EncodeRecording(*recording);
  if (!startup->record_file.valid()) {
    print(text);
  } else if (auto status = Overwrite(startup->record_file, flags.record_to, text); !status.ok()) {
    return status;
  }
  return kExitOk;
}

}  // namespace cpulens
