#pragma once

#include "cgroup/container.h"

namespace cpulens {

// Sums up one container's events between two readings. They must be noted in their order.
class ActivityLog {
 public:
  void NoteWrite() { NoteAnyWrite(activity_.written); }
  void NoteWriteAbove() { NoteAnyWrite(activity_.written_above); }
  void NoteEntry() { entered_ = may_have_entered_ = true; }

  // cgroup.events reports an entry late, and a new sub-cgroup or a lost event can hide one.
  void NotePossibleEntry() { may_have_entered_ = true; }

  bool has_write() const { return activity_.written || activity_.written_above; }

  // `watched`: it has all its watches now.
  Activity Take(bool watched) {
    Activity activity = activity_;
    activity.watched = activity.watched && watched;
    activity.entered_after_writes = entered_ && !written_after_entry_;
    *this = {};
    activity_.watched = watched;
    return activity;
  }

 private:
  void NoteAnyWrite(bool& flag) {
    flag = true;
    written_after_entry_ = written_after_entry_ || may_have_entered_;
  }

  Activity activity_;
  bool entered_ = false;
  bool may_have_entered_ = false;
  bool written_after_entry_ = false;
};

}  // namespace cpulens
