#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

namespace cpulens::test {

// The FIFO "gate" in a directory. A program waits at it by reading one byte, as the shell's `read _ <gate` does.
class Gate {
 public:
  explicit Gate(const std::string& directory) {
    const std::string path = directory + "/gate";
    // Held open for reading too, it keeps a byte for a program that has not come yet.
    if (::mkfifo(path.c_str(), 0644) == 0) fifo_ = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (fifo_ < 0) throw std::runtime_error("cannot make " + path);
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { ::close(fifo_); }

  void LetOneThrough() const {
    if (::write(fifo_, "\n", 1) != 1) throw std::runtime_error("cannot write to the gate");
  }

 private:
  int fifo_ = -1;
};

}  // namespace cpulens::test
