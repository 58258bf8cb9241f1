#include "cli/startup.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "host/log.h"
#include "host/sandbox.h"
#include "runtimes/inputs.h"

namespace cpulens {
namespace {

absl::Status ConfineSelf(const Node& node) {
  absl::Status status = Confine(Role::kServer);
  if (!absl::IsUnimplemented(status)) return status;
  if (node.live) {
    return absl::FailedPreconditionError(
        absl::StrCat(status.message(),
                     ", and cpulens reads no live process without one; under an emulator, run the "
                     "file that is built for this machine"));
  }
  Log(absl::StrCat(status.message(), "; the recorded node is read without one"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Startup> StartUp(const Flags& flags) {
  auto node = Node::Open(flags.node);
  if (!node.ok()) return node.status();
  // Before anything large is in memory, and before any secret could be.
  auto readers =
      ReaderPool::Start((*node)->root, {(*node)->tree->version(), !flags.no_read_memory}, flags.read_timeout);
  if (!readers.ok()) return readers.status();
  Startup startup{*std::move(node), *std::move(readers)};
  if (!flags.kube_objects.empty()) {
    auto objects = ReadObjectFiles(flags.kube_objects, AllSettings());
    if (!objects.ok()) return objects.status();
    startup.objects = std::make_shared<const Cluster>(*std::move(objects));
  }
  if (!flags.record_to.empty() && flags.record_to != "-") {
    startup.record_file = Fd(::open(flags.record_to.c_str(), O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666));
    if (!startup.record_file.valid()) return ErrnoError(errno, "write", flags.record_to);
  }
  if (auto status = ConfineSelf(*startup.node); !status.ok()) return status;
  if (const absl::Status files = flags.api ? CheckApiFiles(*flags.api) : absl::OkStatus(); !files.ok()) {
    const std::string why = absl::StrCat(files.message(), "; cpulens reads it as uid ", ::geteuid(),
                                         " without capabilities, so the file's mode must allow that");
    if (flags.api_files_given) return absl::PermissionDeniedError(why);
    Log(why);
  }
  return startup;
}

}  // namespace cpulens
