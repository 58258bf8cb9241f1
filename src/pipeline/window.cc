#include "pipeline/window.h"

#include <algorithm>
#include <cmath>

#include "model/load_state.h"

namespace cpulens {
namespace {

// `limits` are those that its state goes by.
Load LoadOf(const LoadStep& step, const std::optional<Limits>& limits) {
  const auto total = [&](LoadStep::Rate rate) { return step.Get(rate).value_or(0) * step.seconds(); };
  Load load{.since_start = false,
            .window_seconds = step.seconds(),
            .usage_cpus = step.Get(LoadStep::kUsage),
            .pressure_ratio = step.Get(LoadStep::kPressure)};
  if (step.Get(LoadStep::kPeriods)) {
    const Throttling throttling{static_cast<uint64_t>(std::llround(total(LoadStep::kPeriods))),
                                static_cast<uint64_t>(std::llround(total(LoadStep::kThrottledPeriods))),
                                total(LoadStep::kThrottledSeconds)};
    SetThrottling({.all = throttling, .by_parent = 2 * total(LoadStep::kByParent) > total(LoadStep::kThrottledPeriods)},
                  load);
  }
  AssessLoad(limits, load);
  // That was summed under each limit as it was.
  if (load.stalled_ratio && step.Get(LoadStep::kStalled)) load.stalled_ratio = step.Get(LoadStep::kStalled);
  return load;
}

const Limits* LimitsDuring(const ContainerFacts& facts, const LoadStep& step) {
  const auto moment = MomentDuring(facts.history.timeline, facts.history.moments_dropped, step.interval());
  if (moment) return &facts.history.timeline[*moment].limits;
  return facts.limits ? &*facts.limits : nullptr;
}

double StalledCpusOf(const ContainerFacts& facts, const LoadHistory& history) {
  double seconds = 0;
  double stalled = 0;
  for (const LoadStep& step : history.steps()) {
    seconds += step.seconds();
    const double share = step.Get(LoadStep::kStalled).value_or(0);
    if (const Limits* limits = share > 0 ? LimitsDuring(facts, step) : nullptr)
      stalled += share * step.seconds() * limits->EffectiveCpus();
  }
  return stalled / seconds;
}

void TakeEvidence(const Load& mean, const Load& worst, ContainerFacts& facts) {
  // The pools are as they were last seen, so throttling at that moment still counts against a busy one.
  facts.throttled = facts.throttled || mean.throttled();
  facts.constraint = ConstraintOf(mean);
  if (facts.constraint && !facts.constraint->throttles())
    facts.constraint->throttled_at_times = worst.state > LoadState::kQuiet;
}

}  // namespace

std::optional<WorstStep> JudgeByHistory(Recording::Container& container) {
  ContainerFacts& facts = container.facts;
  const LoadHistory& history = container.past.load_history;
  if (history.empty()) return std::nullopt;
  const LoadStep& worst = history.Worst();
  const Limits* at_worst = LimitsDuring(facts, worst);
  const std::optional<Limits> limits = at_worst != nullptr ? std::optional(*at_worst) : std::nullopt;
  Load load = LoadOf(history.Mean(), limits);
  WorstStep worst_step{worst.interval(), LoadOf(worst, limits), facts.identity.pod};

  // A finding speaks of the present limit, so what an earlier limit did is no evidence for it.
  const auto resized = LastChangeOf(facts.history.timeline, [](const Limits& then) { return then.EffectiveQuota(); });
  if (resized && *resized > history.interval().from) {
    const auto first = std::ranges::lower_bound(history.steps(), *resized, {},
                                                [](const LoadStep& step) { return step.interval().from; });
    if (first != history.steps().end()) {
      const LoadHistory since = history.Since(first->interval().from);
      TakeEvidence(LoadOf(since.Mean(), facts.limits), LoadOf(since.Worst(), facts.limits), facts);
    }
    load.stalled_cpus = StalledCpusOf(facts, history);
  } else {
    TakeEvidence(load, worst_step.load, facts);
  }
  container.load = load;
  return worst_step;
}

}  // namespace cpulens
