// A container's load over the last day, in steps.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/json_io.h"

namespace cpulens {

inline constexpr absl::Duration kRetention = absl::Hours(24);
inline constexpr absl::Duration kLongestStep = absl::Minutes(5);

// The value of --since. An error says how to write it.
absl::StatusOr<absl::Duration> ParseSince(string_view text);

struct Interval {
  absl::Time from;
  absl::Time to;

  absl::Duration length() const { return to - from; }
  bool operator==(const Interval&) const = default;
};

// The means over some time.
class LoadStep {
 public:
  // Each is for one second. They are stored in this order, which has those last that are most often 0.
  enum Rate { kUsage, kPeriods, kPressure, kThrottledPeriods, kStalled, kThrottledSeconds, kByParent, kRates };

  // No rate is known. REQUIRES: it lasts at most 24 days.
  explicit LoadStep(Interval interval);

  // As it is stored: the milliseconds since `previous` and its own, and then the rates in ten-thousandths.
  using Numbers = std::array<std::optional<int64_t>, 2 + kRates>;
  Numbers ToNumbers(absl::Time previous) const;
  static LoadStep FromNumbers(const Numbers& numbers, absl::Time previous);

  Interval interval() const;
  double seconds() const { return ms_ / 1e3; }
  std::optional<double> Get(Rate rate) const;
  void Set(Rate rate, std::optional<double> value);

  LoadStep During(Interval interval) const;  // The same rates.
  void Absorb(const LoadStep& next);         // It grows by the length of `next`.

 private:
  int64_t end_ms_;
  int32_t ms_;
  std::array<float, kRates> rates_{};  // NaN if it is not known.
};

// The latest steps are as they were measured. Older ones are joined into the clock's five minutes.
class LoadHistory {
 public:
  static constexpr size_t kFineSteps = 12;
  static constexpr size_t kOpenSteps = kFineSteps + 1;  // Append changes no earlier one.

  // Leaves out the part that an earlier step covers, and cuts a long step up.
  void Append(LoadStep step);

  // Adds what `other` knows of the time before and after this one.
  void Merge(LoadHistory other);

  void DropBefore(absl::Time time);  // Only whole steps.
  LoadHistory Since(absl::Time time) const;
  LoadHistory Shifted(absl::Duration by) const;

  // As one step whose length is their sum. REQUIRES: it is not empty, like the next.
  LoadStep Mean() const;
  // The step with the largest stalled share or, if none has any, with the most usage.
  const LoadStep& Worst() const;

  bool empty() const { return steps_.empty(); }
  Interval interval() const { return {steps_.front().interval().from, steps_.back().interval().to}; }
  const std::vector<LoadStep>& steps() const { return steps_; }

  // docs/internals/formats.md has the form.
  friend void EncodeWhole(const LoadHistory& history, JsonOut out);
  friend void DecodeWhole(const JsonIn& in, LoadHistory& history);

 private:
  void Push(const LoadStep& step);
  void Coarsen(size_t index);

  std::vector<LoadStep> steps_;
};

}  // namespace cpulens
