#include "model/load_history.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/fields.h"

namespace cpulens {
namespace {

constexpr absl::Duration kShortestStep = absl::Milliseconds(1500);  // In less, single periods show as peaks.
constexpr absl::Duration kShortestGap = absl::Milliseconds(500);    // Two agents' clocks can differ by less.
constexpr double kStoredPerUnit = 1e4;
constexpr double kMaxRate = 1e7;

absl::Time CellAfter(absl::Time time) {
  return absl::UnixEpoch() + absl::Floor(time - absl::UnixEpoch(), kLongestStep) + kLongestStep;
}

bool IsShare(LoadStep::Rate rate) { return rate == LoadStep::kStalled || rate == LoadStep::kPressure; }

LoadStep::Rate RateAt(size_t index) { return static_cast<LoadStep::Rate>(index); }

}  // namespace

absl::StatusOr<absl::Duration> ParseSince(string_view text) {
  absl::Duration since = kRetention;
  if ((text == "1d" || absl::ParseDuration(text, &since)) && since >= absl::Seconds(1) && since <= kRetention)
    return since;
  return absl::InvalidArgumentError("write a time from 1s to 24h, like 30m or 24h: the agent keeps one day");
}

LoadStep::LoadStep(Interval interval)
    : end_ms_(absl::ToUnixMillis(interval.to)), ms_(static_cast<int32_t>(end_ms_ - absl::ToUnixMillis(interval.from))) {
  rates_.fill(std::numeric_limits<float>::quiet_NaN());
}

LoadStep::Numbers LoadStep::ToNumbers(absl::Time previous) const {
  Numbers numbers{absl::ToInt64Milliseconds(interval().from - previous), ms_};
  for (size_t i = 0; i < kRates; ++i) {
    if (const auto rate = Get(RateAt(i))) numbers.at(2 + i) = std::llround(*rate * kStoredPerUnit);
  }
  return numbers;
}

LoadStep LoadStep::FromNumbers(const Numbers& numbers, absl::Time previous) {
  const absl::Time from = previous + absl::Milliseconds(numbers[0].value_or(0));
  LoadStep step({from, from + absl::Milliseconds(numbers[1].value_or(0))});
  for (size_t i = 0; i < kRates; ++i) {
    if (const auto& number = numbers.at(2 + i)) step.Set(RateAt(i), static_cast<double>(*number) / kStoredPerUnit);
  }
  return step;
}

Interval LoadStep::interval() const { return {absl::FromUnixMillis(end_ms_ - ms_), absl::FromUnixMillis(end_ms_)}; }

std::optional<double> LoadStep::Get(Rate rate) const {
  return std::isnan(rates_.at(rate)) ? std::nullopt : std::optional<double>(rates_.at(rate));
}

void LoadStep::Set(Rate rate, std::optional<double> value) {
  if (value) rates_.at(rate) = static_cast<float>(std::clamp(*value, 0.0, IsShare(rate) ? 1 : kMaxRate));
}

LoadStep LoadStep::During(Interval interval) const {
  LoadStep step(interval);
  step.rates_ = rates_;
  return step;
}

void LoadStep::Absorb(const LoadStep& next) {
  const double weight = next.seconds() / (seconds() + next.seconds());
  for (size_t i = 0; i < kRates; ++i) {
    const auto theirs = next.Get(RateAt(i));
    if (theirs) Set(RateAt(i), std::lerp(Get(RateAt(i)).value_or(*theirs), *theirs, weight));
  }
  end_ms_ = next.end_ms_;
  ms_ += next.ms_;
}

void LoadHistory::Append(LoadStep step) {
  auto [from, to] = step.interval();
  if (!empty() && from < interval().to + kShortestGap) from = interval().to;
  while (from < to) {
    const absl::Time until = to - from > kLongestStep ? CellAfter(from) : to;
    Push(step.During({std::exchange(from, until), until}));
  }
}

void LoadHistory::Push(const LoadStep& step) {
  if (!empty() && interval().to == step.interval().from) {
    const absl::Duration last = steps_.back().interval().length();
    const absl::Duration next = step.interval().length();
    if (std::min(last, next) < kShortestStep && last + next <= kLongestStep) return steps_.back().Absorb(step);
  }
  steps_.push_back(step);
  if (steps_.size() > kFineSteps) Coarsen(steps_.size() - kFineSteps - 1);
}

void LoadHistory::Coarsen(size_t index) {
  const auto at = [&](size_t place) { return steps_.begin() + static_cast<std::ptrdiff_t>(place); };
  const LoadStep step = steps_[index];
  const auto [from, to] = step.interval();
  const absl::Time cell_end = CellAfter(from);
  if (to > cell_end) {
    steps_[index] = step.During({from, cell_end});
    steps_.insert(at(index + 1), step.During({cell_end, to}));
  }
  if (index == 0) return;
  const Interval before = steps_[index - 1].interval();
  if (before.to != from || CellAfter(before.from) != cell_end) return;
  steps_[index - 1].Absorb(steps_[index]);
  steps_.erase(at(index));
}

void LoadHistory::Merge(LoadHistory other) {
  if (empty() || (!other.empty() && other.interval().from < interval().from)) std::swap(steps_, other.steps_);
  for (const LoadStep& step : other.steps_) Append(step);
}

void LoadHistory::DropBefore(absl::Time time) {
  steps_.erase(steps_.begin(),
               absl::c_find_if(steps_, [&](const LoadStep& step) { return step.interval().to > time; }));
}

LoadHistory LoadHistory::Since(absl::Time time) const {
  const auto is_over = [&](const LoadStep& step) { return step.interval().to - time < absl::Milliseconds(1); };
  LoadHistory later;
  later.steps_.assign(absl::c_partition_point(steps_, is_over), steps_.end());
  if (!later.empty() && later.interval().from < time)
    later.steps_[0] = later.steps_[0].During({time, later.steps_[0].interval().to});
  return later;
}

LoadHistory LoadHistory::Shifted(absl::Duration by) const {
  by = absl::Trunc(by, absl::Milliseconds(1));
  LoadHistory shifted = *this;
  if (by == absl::ZeroDuration()) return shifted;
  for (LoadStep& step : shifted.steps_) step = step.During({step.interval().from + by, step.interval().to + by});
  return shifted;
}

LoadStep LoadHistory::Mean() const {
  LoadStep mean = steps_.front();
  for (size_t i = 1; i < steps_.size(); ++i) mean.Absorb(steps_[i]);
  return mean;
}

const LoadStep& LoadHistory::Worst() const {
  // A remnant of a few seconds must not beat the minutes around it.
  const double enough = std::min(60.0, std::ranges::max_element(steps_, {}, &LoadStep::seconds)->seconds() / 2);
  return *std::ranges::max_element(steps_, {}, [&](const LoadStep& step) {
    const double weight = std::min(1.0, step.seconds() / enough);
    return std::pair(weight * step.Get(LoadStep::kStalled).value_or(0),
                     weight * step.Get(LoadStep::kUsage).value_or(0));
  });
}

void EncodeWhole(const LoadHistory& history, JsonOut out) {
  out.MakeArray();
  absl::Time last = absl::UnixEpoch();
  for (const LoadStep& step : history.steps_) {
    const LoadStep::Numbers numbers = step.ToNumbers(std::exchange(last, step.interval().to));
    size_t count = numbers.size();
    while (count > 2 && numbers.at(count - 1) == 0) --count;
    const JsonOut list = out.Append();
    for (size_t i = 0; i < count; ++i) Encode(numbers.at(i), list.Append());
  }
}

void DecodeWhole(const JsonIn& in, LoadHistory& history) {
  constexpr absl::Duration kLatest = absl::Hours(24 * 365 * 8000);
  absl::Time last = absl::UnixEpoch();
  absl::Duration covered;
  in.ForEachElement([&](const JsonIn& list) {
    LoadStep::Numbers numbers;
    numbers.fill(0);
    size_t count = 0;
    list.ForEachElement([&](const JsonIn& number) {
      if (count < numbers.size()) Decode(number, numbers.at(count++));
    });
    const absl::Duration gap = absl::Milliseconds(numbers[0].value_or(-1));
    const absl::Duration length = absl::Milliseconds(numbers[1].value_or(0));
    covered += length;
    if (gap < absl::ZeroDuration() || last + gap > absl::UnixEpoch() + kLatest || length <= absl::ZeroDuration() ||
        length > kLongestStep || covered > 2 * kRetention)
      throw DecodeError("has a time that is out of range");
    last = history.steps_.emplace_back(LoadStep::FromNumbers(numbers, last)).interval().to;
  });
}

}  // namespace cpulens
