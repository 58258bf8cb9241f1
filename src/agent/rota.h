#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace cpulens {

// When a glance at a container is not enough. Times are the container's CPU time: nothing starts without some.
class Rota {
 public:
  static constexpr int kMaxRescansPerProbe = 6;
  static constexpr int kMaxRescansPerReading = 30;

  // Containers that are found together take their turns apart.
  explicit Rota(uint64_t key)
      : unread_(static_cast<int>(key % kMaxRescansPerReading)), cached_(key % kMaxRescansCached) {}

  // Once at each rescan.
  bool IsReadingDue(int rescans_per_reading) {
    ++unprobed_;
    if (++unread_ < rescans_per_reading) return false;
    unread_ = 0;
    return true;
  }
  void NoteRescan(double seconds, size_t containers) {
    used_ = seconds - std::exchange(at_rescan_, seconds);
    // One container for each rescan, on average.
    afresh_ = ++cached_ >= std::clamp(containers, kMinRescansCached, kMaxRescansCached);
  }

  // At a rescan, between those two.
  bool IsProbeDue(double seconds) const {
    return unprobed_ >= kMaxRescansPerProbe || seconds - at_rescan_ > 2 * used_ + kMinSurgeSeconds;
  }

  // At a look. One more probe follows the last work, since a reader lets a process rest between two examinations.
  bool HasWorked(double seconds) {
    const bool works = seconds - std::exchange(at_look_, seconds) > kMinStartSeconds;
    return std::exchange(worked_, works) || works;
  }

  // At a look, with the count of writes above the container. Whether there were some before this look and the last.
  bool AreWritesGoingOn(uint64_t writes) {
    const bool written = std::exchange(writes_, writes) != writes;
    return std::exchange(was_written_, written) && written;
  }

  // Whether the next probe is to read everything again. Some changes, such as a thread's name, show in nothing else.
  bool afresh() const { return afresh_; }
  void NoteProbe() {
    unprobed_ = 0;
    if (std::exchange(afresh_, false)) cached_ = 0;
  }
  void NoteNews() { unprobed_ = kMaxRescansPerProbe; }  // More often follow.

 private:
  static constexpr size_t kMinRescansCached = 12;
  static constexpr size_t kMaxRescansCached = 240;
  static constexpr double kMinStartSeconds = 0.0003;
  static constexpr double kMinSurgeSeconds = 0.001;  // Less is the noise of an idle program.

  int unread_;
  size_t cached_;  // Rescans since the last probe that read everything.
  bool afresh_ = false;
  int unprobed_ = 0;
  double at_rescan_ = 0;
  double used_ = 0;  // Between the last two rescans.
  double at_look_ = 0;
  uint64_t writes_ = 0;
  bool worked_ = true;
  bool was_written_ = false;
};

}  // namespace cpulens
