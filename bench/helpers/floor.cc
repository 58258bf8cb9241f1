// The floor: goes through a list every SECONDS, and does nothing with what it reads. Each line of LIST is one of:
//   keep PATH   a file that stays open
//   mask PID    a process's affinity
//   open PATH   a file that is opened anew, at every sixth turn
// Usage: floor SECONDS LIST
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

struct Job {
  std::string how;
  std::string what;
  int fd = -1;
};

bool Do(Job& job, int turn) {
  static std::array<char, 4096> buffer;
  if (job.how == "mask") {
    cpu_set_t mask{};
    return ::sched_getaffinity(std::stoi(job.what), sizeof mask, &mask) == 0;
  }
  if (job.how == "open" && turn % 6 != 0) return true;
  if (job.fd < 0) job.fd = ::open(job.what.c_str(), O_RDONLY);
  if (job.fd < 0 || ::pread(job.fd, buffer.data(), buffer.size(), 0) < 0) return false;
  if (job.how == "open") ::close(std::exchange(job.fd, -1));
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    static_cast<void>(std::fputs("usage: floor SECONDS LIST\n", stderr));
    return 2;
  }
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);

  std::vector<Job> jobs;
  std::ifstream list(argv[2]);
  for (std::string how, what; list >> how >> what;) jobs.push_back({how, what});

  const std::chrono::seconds period(std::stoi(argv[1]));
  const auto began = std::chrono::steady_clock::now();
  for (int turn = 0; !jobs.empty(); std::this_thread::sleep_until(began + ++turn * period)) {
    for (Job& job : jobs) {
      if (Do(job, turn)) continue;
      std::perror(job.what.c_str());
      return 1;
    }
  }
  return 1;
}
