#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api_session.h"
#include "kube/objects.h"

namespace cpulens {

// One request for the changes of this node's pods, on a connection of its own. For one thread.
class PodWatch {
 public:
  struct News {
    std::optional<int> code;  // Of the answer, once. It is 0 if none came.
    std::vector<PodEvent> events;
    // Once it is over: OK if the server has ended it, and Aborted if only a new list can tell what follows.
    std::optional<absl::Status> end;
    absl::Duration retry_after;
  };

  // It asks for the changes after `version`, for a little longer than `length`.
  PodWatch(const ApiConfig& config, const std::string& version, absl::Duration length);

  // Waits at most until `wake_fd` is readable or `timeout` has passed. REQUIRES: it is not over.
  News Receive(absl::Duration timeout, int wake_fd);

  bool accepted() const { return accepted_; }
  absl::Duration age() const;

 private:
  std::optional<absl::Status> TakeEvents(std::vector<PodEvent>& events);

  const ApiConfig& config_;
  const absl::Duration began_;
  ApiSession session_;
  bool accepted_ = false;
  size_t searched_ = 0;  // So much of the body has no line's end.
};

}  // namespace cpulens
