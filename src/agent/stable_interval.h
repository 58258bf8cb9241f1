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

// The latest interval in which one container's limits are known not to have changed. Events carry no time and the agent
// can be delayed anywhere, so nothing here depends on a reading being prompt.
class StableInterval {
 public:
  // One reading of the container's cgroup.
  struct Reading {
    absl::Time time;          // Of its end.
    absl::Time events_until;  // Every write before this is in its activity, or in an earlier reading's.
    Activity activity;
    bool changed = false;  // Its limits are not the last reading's.
    bool empty = false;    // It has no process.
  };

  StableInterval(absl::Time now, bool seen_created);

  // Returns false if the limits may have changed since the last reading. A new interval then begins.
  bool Extend(const Reading& reading);

  // At some time in this interval, the only processes were the container runtime's own.
  void NoteOnlyLaunchers() { began_empty_ = true; }

  bool BeginsBefore(const StartBounds& start) const;
  bool EndsAfter(const StartBounds& start) const { return start.by && *start.by <= until_; }

  // The limits were written at a time that can have been after the start.
  bool CastsDoubtOn(const StartBounds& start) const { return !BeginsBefore(start) && written_at_ > start.after; }

  absl::Time since() const { return since_; }

 private:
  const absl::Time watching_since_;
  absl::Time since_;
  absl::Time until_ = absl::InfinitePast();
  absl::Time written_at_;
  bool began_empty_ = false;  // Whatever runs now came within this interval.
  bool was_empty_ = false;    // At the last reading.
};

}  // namespace cpulens
