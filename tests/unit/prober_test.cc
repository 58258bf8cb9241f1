// The prober on this machine's /proc, with the kernel's refusal put at the one moment that matters.
#include "process/prober.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <functional>
#include <utility>

#include "support/process.h"

namespace cpulens::test {
namespace {

// If set, the next read of an `exe` link calls it and is then refused.
std::function<void()>& BeforeRefusal() {
  static std::function<void()> action;
  return action;
}

Probe ProbeWithRefusal(const Child& child, std::function<void()> meanwhile) {
  const auto root = Dir::Open("/");
  Prober prober(root.value(), {}, [] {});
  BeforeRefusal() = std::move(meanwhile);
  Probe probe = prober.Run({.key = 1, .groups = {{child.pid()}}});
  EXPECT_FALSE(std::exchange(BeforeRefusal(), nullptr)) << "the link was not read";
  return probe;
}

class RefusedLink : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(Eventually([&] { return child().out() == "ready\n"; }));
  }
  Child& child() { return child_; }

 private:
  Child child_{{"sh", "-c", "echo ready; kill -STOP $$"}};
};

TEST_F(RefusedLink, OfAProcessThatLivesOnIsADenial) {
  EXPECT_TRUE(ProbeWithRefusal(child(), [] {}).maps_denied);
}

// As proc_pid_readlink does in Linux 6.1 when the task is reaped after the lookup.
TEST_F(RefusedLink, OfAProcessThatHasJustEndedIsNoDenial) {
  const Probe probe = ProbeWithRefusal(child(), [&] {
    ::kill(child().pid(), SIGKILL);
    child().Wait();
  });
  EXPECT_FALSE(probe.maps_denied);
  EXPECT_TRUE(probe.problems.empty());
}

}  // namespace
}  // namespace cpulens::test

// Takes the place of the C library's in this program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" ssize_t readlinkat(int directory, const char* path, char* target, size_t size) noexcept {
  auto& action = cpulens::test::BeforeRefusal();
  if (!action || std::string_view(path) != "exe") return ::syscall(SYS_readlinkat, directory, path, target, size);
  std::exchange(action, nullptr)();
  errno = EACCES;
  return -1;
}
