#include "cli/startup.h"

#include <unistd.h>

#include "findings/rules.h"
#include "host/log.h"
#include "host/sandbox.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr const char* kDebugRoot = "/host";

// As `kubectl debug node/...` has it.
bool HasNodeMounted() {
  const auto node = Node::Open({.root = kDebugRoot, .read_once = true});
  return node.ok() && (*node)->live;
}

absl::Status OpenNode(const Flags& flags, Startup& startup) {
  Node::Options options = flags.node;
  const bool inspect = flags.filter.target.has_value();
  if (inspect) options.focus = PidOfTarget(*flags.filter.target);
  options.units = options.units || inspect;
  const bool debugs_node = options.read_once && !flags.root_given && HasNodeMounted();
  if (debugs_node) {
    options.root = kDebugRoot;
    Log("reading the node at /host; for this container alone, give --root /");
  }
  if (options.read_once && options.root == "/" && options.cgroup_root.empty()) startup.inside = Inside::Find(options);
  // The token of a pod that is not the agent's is not for cpulens to use unasked.
  if ((!startup.inside && !debugs_node) || flags.api_given) startup.api = flags.api;
  if (startup.inside) return absl::OkStatus();
  ASSIGN_OR_RETURN(startup.node, Node::Open(options));
  return absl::OkStatus();
}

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
  Startup startup;
  RETURN_IF_ERROR(OpenNode(flags, startup));
  ReaderOptions reading{startup.own().tree->version(), !flags.no_read_memory, startup.inside.has_value()};
  if (flags.node.read_once) reading.caller = ::getpid();
  // Before anything large is in memory, and before any secret could be.
  ASSIGN_OR_RETURN(startup.readers, ReaderPool::Start(startup.own().root, reading, flags.read_timeout));
  if (!flags.kube_objects.empty()) {
    ASSIGN_OR_RETURN(auto objects, ReadObjectFiles(flags.kube_objects, KnownNames()));
    startup.objects = std::make_shared<Cluster>(std::move(objects));
  }
  if (!flags.record_to.empty() && flags.record_to != "-") {
    ASSIGN_OR_RETURN(startup.record_file, OutputFile::Open(flags.record_to));
  }
  if (!flags.denied_user_file.empty()) {
    auto file = OutputFile::Open(flags.denied_user_file);
    if (!file.ok()) Log(file.status().message());
    if (file.ok()) startup.denied_user_file = *std::move(file);
  }
  RETURN_IF_ERROR(ConfineSelf(startup.own()));
  if (const absl::Status files = startup.api ? CheckApiFiles(*startup.api) : absl::OkStatus(); !files.ok()) {
    const std::string why = absl::StrCat(files.message(), "; cpulens reads it as uid ", ::geteuid(),
                                         " without capabilities, so the file's mode must allow that");
    if (flags.api_files_given) return absl::PermissionDeniedError(why);
    Log(why);
  }
  return startup;
}

}  // namespace cpulens
