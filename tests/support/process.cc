#include "support/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace cpulens::test {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string Variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no test changes the environment.
  return value == nullptr ? otherwise : value;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition, std::chrono::milliseconds timeout) {
  const auto give_up = std::chrono::steady_clock::now() + timeout;
  for (std::chrono::milliseconds pause{1}; !condition(); pause = std::min(2 * pause, std::chrono::milliseconds(50))) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

Child::Child(const std::vector<std::string>& argv, const Launching& how) {
  std::vector<std::string> env = how.env;
  env.push_back("PATH=" + Variable("PATH", "/usr/bin:/bin"));
  // LeakSanitizer needs ptrace, which the agent denies itself. The in-process tests keep it on.
  env.emplace_back("ASAN_OPTIONS=detect_leaks=0:exitcode=99");
  env.emplace_back("UBSAN_OPTIONS=exitcode=99");
  env.emplace_back("TSAN_OPTIONS=halt_on_error=1:exitcode=99:suppressions=" + DataPath("tsan-suppressions.txt"));
  const std::vector<char*> arguments = Pointers(argv);
  const std::vector<char*> variables = Pointers(env);
  const std::string out_path = output_ / "out";
  const std::string err_path = output_ / "err";
  WriteFile(out_path, "");
  WriteFile(err_path, "");

  pid_ = ::fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) {
    ::setpgid(pid_, pid_);
    return;
  }
  ::setpgid(0, 0);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(::open(out_path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDOUT_FILENO);
  ::dup2(::open(err_path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
  if (how.in_child) how.in_child();
  ::execvpe(arguments[0], arguments.data(), variables.data());
  ::_exit(127);
}

Child::~Child() {
  ::kill(-pid_, SIGKILL);
  Wait();
}

int Child::Wait(std::chrono::milliseconds timeout) {
  Eventually(
      [&] {
        int status = 0;
        if (status_ < 0 && ::waitpid(pid_, &status, WNOHANG) == pid_) {
          status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
        return status_ >= 0;
      },
      timeout);
  return status_;
}

Finished Run(const std::vector<std::string>& argv, const Launching& how, std::chrono::milliseconds timeout) {
  Child child(argv, how);
  const int status = child.Wait(timeout);
  return {status, child.out(), child.err()};
}

std::string CpulensPath() { return Variable("CPULENS", CPULENS_BINARY); }

Finished RunCpulens(std::vector<std::string> args, const Launching& how) {
  args.insert(args.begin(), CpulensPath());
  return Run(args, how);
}

}  // namespace cpulens::test
