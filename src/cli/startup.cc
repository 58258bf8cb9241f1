#include "cli/startup.h"

#include "host/sandbox.h"

namespace cpulens {

absl::StatusOr<Startup> StartUp(const Flags& flags) {
  auto node = Node::Open(flags.node);
  if (!node.ok()) return node.status();
  // Before anything large is in memory, and before any secret could be.
  auto readers =
      ReaderPool::Start((*node)->root, {(*node)->tree->version(), !flags.no_read_memory}, flags.read_timeout);
  if (!readers.ok()) return readers.status();
  Startup startup{*std::move(node), *std::move(readers)};
  if (!flags.kube_objects.empty()) {
    auto objects = ReadObjectFiles(flags.kube_objects);
    if (!objects.ok()) return objects.status();
    startup.objects = std::make_shared<const Cluster>(*std::move(objects));
  }
  if (auto status = Confine(Role::kServer); !status.ok()) return status;
  return startup;
}

}  // namespace cpulens
