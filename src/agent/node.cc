#include "agent/node.h"

#include <absl/strings/ascii.h>

namespace cpulens {
namespace {

constexpr const char* kInitialPidNamespace = "pid:[4026531836]";

// For sockets and whatever else is opened later.
constexpr size_t kReservedDescriptors = 512;

// Each costs the kernel a page; this many serve 3,000 containers.
constexpr size_t kMostKeptDescriptors = 32768;

std::string ReadKernelValue(const Dir& root, string_view path) {
  return Sanitize(absl::StripAsciiWhitespace(root.Read(path, 4096).value_or("")));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Node>> Node::Open(const Flags& flags, bool watch) {
  auto root = Dir::Open(flags.root);
  if (!root.ok()) return root.status();
  auto node = std::make_unique<Node>(Node{*std::move(root), Watcher(watch ? flags.max_watches : 0)});

  CgroupTree::Options options{flags.cgroup_root, 0};
  if (const size_t limit = watch ? RaiseDescriptorLimit() : 0; limit > kReservedDescriptors) {
    options.kept_descriptors = std::min(limit - kReservedDescriptors, kMostKeptDescriptors);
  }
  auto tree = CgroupTree::Open(node->root, options, node->watcher);
  if (!tree.ok()) return tree.status();
  node->tree = *std::move(tree);

  // Before anything large is in memory, and before any secret could be.
  auto readers = ReaderPool::Start(node->root, node->tree->version(), flags.read_timeout);
  if (!readers.ok()) return readers.status();
  node->readers = *std::move(readers);
  node->capabilities = CurrentReadCapabilities();

  if (!flags.kube_objects.empty()) {
    auto objects = ReadObjectFiles(flags.kube_objects);
    if (!objects.ok()) return objects.status();
    node->objects = std::make_shared<const Cluster>(*std::move(objects));
  }
  node->hostname = absl::AsciiStrToLower(ReadKernelValue(node->root, "proc/sys/kernel/hostname"));
  node->boot_id = ReadKernelValue(node->root, "proc/sys/kernel/random/boot_id");
  const auto proc = node->root.Subdir("proc");
  node->live = proc.ok() && proc->filesystem() == Filesystem::kProc;
  if (const auto own = Dir::Open("/proc/self/ns"); own.ok()) {
    node->in_pid_namespace = own->ReadLink("pid").value_or(kInitialPidNamespace) != kInitialPidNamespace;
  }
  if (auto status = Confine(Role::kServer); !status.ok()) return status;
  return node;
}

}  // namespace cpulens
