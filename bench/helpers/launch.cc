// Starts a program as runc does on cgroup v1: in the cgroup JOIN, with a /tmp of its own, and with the cgroup SHOW
// mounted as the root of each hierarchy. Where the two are the same, it is a container and sees the memory hierarchy
// too. Usage: runc JOIN SHOW PROGRAM [ARGUMENT...]
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <map>
#include <string>

namespace {

constexpr std::array kControllers = {"cpu", "cpuacct", "cpuset"};

int Check(int result, const std::string& what) {
  if (result >= 0) return result;
  std::perror(what.c_str());
  ::_exit(127);
}

std::string Hierarchy(const char* controller) { return std::string("/sys/fs/cgroup/") + controller; }

void Join(const std::string& cgroup) {
  for (const char* controller : kControllers) {
    // Moving only the calling thread spares the kernel's global lock, and there is no other thread.
    const std::string path = Hierarchy(controller) + cgroup + "/tasks";
    Check(static_cast<int>(::write(Check(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path), "0", 1)), path);
  }
}

void Show(const std::string& cgroup, bool with_memory) {
  Check(::unshare(CLONE_NEWNS), "unshare");
  Check(::mount("tmpfs", "/tmp", "tmpfs", 0, nullptr), "/tmp");
  std::map<std::string, int> trees;
  const auto keep = [&](const std::string& hierarchy, const std::string& below) {
    const std::string path = hierarchy + below;
    trees[hierarchy] = Check(::open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC), path);
  };
  for (const char* controller : kControllers) keep(Hierarchy(controller), cgroup);
  // Without it a JVM ignores its quota.
  if (with_memory) keep(Hierarchy("memory"), "");
  Check(::umount2("/sys/fs/cgroup", MNT_DETACH), "unmount /sys/fs/cgroup");
  Check(::mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, nullptr), "/sys/fs/cgroup");
  for (const auto& [path, tree] : trees) {
    Check(::mkdir(path.c_str(), 0755), path);
    Check(::move_mount(tree, "", AT_FDCWD, path.c_str(), MOVE_MOUNT_F_EMPTY_PATH), path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    static_cast<void>(std::fputs("usage: runc JOIN SHOW PROGRAM [ARGUMENT...]\n", stderr));
    return 2;
  }
  // Nothing outlives a benchmark that is killed.
  Check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  Join(argv[1]);
  Show(argv[2], std::string(argv[1]) == argv[2]);
  Check(::execv(argv[3], &argv[3]), argv[3]);
}
