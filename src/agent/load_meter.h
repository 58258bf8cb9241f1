#pragma once

#include <optional>
#include <vector>

#include "model/load.h"

namespace cpulens {

// One container's load over time: the samples that bound its window, what parents' quotas add to its counters, and the
// time for which it has stood still. Those two are summed from one reading to the next, so they never fall.
class LoadMeter {
 public:
  // A reading of all levels. `age_seconds` is the container's, if that is known.
  void Note(LoadSample reading, std::optional<double> age_seconds, const Limits& limits);

  // The container's own counters have been read since.
  void NoteOwnCounters() { current_ = false; }
  bool current() const { return current_; }

  // Goes on from another agent's samples, instead of from the container's start.
  void Restore(const std::vector<LoadSample>& samples, const Limits& limits);

  // Ends the window at the last reading.
  void Sample(std::optional<double> pressure_seconds);

  Counters Complete(Counters own, const std::optional<Limits>& limits) const;  // With those sums.
  const std::optional<LoadSample>& reading() const { return reading_; }
  const std::vector<LoadSample>& samples() const { return samples_; }

  // What another agent or a one-shot call needs to go on: the sample before the last, and the last reading.
  std::vector<LoadSample> Stored() const;

 private:
  void Keep(LoadSample sample);

  std::optional<LoadSample> reading_;
  bool current_ = false;
  std::vector<LoadSample> samples_;
};

}  // namespace cpulens
