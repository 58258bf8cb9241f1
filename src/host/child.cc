#include "host/child.h"

#include <absl/algorithm/container.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "host/clock.h"
#include "host/problem.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

bool OpenPipe(Fd& read_end, Fd& write_end) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  read_end = Fd(ends[0]);
  write_end = Fd(ends[1]);
  return true;
}

}  // namespace

bool IsOnPath(string_view program) {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  return absl::c_any_of(absl::StrSplit(path != nullptr ? path : "", ':', absl::SkipEmpty()), [&](string_view folder) {
    return ::access(absl::StrCat(folder, "/", program).c_str(), X_OK) == 0;
  });
}

absl::StatusOr<std::unique_ptr<Child>> Child::Start(std::vector<std::string> command, Place place) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::unique_ptr<Child> child(new Child());
  Fd output;
  Fd messages;
  if (!OpenPipe(child->output_, output) || !OpenPipe(child->messages_, messages))
    return ErrnoError(errno, "start", command[0]);
  const int parent = ::getpid();
  const int pid = ::fork();
  if (pid < 0) return ErrnoError(errno, "start", command[0]);
  if (pid == 0) {
    if (place == Place::kBackground) {
      ::setpgid(0, 0);
      ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(messages.get(), STDERR_FILENO);
    if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent) ::execvp(arguments[0], arguments.data());
    ::_exit(127);
  }
  child->pid_ = pid;
  child->place_ = place;
  if (place == Place::kTerminal) child->its_output_ = std::move(output);
  return child;
}

Child::~Child() {
  if (pid_ == 0) return;
  if (place_ == Place::kBackground) ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

// It is not reaped, so its id stays its own.
std::optional<int> Child::ExitStatus() const {
  siginfo_t info{};
  if (::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

// The kernel signals the owner of a pipe's one end when the other is closed.
void Child::TakeAlong(int descendant) const {
  ::fcntl(its_output_.get(), F_SETOWN, descendant);
  ::fcntl(its_output_.get(), F_SETSIG, SIGKILL);
  ::fcntl(its_output_.get(), F_SETFL, O_ASYNC);
}

bool ReadSome(const Fd& pipe, std::string& text) {
  std::array<char, 16384> buffer{};
  const ssize_t bytes = TEMP_FAILURE_RETRY(::read(pipe.get(), buffer.data(), buffer.size()));
  if (bytes > 0) text.append(buffer.data(), bytes);
  return bytes > 0;
}

absl::StatusOr<ChildOutput> RunToEnd(std::vector<std::string> command, absl::Duration timeout, size_t max_bytes) {
  constexpr size_t kMaxMessageBytes = 16384;
  SystemClock clock;
  const absl::Duration deadline = clock.Steady() + timeout;
  ASSIGN_OR_RETURN(const auto child, Child::Start(std::move(command), Child::Place::kBackground));
  ChildOutput result;
  std::vector<int> open = {child->output().get(), child->messages().get()};
  // Its own children can hold the pipes open after its end.
  for (std::optional<int> status; clock.Steady() < deadline; status = child->ExitStatus()) {
    const std::vector<int> ready = clock.WaitForInput(open, absl::Milliseconds(status ? 0 : open.empty() ? 1 : 100));
    if (status && ready.empty()) {
      result.status = *status;
      return result;
    }
    for (const int fd : ready) {
      const bool is_output = fd == child->output().get();
      if (!ReadSome(is_output ? child->output() : child->messages(), is_output ? result.output : result.messages))
        std::erase(open, fd);
    }
    result.messages.resize(std::min(result.messages.size(), kMaxMessageBytes));
    if (result.output.size() > max_bytes)
      return absl::OutOfRangeError(absl::StrCat("the answer is over ", max_bytes >> 20U, " MiB"));
  }
  return absl::DeadlineExceededError("timed out after " + absl::FormatDuration(timeout));
}

}  // namespace cpulens
