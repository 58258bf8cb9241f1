#pragma once

#include <optional>
#include <vector>

#include "model/load.h"

namespace cpulens {

// One container's load over time: the samples that bound its window, and what parents' quotas add to its counters.
// That addition is summed from one reading to the next, so it never falls.
class LoadMeter {
 public:
  // A reading of all levels. `age_seconds` is the container's, if that is known.
  void Note(LoadSample reading, std::optional<double> age_seconds);

  // The container's own counters have been read since.
  void NoteOwnCounters() { current_ = false; }
  bool current() const { return current_; }

  // Goes on from another agent's samples, instead of from the container's start.
  void Restore(const std::vector<LoadSample>& samples);

  // Ends the window at the last reading.
  void Sample(std::optional<double> pressure_seconds);

  Counters WithParents(Counters own) const;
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
