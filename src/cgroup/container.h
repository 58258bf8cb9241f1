// The plain facts that the cgroup tree gives.
#pragma once

#include <absl/algorithm/container.h>

#include <optional>
#include <string>
#include <vector>

#include "cgroup/files.h"
#include "cgroup/names.h"
#include "host/problem.h"
#include "model/facts.h"
#include "model/limits.h"

namespace cpulens {

// A cgroup inside a container that has processes.
struct ProcessGroup {
  Limits limits;
  std::vector<int> pids;
  bool operator==(const ProcessGroup&) const = default;
};

// What events have reported of a container since it was last read.
struct Activity {
  bool watched = false;  // It was watched all that time, so nothing else happened.
  bool written = false;  // A limit of its own was written, even unchanged, or its sub-cgroups changed.
  bool written_above = false;
  bool entered_after_writes = false;  // A process joined it, and none had when the last of those writes came.
};

// What a quick check reads of a container whose quotas and cpuset have not changed.
struct QuickCheck {
  Counters counters;
  Activity activity;
};

// The least that can be read of a container.
struct CpuTimeCheck {
  double usage_seconds = 0;
  bool written = false;  // A limit of its own or a parent's was written since it was last read.
};

struct ContainerCgroup {
  std::string path;
  uint64_t inode = 0;  // Tells a cgroup from an earlier one at the same path; 0 on a recorded node.
  ContainerName name;
  std::optional<PodName> pod;
  bool nested = false;           // Inside another container, whose owner may have made it.
  std::optional<Limits> limits;  // Nothing if its files cannot be used; `problems` says why.
  bool can_have_quota = true;    // It or an ancestor has the file for one.
  std::optional<int> pod_share;
  int64_t burst_us = 0;
  std::vector<ProcessGroup> groups;
  bool hidden_processes = false;
  Counters counters;
  std::vector<Problem> problems;
  Activity activity;

  std::vector<int> Pids() const {  // Ascending.
    std::vector<int> pids;
    for (const ProcessGroup& group : groups) pids.insert(pids.end(), group.pids.begin(), group.pids.end());
    absl::c_sort(pids);
    return pids;
  }
};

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
