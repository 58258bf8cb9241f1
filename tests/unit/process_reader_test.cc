// The process reader on this machine's /proc.
#include "process/process_reader.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <functional>
#include <latch>
#include <memory>
#include <thread>
#include <utility>

#include "support/process.h"

namespace cpulens::test {
namespace {

// Puts the kernel's refusal at the one moment that matters. If set, the next read of an `exe` link calls it and is then
// refused.
std::function<void()>& BeforeRefusal() {
  static std::function<void()> action;
  return action;
}

ProcessFacts ProbeWithRefusal(const Child& child, std::function<void()> meanwhile) {
  const auto root = Dir::Open("/");
  ProcessReader process_reader(root.value(), {}, [] {});
  BeforeRefusal() = std::move(meanwhile);
  ProcessFacts process_facts = process_reader.Run({.key = 1, .groups = {{child.pid()}}});
  EXPECT_FALSE(std::exchange(BeforeRefusal(), nullptr)) << "the link was not read";
  return process_facts;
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
  const ProcessFacts process_facts = ProbeWithRefusal(child(), [&] {
    ::kill(child().pid(), SIGKILL);
    child().Wait();
  });
  EXPECT_FALSE(process_facts.maps_denied);
  EXPECT_TRUE(process_facts.problems.empty());
}

// Two threads of this process that have one name.
class NamedThreads {
 public:
  explicit NamedThreads(const char* name) {
    for (std::thread& thread : threads_) thread = std::thread([this] { done_.wait(); });
    Rename(name);
  }
  NamedThreads(const NamedThreads&) = delete;
  NamedThreads& operator=(const NamedThreads&) = delete;
  ~NamedThreads() {
    done_.count_down();
    for (std::thread& thread : threads_) thread.join();
  }
  void Rename(const char* name) {
    for (std::thread& thread : threads_) ::pthread_setname_np(thread.native_handle(), name);
  }

 private:
  std::latch done_{1};
  std::array<std::thread, 2> threads_;
};

TEST(Threads, AreListedAgainAfterAPageFaultAndNamedAgainOnlyOnRequest) {
  const auto root = Dir::Open("/");
  const Proc proc = Proc::Open(root.value()).value();
  auto threads = std::make_unique<NamedThreads>("first");
  ProcStat stat = proc.ReadStat(::getpid()).value();
  ThreadList list;
  double now = 0;
  const auto has = [&](const char* name) {
    for (int look = 0; look < 2; ++look)
      EXPECT_TRUE(list.Update(proc, {::getpid(), stat, ""}, 99, now += 2, [] {}).ok());
    return std::ranges::count(list.groups(), name, &ThreadGroup::name) == 1;
  };
  EXPECT_TRUE(has("first"));
  threads = std::make_unique<NamedThreads>("second");
  ++stat.page_faults;
  EXPECT_TRUE(has("second"));
  threads->Rename("third");
  EXPECT_TRUE(has("second"));
  list.ForgetNames();
  EXPECT_TRUE(has("third"));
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
