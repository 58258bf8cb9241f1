#include "agent/packed_history.h"

#include <utility>

namespace cpulens {
namespace {

// Seven bits in each byte, the lowest first. 0 stands for a number that is not known.
constexpr uint8_t kMoreBytes = 0x80;

void PackNumbers(const LoadStep::Numbers& numbers, std::vector<uint8_t>& bytes) {
  for (const std::optional<int64_t>& number : numbers) {
    uint64_t rest = number.value_or(-1) + 1;
    for (; rest >= kMoreBytes; rest >>= 7U) bytes.push_back(rest | kMoreBytes);
    bytes.push_back(rest);
  }
}

LoadStep::Numbers UnpackNumbers(std::vector<uint8_t>::const_iterator& next) {
  LoadStep::Numbers numbers;
  for (std::optional<int64_t>& number : numbers) {
    uint64_t value = 0;
    for (unsigned shift = 0, byte = kMoreBytes; byte >= kMoreBytes; shift += 7) {
      byte = *next++;
      value |= uint64_t{byte % kMoreBytes} << shift;
    }
    if (value > 0) number = value - 1;
  }
  return numbers;
}

}  // namespace

void PackedHistory::Append(const LoadStep& step) {
  constexpr size_t kGrowth = 256;  // Doubling would leave much of a day's memory unused.
  latest_.Append(step);
  while (latest_.steps().size() > LoadHistory::kOpenSteps) {
    const LoadStep oldest = latest_.steps().front();
    if (bytes_.capacity() - bytes_.size() < kGrowth / 4) bytes_.reserve(bytes_.size() + kGrowth);
    PackNumbers(oldest.ToNumbers(std::exchange(packed_.to, oldest.interval().to)), bytes_);
    latest_.DropBefore(packed_.to);
  }
}

void PackedHistory::Merge(LoadHistory other) {
  other.Merge(std::exchange(*this, {}).Since());
  for (const LoadStep& step : other.steps()) Append(step);
}

void PackedHistory::DropBefore(absl::Time time) {
  auto first = bytes_.cbegin();
  for (auto next = first; next != bytes_.cend(); first = next) {
    const absl::Time end = LoadStep::FromNumbers(UnpackNumbers(next), packed_.from).interval().to;
    if (end > time) break;
    packed_.from = end;
  }
  bytes_.erase(bytes_.cbegin(), first);
  latest_.DropBefore(time);
}

LoadHistory PackedHistory::Since(absl::Time time) const {
  if (time >= packed_.to) return latest_.Since(time);
  LoadHistory all;
  for (auto next = bytes_.cbegin(); next != bytes_.cend();)
    all.Append(LoadStep::FromNumbers(UnpackNumbers(next), all.empty() ? packed_.from : all.interval().to));
  all.Merge(latest_);
  return all.Since(time);
}

}  // namespace cpulens
