// The floor: reads a list of files every SECONDS and does nothing with them.
// Each line of LIST is "keep PATH" for a file that can stay open, or "open PATH" for one that must be opened anew.
// Usage: floor SECONDS LIST
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

struct File {
  std::string path;
  bool keep = false;
  int fd = -1;
};

bool Read(File& file) {
  static std::array<char, 4096> buffer;
  if (file.fd < 0) file.fd = ::open(file.path.c_str(), O_RDONLY);
  if (file.fd < 0 || ::pread(file.fd, buffer.data(), buffer.size(), 0) < 0) return false;
  if (!file.keep) {
    ::close(file.fd);
    file.fd = -1;
  }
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

  std::vector<File> files;
  std::ifstream list(argv[2]);
  for (std::string how, path; list >> how >> path;) files.push_back({path, how == "keep"});

  const std::chrono::seconds period(std::stoi(argv[1]));
  for (auto next = std::chrono::steady_clock::now(); !files.empty(); std::this_thread::sleep_until(next += period)) {
    for (File& file : files) {
      if (Read(file)) continue;
      std::perror(file.path.c_str());
      return 1;
    }
  }
  return 1;
}
