#include "agent/node.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <set>

#include "cgroup/members.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

constexpr const char* kInitialPidNamespace = "pid:[4026531836]";

// For sockets and whatever else is opened later.
constexpr size_t kReservedDescriptors = 512;

// Each costs the kernel a page; this many serve 6,000 containers.
constexpr size_t kMaxKeptDescriptors = 32768;

std::string ReadKernelValue(const Dir& root, string_view path) {
  return Sanitize(absl::StripAsciiWhitespace(root.Read(path, 4096).value_or("")));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Node>> Node::Open(const Options& options) {
  ASSIGN_OR_RETURN(auto root, Dir::Open(options.root));
  const size_t watches = options.read_once ? 0 : options.max_watches;
  auto node = std::make_unique<Node>(Node{std::move(root), Watcher(watches)});

  ASSIGN_OR_RETURN(auto hierarchies,
                   options.view_of ? FindHierarchiesOf(node->root, *options.view_of) : FindHierarchies(node->root));
  CgroupTree::Options walk{.below = options.cgroup_root, .units = options.units, .focus = options.focus};
  if (options.view_of && ShowsOnlyAPart(hierarchies)) {
    node->top_path = std::string(ContainerPart(CgroupOf(node->root, *options.view_of, hierarchies.version)));
    walk.top_container = node->top_path;
  }
  if (const size_t limit = options.read_once ? 0 : RaiseDescriptorLimit(); limit > kReservedDescriptors) {
    walk.kept_descriptors = std::min(limit - kReservedDescriptors, kMaxKeptDescriptors);
  }
  ASSIGN_OR_RETURN(node->tree, CgroupTree::Open(node->root, std::move(hierarchies), walk, node->watcher));

  node->capabilities = CurrentReadCapabilities();
  node->wants_watches = watches > 0;
  node->from_inside = options.view_of.has_value();
  node->sees_all_pods =
      !node->from_inside && !absl::StrContains(DirName(absl::StripSuffix(options.cgroup_root, "/")), "kubepods");
  node->hostname = absl::AsciiStrToLower(ReadKernelValue(node->root, "proc/sys/kernel/hostname"));
  node->boot_id = Sanitize(ReadKernelValue(node->root, "proc/sys/kernel/random/boot_id"));
  const auto proc = node->root.Subdir("proc");
  node->live = proc.ok() && proc->filesystem() == Filesystem::kProc;
  if (const auto own = Dir::Open("/proc/self/ns"); own.ok()) {
    node->in_pid_namespace = own->ReadLink("pid").value_or(kInitialPidNamespace) != kInitialPidNamespace;
  }
  return node;
}

// An offline CPU has no topology.
std::optional<int> Node::ReadCores() const {
  const auto cpus = root.Subdir("sys/devices/system/cpu");
  if (!cpus.ok()) return std::nullopt;
  std::set<std::string> cores;
  for (const DirEntry& entry : cpus->List("", CpuList::kMaxCpus).value_or(std::vector<DirEntry>())) {
    if (!ParseInteger<int>(absl::StripPrefix(entry.name, "cpu"))) continue;
    auto siblings = cpus->Read(entry.name + "/topology/thread_siblings_list", 4096);
    if (siblings.ok()) cores.insert(*std::move(siblings));
  }
  return cores.empty() ? std::nullopt : std::optional(static_cast<int>(cores.size()));
}

std::optional<double> Node::ReadUptime() const {
  const std::string text = ReadKernelValue(root, "proc/uptime");
  double seconds = 0;
  return absl::SimpleAtod(text.substr(0, text.find(' ')), &seconds) && std::isfinite(seconds) ? std::optional(seconds)
                                                                                              : std::nullopt;
}

}  // namespace cpulens
