#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>

#include "host/cpu_list.h"
#include "host/dir.h"
#include "host/mounts.h"
#include "host/sandbox.h"
#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

TEST(Sanitizing, KeepsTextAndDefusesTheRest) {
  EXPECT_EQ(Sanitize("größe 日本"), "größe 日本");
  EXPECT_EQ(Sanitize("a\x1b[2Jb\r\n"), "a?[2Jb??");
  EXPECT_EQ(Sanitize("\xff\xc0\xaf\xed\xa0\x80\xe2\x82"), "????????");
  EXPECT_EQ(Sanitize(std::string("\xc2\x9b") + "a\xe2\x80" + "\xae"), "?a?");
  EXPECT_EQ(Sanitize("aaaö", 4), "aaa...");
  EXPECT_EQ(Sanitize("a\uFEFF\u2028\U000E0041z"), "a???z");
  EXPECT_EQ(CountCharacters("größe\xff"), 6U);
}

TEST(CpuLists, HaveGapsAndRefuseNonsense) {
  EXPECT_EQ(CpuList::Parse("0,2-7\n")->size(), 7);
  EXPECT_EQ(CpuList::Parse("5,1-3,2-4")->ToString(), "1-5");
  EXPECT_EQ(CpuList::Parse("0-3,8-11")->Intersect(*CpuList::Parse("2-9")).ToString(), "2-3,8-9");
  for (const char* text : {"3-1", "a", "1,", "1,,2", "-1", "0-99999999999", "0-70000"})
    EXPECT_FALSE(CpuList::Parse(text)) << text;
}

TEST(Mountinfo, SkipsMalformedLinesAndUnescapes) {
  const auto mounts = ParseMountinfo(
      "garbage\n1 2 0:3 / - x\n30 22 0:25 /a\\040b /sys/fs/cgroup/cpu ro master:6 - cgroup  rw,cpuacct,cpu");
  ASSERT_EQ(mounts.size(), 1U);
  EXPECT_EQ(mounts[0].root, "/a b");
  EXPECT_TRUE(mounts[0].has_optional_field);
  EXPECT_TRUE(ListHas(mounts[0].options, "cpu"));
  EXPECT_FALSE(ListHas("rw,cpuacct,cpuset", "cpu"));
}

class ConfinedDir : public ::testing::Test {
 protected:
  ConfinedDir() {
    WriteFile(temp_ / "secret", "outside");
    WriteFile(temp_ / "root/secret", "inside");
  }
  absl::StatusOr<std::string> Read(const char* path) {
    const auto file = Dir::Open(temp_ / "root")->OpenUntrusted(path);
    return file.ok() ? file->ReadAll(1024) : file.status();
  }
  TempDir temp_;
};

TEST_F(ConfinedDir, NoPathLeadsOut) {
  MakeLink(temp_ / "root/d/absolute", "/secret");
  MakeLink(temp_ / "root/d/relative", "../../../secret");
  MakeLink(temp_ / "root/up", "..");
  MakeLink(temp_ / "root/host", temp_ / "secret");
  for (const char* path : {"../secret", "d/absolute", "d/relative", "up/secret", "/d/../../secret"})
    EXPECT_EQ(Read(path).value_or(""), "inside") << path;
  EXPECT_TRUE(absl::IsNotFound(Read("host").status()));
}

TEST_F(ConfinedDir, OnlyRegularFilesOfBoundedSizeAreRead) {
  ASSERT_EQ(::mkfifo((temp_ / "root/fifo").c_str(), 0600), 0);
  MakeLink(temp_ / "root/loop", "loop");
  for (const char* path : {"fifo", "loop", "."}) EXPECT_TRUE(absl::IsFailedPrecondition(Read(path).status())) << path;
  std::filesystem::resize_file(temp_ / "root/secret", uint64_t{8} << 30);
  EXPECT_TRUE(absl::IsResourceExhausted(Read("secret").status()));
}

TEST_F(ConfinedDir, DevicesAndKernelFilesAreRefused) {
  const auto root = Dir::Open("/");
  EXPECT_TRUE(absl::IsFailedPrecondition(root->OpenUntrusted("dev/zero").status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(root->OpenUntrusted("proc/version").status()));
}

// Exits with the number of calls that were not denied. With these arguments none could do anything if allowed.
void TryDeniedCalls(Role role, std::vector<int> calls) {
  if (!Confine(role).ok()) ::_exit(100);
  calls.insert(calls.end(), {SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd,
                             SYS_open_by_handle_at, SYS_execve, SYS_execveat});
  int allowed = 0;
  for (const int call : calls) allowed += ::syscall(call, -1, -1, -1, -1, -1, -1) == -1 && errno == EPERM ? 0 : 1;
  const ReadCapabilities kept = CurrentReadCapabilities();
  ::_exit(allowed + (role == Role::kServer && (kept.sys_ptrace || kept.dac_read_search) ? 1 : 0));
}

TEST(SandboxDeathTest, DeniesWhatWouldChangeAProcessOrLeaveTheContainer) {
  EXPECT_EXIT(TryDeniedCalls(Role::kServer, {}), ::testing::ExitedWithCode(0), "");
  EXPECT_EXIT(TryDeniedCalls(Role::kReader, {SYS_socket, SYS_connect, SYS_openat, SYS_mkdirat, SYS_unlinkat}),
              ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace cpulens::test
