// --record.
#include "cli/commands.h"
#include "cli/replay.h"
#include "host/log.h"

namespace cpulens {

absl::StatusOr<int> WriteRecording(const Flags& flags, Writer print) {
  const auto startup = StartUp(flags);
  if (!startup.ok()) return startup.status();
  auto recording = ReadNode(flags, *startup);
  if (!recording.ok()) return recording.status();
  for (const std::string& missing : recording->node.missing) Log("--kube-objects lacks " + missing);
  using enum Recording::Scope;
  recording->KeepOnly(flags.narrowing.container.empty() ? kItsNamespaces : kItsWorkloads,
                      [&](const Identity& identity) { return flags.Admit(identity); });
  // That is no error: of a fleet's nodes, many run no pod of a namespace.
  if (const absl::Status status = flags.NothingMatches("on this node"); recording->containers.empty() && !status.ok())
    Log(status.message());

  const std::string text = EncodeRecording(*recording);
  if (!startup->record_file) {
    print(text);
  } else if (auto status = startup->record_file->Replace(text); !status.ok()) {
    return status;
  }
  return kExitOk;
}

}  // namespace cpulens
