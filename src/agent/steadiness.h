#pragma once

#include <absl/time/time.h>

#include <optional>

#include "cgroup/container.h"

namespace cpulens {

// When a runtime can have read its limits.
struct StartBounds {
  absl::Time forked;  // When its process began, which is before any exec.
  absl::Time after;
  std::optional<absl::Time> by;  // Nothing while it may still be to come.
};

// Since when one container's limits are known to have stood still. Events carry no time and the agent can be held up
// anywhere, so nothing here rests on a reading having come promptly.
class Steadiness {
 public:
  // One reading of the container's cgroup.
  struct Reading {
    absl::Time time;         // Of its end.
    absl::Time heard_until;  // Every write before this is in its activity, or in an earlier reading's.
    Activity activity;
    bool changed = false;  // Its limits are not the last reading's.
    bool vacant = false;   // It has no process.
  };

  // `from_birth`: the cgroup was seen to appear.
  Steadiness(absl::Time now, bool from_birth);

  // False if the limits may have moved since the last reading, so that a new stretch begins.
  bool Note(const Reading& reading);

  // The processes of one of this stretch's readings were all the container runtime's own.
  void NoteOnlyLaunchers() { began_vacant_ = true; }

  bool Precedes(const StartBounds& start) const;
  bool Outlasts(const StartBounds& start) const { return start.by && *start.by <= until_; }

  // The limits were being written at a time that can have been after the start.
  bool CastsDoubtOn(const StartBounds& start) const { return !Precedes(start) && disturbed_at_ > start.after; }

  absl::Time since() const { return since_; }

 private:
  const absl::Time watching_since_;
  absl::Time since_;
  absl::Time until_ = absl::InfinitePast();
  absl::Time disturbed_at_;
  bool began_vacant_ = false;  // Whatever runs now came within this stretch.
  bool was_vacant_ = false;    // At the last reading.
};

}  // namespace cpulens
