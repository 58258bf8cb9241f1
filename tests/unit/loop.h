// The loop in this process, on a node of plain files, with scripted readers and time under the test's control.
#pragma once

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <sys/eventfd.h>

#include <filesystem>

#include "agent/watch_loop.h"
#include "support/files.h"
#include "unit/forecasts.h"
#include "unit/scripted_readers.h"
#include "unit/test_clock.h"

namespace cpulens::test {

// A container is known by the pid of its one process.
class Loop : public ::testing::Test {
 protected:
  Loop() {
    WriteFile(files_ / "root/sys/devices/system/cpu/online", "0-7\n");
    WriteFile(files_ / "root/sys/fs/cgroup/cgroup.controllers", "cpu memory\n");
    std::filesystem::create_directory(files_ / "root/sys/fs/cgroup/docker");
  }

  void StartAgent(size_t watches = 100, const std::string& cgroup_root = "") {
    loop_.reset();
    seen_ = 0;
    node_ = Node::Open({.root = files_ / "root", .cgroup_root = cgroup_root, .max_watches = watches}).value();
    node_->live = true;
    loop_.emplace(WatchLoop::Options{.inventory = {.interval = interval_},
                                     .state_dir = files_ / "state",
                                     .objects = objects_,
                                     .stop_fd = stop_.get()},
                  *node_, readers_, clock_);
  }

  void RunFor(absl::Duration time) {
    for (const absl::Duration end = clock_.Steady() + time; clock_.Steady() < end;) {
      ASSERT_TRUE(loop_->Step(end - clock_.Steady()));
      if (std::exchange(seen_, loop_->revision()) != seen_) snapshot_ = loop_->MakeSnapshot();
    }
  }

  static std::string IdOf(int pid) { return absl::StrFormat("%012d%052d", pid, 0); }
  std::string CgroupOf(int pid) const { return files_ / ("root/sys/fs/cgroup/docker/" + IdOf(pid)); }
  void SetQuota(int pid, int cpus) { WriteFile(CgroupOf(pid) + "/cpu.max", absl::StrCat(cpus * 100000, " 100000\n")); }

  // As the container runtime does: the process joins its cgroup, and gets its limits only then.
  void Create(int pid) {
    readers_.processes[pid] = {.kind = ProcessFacts::Kind::kStarting,
                               .first_start_ticks = static_cast<uint64_t>(clock_.Steady() / absl::Milliseconds(10))};
    WriteFile(CgroupOf(pid) + "/cgroup.procs", absl::StrCat(pid, "\n"));
  }

  // Without a runtime it is a shell. Like the real one, this raises no event.
  void Exec(int pid, const std::optional<Runtime>& runtime = Runtime{"dotnet", "8.0.15"}) {
    ProcessFacts& process_facts = readers_.processes.at(pid);
    process_facts.kind = ProcessFacts::Kind::kRunning;
    if (!runtime) return;
    const int64_t now = absl::ToInt64Microseconds(clock_.Steady());
    process_facts.detected_runtimes = {
        {.runtime = *runtime, .process = {pid, process_facts.first_start_ticks, 1}, .start = {now, now + 1}}};
  }

  void Launch(int pid, int cpus) {
    Create(pid);
    SetQuota(pid, cpus);
    Exec(pid);
  }

  const ContainerReport& ReportOf(int pid) const {
    for (const Snapshot::Container& container : snapshot_->containers) {
      if (container.report->identity.id == IdOf(pid)) return *container.report;
    }
    throw std::out_of_range("it is not in the snapshot");
  }
  const RuntimeReport& RuntimeOf(int pid) const { return ReportOf(pid).runtimes.at(0); }
  StoredContainers Saved() const { return StateDir(files_ / "state", "").ReadHistories(); }

  const TempDir files_;
  const Fd stop_{::eventfd(0, EFD_CLOEXEC)};
  absl::Duration interval_ = absl::Seconds(10);
  TestClock clock_;
  ScriptedReaders readers_{clock_};
  std::shared_ptr<Cluster> objects_;
  std::unique_ptr<Node> node_;
  std::optional<WatchLoop> loop_;
  Revision seen_ = 0;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace cpulens::test
