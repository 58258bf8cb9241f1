// On a node with many containers, a rescan only glances at most of them.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <deque>

#include "live/fixture.h"

namespace cpulens::test {
namespace {

// Asynchronous writes raise no inotify event.
bool WriteUnheard(const std::string& path, const std::string& value) {
  aio_context_t context = 0;
  if (::syscall(SYS_io_setup, 1, &context) != 0) return false;
  const int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  iocb request{};
  request.aio_fildes = file;
  request.aio_lio_opcode = IOCB_CMD_PWRITE;
  request.aio_buf = reinterpret_cast<uintptr_t>(value.data());
  request.aio_nbytes = value.size();
  std::array<iocb*, 1> requests = {&request};
  io_event done{};
  const bool written = ::syscall(SYS_io_submit, context, 1, requests.data()) == 1 &&
                       ::syscall(SYS_io_getevents, context, 1, 1, &done, nullptr) == 1 && done.res > 0;
  ::close(file);
  ::syscall(SYS_io_destroy, context);
  return written;
}

using Crowded = LiveTest;

TEST_F(Crowded, TheNextRescanFindsWhatRaisedNoEvent) {
  std::deque<LiveContainer> apps;
  for (const char* pod : {"quota", "parent", "cpuset", "ends"})
    apps.emplace_back(node(), pod).Start({"sleep", "infinity"});
  for (int i = 0; i < 100; ++i) apps.emplace_back(node(), "empty");
  const Agent agent(node(), {{"--interval", "300ms"}});
  const auto after_a_rescan = [&] {
    const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    Metrics last("");
    EXPECT_TRUE(agent.Until(
        [&](const Metrics& metrics) { return (last = metrics).Value("cpulens_last_scan_timestamp_seconds") > now; }));
    return last;
  };
  ASSERT_EQ(after_a_rescan().Find("cpulens_container_info").size(), 4U);

  const std::string quota = IsCgroupV2() ? "/cpu.max" : "/cpu.cfs_quota_us";
  const std::string cpuset = apps[2].directory("cpuset") + "/cpuset.cpus";
  if (!WriteUnheard(apps[0].directory() + quota, "50000")) GTEST_SKIP() << "this kernel has no asynchronous I/O";
  ASSERT_TRUE(WriteUnheard(node().Pod("parent").directory() + quota, "150000"));
  ASSERT_TRUE(WriteUnheard(cpuset, std::to_string(std::stoi(ReadFile(cpuset)))));
  apps[3].Stop();

  const Metrics metrics = after_a_rescan();
  for (const auto& [pod, cpus] : {std::pair{"quota", 0.5}, {"parent", 1.5}, {"cpuset", 1}})
    EXPECT_EQ(metrics.Value("cpulens_container_effective_cpus", {{"pod", pod}}), cpus) << pod;
  EXPECT_EQ(metrics.Find("cpulens_container_info").size(), 3U);
}

// That is why a quick check on v1 ends at the first quota.
TEST_F(Crowded, OnV1AParentsQuotaCannotBeBelowItsChilds) {
  if (IsCgroupV2()) GTEST_SKIP() << "cgroup v2 allows it";
  const LiveContainer app(node(), "search");
  app.SetQuota(2);
  EXPECT_THROW(node().Pod("search").SetQuota(1), std::runtime_error);
}

}  // namespace
}  // namespace cpulens::test
