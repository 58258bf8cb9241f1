#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/dir.h"

namespace cpulens {

// One inotify instance. Its events are hints: they say what to read.
class Watcher {
 public:
  struct Event {
    int watch = 0;
    std::string name;
    bool directory = false;  // A subdirectory came or went; else a file was written or created.
  };
  struct Events {
    std::vector<Event> list;
    bool overflowed = false;
    bool all = false;  // None was left in the queue.
  };

  // Holds at most `max_watches`; with 0 it makes no instance.
  explicit Watcher(size_t max_watches);

  // The watch, or nothing if the directory is gone or watched already, or no more watches are to be had.
  std::optional<int> Add(const Dir& base, string_view path);
  void Remove(int watch);
  Events Drain();
  bool HasEvents() const;

  // False from a refused watch until ResetRefusals.
  bool complete() const { return fd_.valid() && !refused_; }
  void ResetRefusals() { refused_ = false; }
  size_t watches() const { return watches_.size(); }
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
  size_t max_watches_;
  std::set<int> watches_;
  bool refused_ = false;
};

}  // namespace cpulens
