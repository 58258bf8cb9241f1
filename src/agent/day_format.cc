#include "agent/stored.h"
#include "model/facts_fields.h"
#include "runtimes/kinds.h"

namespace cpulens {

CPULENS_FIELDS(DayLine, key, inode, container, steps, gone, coverage)

void EncodeDayLine(const DayLine& line, JsonOut out) { Encode(line, out); }

RememberedContainer DecodeContainerLine(string_view text) {
  DayLine line;
  JsonParser().Parse(text, {DecodeDetails, true}, [&](const JsonIn& in) { Decode(in, line); });
  return {line.inode, std::move(line.container).value()};
}

void ApplyDayLine(const JsonIn& line, string_view text, StoredDay& day) {
  auto [key, inode, container, steps, gone, coverage] = Decoded<DayLine>(line);
  if (coverage) day.coverage = *std::move(coverage);
  if (gone) {
    day.containers.erase(key);
    day.steps.erase(key);
  }
  if (container) day.containers[key] = std::string(text);
  if (steps.empty()) return;
  PackedHistory& history = day.steps[key];
  for (const LoadStep& step : steps.steps()) history.Append(step);
  history.DropBefore(steps.interval().to - kRetention);
}

}  // namespace cpulens
