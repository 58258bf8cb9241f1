#pragma once

#include <sys/stat.h>

#include <fstream>
#include <string>
#include <vector>

#include "support/live_node.h"

namespace cpulens::test {

// A container with a limit of 1 that runs programs/changing.c.
class ChangingContainer : public LiveContainer {
 public:
  ChangingContainer(LiveNode& node, const std::string& pod, const std::string& program,
                    const std::vector<std::string>& env = {})
      : LiveContainer(node, pod), fifo_(node.work() + "/" + pod + ".fifo") {
    ::mkfifo(fifo_.c_str(), 0600);
    SetQuota(1);
    Start({program, fifo_}, env);
    Says("changing", next_);
  }

  // Returns once it has obeyed.
  void Tell(const std::string& command) {
    std::ofstream(fifo_) << command << "\n";
    Says("changing", ++next_);
  }

 private:
  const std::string fifo_;
  int next_ = 1;
};

}  // namespace cpulens::test
