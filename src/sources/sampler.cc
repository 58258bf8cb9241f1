#include "sources/sampler.h"

#include "agent/cgroup_reads.h"
#include "cgroup/read.h"
#include "host/log.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

class Tracer {
 public:
  Tracer(Inventory& inventory, WatchedContainer& container)
      : inventory_(inventory), container_(container), limits_(container.cgroup().limits), last_(Read()) {}

  // Each level has a timer of its own, and two can count the same wait.
  void Step() {
    if (!trace_.fault.empty()) return;
    const LoadSample now = Read();
    if (!now.usage_seconds || !last_.usage_seconds || !LeadsTo(last_, now)) {
      trace_.fault = "It has ended, or its usage cannot be read.";
      return;
    }
    UsageStep& step =
        trace_.steps.emplace_back(UsageStep{now.taken - last_.taken, *now.usage_seconds - *last_.usage_seconds});
    for (const LoadSample::Level& level : now.levels) {
      const LoadSample::Level* then = last_.AtLevel(level.level);
      if (then == nullptr) continue;
      step.throttled_seconds = std::max(step.throttled_seconds, level.throttling.seconds - then->throttling.seconds);
      step.ends_stall = step.ends_stall || level.throttling.throttled_periods > then->throttling.throttled_periods;
    }
    last_ = now;
  }

  std::pair<std::string, UsageTrace> Finish() && {
    ReadInFull(inventory_, container_, Trigger::kRescan);
    if (trace_.fault.empty() && container_.cgroup().limits != limits_)
      trace_.fault = "Its limits changed during the sample.";
    return {container_.Facts().cgroup_path, std::move(trace_)};
  }

 private:
  LoadSample Read() const {
    LoadSample sample = ReadCountersNow(*inventory_.node.tree, container_.cgroup());
    sample.taken = absl::ToDoubleSeconds(inventory_.clock.Steady());
    return sample;
  }

  Inventory& inventory_;
  WatchedContainer& container_;
  std::optional<Limits> limits_;
  LoadSample last_;
  UsageTrace trace_;
};

}  // namespace

std::map<std::string, UsageTrace> SampleUsage(Inventory& inventory, Clock& clock, absl::Duration duration,
                                              ContainerFilter only) {
  constexpr absl::Duration kProgressEvery = absl::Seconds(2);
  std::vector<Tracer> tracers;
  inventory.node.tree->BeginPass();
  for (auto& [path, container] : inventory.containers) {
    if (!only(container) || !container.listed()) continue;
    container.ForgetLoad();
    ReadInFull(inventory, container, Trigger::kRescan);
    tracers.emplace_back(inventory, container);
  }
  if (tracers.empty()) return {};
  SampleLoad(inventory, {}, only);

  const std::string whole = absl::FormatDuration(duration);
  Log(absl::StrCat("sampling ", Counted(static_cast<double>(tracers.size()), "container"), " for ", whole));
  const absl::Duration between_logs = std::max(kProgressEvery, absl::Trunc(duration / 10, absl::Seconds(1)));
  absl::Duration next_log = between_logs;
  const absl::Duration began = clock.Steady();
  for (absl::Duration passed; passed < duration;) {
    if (passed >= next_log) {
      Log(absl::StrCat("sampled ", absl::FormatDuration(next_log), " of ", whole));
      next_log += between_logs;
    }
    clock.WaitForInput({}, absl::Seconds(kSampleStepSeconds));
    for (Tracer& tracer : tracers) tracer.Step();
    passed = clock.Steady() - began;
  }

  std::map<std::string, UsageTrace> traces;
  inventory.node.tree->BeginPass();
  for (Tracer& tracer : tracers) traces.insert(std::move(tracer).Finish());
  SampleLoad(inventory, {}, only);
  return traces;
}

}  // namespace cpulens
