// The agent where it may start few tasks, and on a kernel that lacks today's system calls.
#include <seccomp.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "live/fixture.h"
#include "support/fake_node.h"

namespace cpulens::test {
namespace {

using Constraints = WatchedJvmTest;

class ConstrainedNode : public Node {
 public:
  ConstrainedNode(const Node& node, std::function<bool()> constrain) : node_(node), constrain_(std::move(constrain)) {}

  Flags flags() const override { return node_.flags(); }
  void Enter() const override {
    node_.Enter();
    if (!constrain_()) ::_exit(125);
  }

 private:
  const Node& node_;
  const std::function<bool()> constrain_;
};

// The limit counts the tasks of a real uid other than root's, so each test takes one of its own.
bool LimitTasks(rlim_t tasks) {
  const rlimit limit{tasks, tasks};
  return ::setrlimit(RLIMIT_NPROC, &limit) == 0 && ::setresuid(1'000'000 + ::getpid(), 0, 0) == 0;
}

bool RefuseWhatCameAfterLinux41() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  const scmp_arg_cmp creates{2, SCMP_CMP_MASKED_EQ, IN_MASK_CREATE, IN_MASK_CREATE};
  int failed = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(inotify_add_watch), 1, &creates);
  for (const char* call : {"clone3", "close_range", "copy_file_range", "epoll_pwait2", "faccessat2", "membarrier",
                           "openat2", "pidfd_open", "pidfd_send_signal", "preadv2", "pwritev2", "rseq", "statx"})
    failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(call), 0);
  return failed == 0 && seccomp_load(filter) == 0;
}

// As a kernel without seccomp answers.
bool RefuseFilters() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  const scmp_arg_cmp sets{0, SCMP_CMP_EQ, PR_SET_SECCOMP, 0};
  return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1, &sets) == 0 &&
         seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(seccomp), 0) == 0 && seccomp_load(filter) == 0;
}

TEST_F(Constraints, WithoutAFilterOnlyARecordedNodeIsRead) {
  const Finished live = CallOn(ConstrainedNode(node(), RefuseFilters), {{"--list", ""}});
  EXPECT_EQ(live.status, 2);
  EXPECT_EQ(live.out, "");
  EXPECT_EQ(Occurrences(live.err, "no seccomp filter"), 1) << live.err;

  const NodeFiles files("node-b");
  const Finished recorded = CallOn(ConstrainedNode(files, RefuseFilters), {{"--inspect", "shop/ignite-1000m"}});
  EXPECT_EQ(recorded.out, files.Call({"--inspect", "shop/ignite-1000m"}).out);
  EXPECT_THAT(recorded.out, HasSubstr("shares_read_as_unset"));
  EXPECT_EQ(Occurrences(recorded.err, "no seccomp filter"), 1) << recorded.err;
}

TEST_F(Constraints, FortyTasksAreEnough) {
  LiveContainer app(node(), "search");
  StartJvm(app);
  const Agent agent(ConstrainedNode(node(), [] { return LimitTasks(40); }), {{"--web.health-address", "127.0.0.1:0"}});
  EXPECT_EQ(agent.Scrape().Value("cpulens_runtime_cpus"), 2);
  EXPECT_EQ(Request(agent.health_port(), "GET", "/healthz").status, 200);
}

TEST_F(Constraints, TooFewTasksAreAnErrorThatSaysSo) {
  const Finished done =
      CallOn(ConstrainedNode(node(), [] { return LimitTasks(12); }), {{"--web.listen-address", "127.0.0.1:0"}});
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("raise the limit on tasks"));
}

TEST_F(Constraints, AnOldKernelStillGivesEvents) {
  const Agent agent(ConstrainedNode(node(), RefuseWhatCameAfterLinux41));
  LiveContainer app(node(), "search");
  StartJvm(app);
  ASSERT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 2));
  app.SetQuota(1);
  EXPECT_TRUE(agent.Shows("cpulens_runtime_cpus", {}, 1));
  EXPECT_EQ(agent.Scrape().Value("cpulens_watch_mode", {{"mode", "inotify"}}), 1);
  EXPECT_THAT(agent.log(), Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace cpulens::test
