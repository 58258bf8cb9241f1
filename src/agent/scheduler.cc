#include "agent/scheduler.h"

#include <algorithm>
#include <utility>

namespace cpulens {
namespace {

constexpr size_t kMaxRescansPerProcessRead = 6;  // Against 1, it saves 40% of the agent's CPU time at rest.
constexpr size_t kMaxRescansPerSweep = 12;
constexpr size_t kMaxRescansPerFullRead = 30;
constexpr size_t kMinRescansPerAfresh = 12;
constexpr size_t kMaxRescansPerAfresh = 240;

double CpuSecondsOf(const WatchedContainer& container) { return container.cgroup().counters.usage_seconds.value_or(0); }

// Whether it waits for something that only its processes can show.
bool AwaitsProcessRead(const WatchedContainer& container) {
  return !container.tracker().running() || container.tracker().StartPendingSince() || container.is_catching_up() ||
         container.missing_since() || container.evidence().failure || !container.evidence().process_facts;
}

// A young container is polled at growing intervals, and an old one never. `idle`: it has done next to no work.
absl::Time NextPollByAge(const WatchedContainer& container, absl::Time now, bool idle) {
  constexpr absl::Duration kMaxAge = absl::Minutes(2);
  constexpr absl::Duration kMaxWait = absl::Seconds(2);
  const Evidence& evidence = container.evidence();
  const absl::Duration age = container.Age(now);
  // If a pause container is a workload after all, its log link comes within moments.
  if (age > (evidence.is_pause() ? absl::Seconds(1) : kMaxAge)) return absl::InfiniteFuture();
  const bool has_runtime = evidence.process_facts && !evidence.process_facts->detected_runtimes.empty();
  absl::Duration wait = std::max(age * (has_runtime || idle ? 3 : 1), absl::Milliseconds(20));
  if (!container.tracker().running())
    wait = std::min(wait, evidence.has_processes() ? absl::Milliseconds(100) : absl::Seconds(1));
  if (!has_runtime) wait = std::min(wait, kMaxWait);
  // Times are rounded to grids that nest, so that the polls of many containers share their wake-ups.
  absl::Duration grid = 32 * kMaxWait;
  while (grid > wait) grid /= 2;
  return absl::UnixEpoch() + absl::Floor(now + wait - absl::UnixEpoch(), grid);
}

// For something that is expected and raises no event. The longer it has been expected, the longer is the wait.
absl::Time NextPollAwaiting(std::optional<absl::Time> since, absl::Time now, absl::Duration min_wait) {
  return since ? now + std::max((now - *since) / 2, min_wait) : absl::InfiniteFuture();
}

absl::Time NextPollForStartOrEnd(const WatchedContainer& container, absl::Time now) {
  return std::min(NextPollAwaiting(container.tracker().StartPendingSince(), now, absl::Milliseconds(5)),
                  NextPollAwaiting(container.missing_since(), now, kEndingTime / 2));
}

absl::Time NextPollOf(const WatchedContainer& container, absl::Time now) {
  const absl::Time next = std::min(NextPollByAge(container, now, false), NextPollForStartOrEnd(container, now));
  if (!container.is_catching_up()) return next;
  const absl::Time limits_changed = container.tracker().timeline().last().time;
  return std::min(next, NextPollAwaiting(limits_changed, now, absl::Milliseconds(250)));
}

}  // namespace

void Scheduler::Add(WatchedContainer& container) {
  // Containers that are found together get their dearer reads at different rescans.
  plans_[container.key()] = {.container = &container,
                             .rescans_since_full_read = container.key() % kMaxRescansPerFullRead,
                             .rescans_since_afresh = container.key() % kMaxRescansPerAfresh};
}

void Scheduler::Remove(const WatchedContainer& container) {
  SetNextPoll(PlanOf(container), absl::InfiniteFuture());
  in_flight_.erase(container.key());
  first_in_flight_.erase(container.key());
  due_process_reads_.erase(container.key());
  plans_.erase(container.key());
}

void Scheduler::BeginRescan(size_t containers, bool saw_every_write) {
  constexpr size_t kFullReadsPerRescan = 8;  // So many cost so little that a small node is read in full more often.
  rescans_per_full_read_ = saw_every_write ? std::min(containers / kFullReadsPerRescan, kMaxRescansPerFullRead) : 1;
  // Some changes, such as a thread's name, show only in a read afresh. About one container has that at each rescan.
  rescans_per_afresh_ = std::clamp(containers, kMinRescansPerAfresh, kMaxRescansPerAfresh);
  ++rescans_since_sweep_;
}

bool Scheduler::IsSweepDue() const {
  return rescans_since_sweep_ >= std::min(rescans_per_full_read_, kMaxRescansPerSweep);
}

Scheduler::Next Scheduler::BeginTurn(const WatchedContainer& container) {
  if (container.evidence().is_idle_pause()) return Next::kNothing;
  Plan& plan = PlanOf(container);
  ++plan.rescans_since_process_read;
  if (++plan.rescans_since_full_read < rescans_per_full_read_) return Next::kQuickCheck;
  plan.rescans_since_full_read = 0;
  return Next::kFullRead;
}

void Scheduler::EndTurn(const WatchedContainer& container) {
  Plan& plan = PlanOf(container);
  plan.cpu_in_last_interval = CpuSecondsOf(container) - plan.cpu_at_rescan;
  plan.cpu_at_rescan = CpuSecondsOf(container);
  plan.afresh = ++plan.rescans_since_afresh >= rescans_per_afresh_;
}

std::vector<WatchedContainer*> Scheduler::PollsDueAt(absl::Time now) const {
  std::vector<WatchedContainer*> due;
  for (auto poll = polls_.begin(); poll != polls_.end() && poll->first <= now; ++poll)
    due.push_back(plans_.at(poll->second).container);
  return due;
}

bool Scheduler::IsPollOverdue(const WatchedContainer& container, absl::Time now) const {
  return now - plans_.at(container.key()).next_poll > absl::Milliseconds(500);
}

void Scheduler::SetNextPoll(Plan& plan, absl::Time time) {
  if (time == plan.next_poll) return;
  polls_.erase({plan.next_poll, plan.container->key()});
  plan.next_poll = time;
  if (time != absl::InfiniteFuture()) polls_.emplace(time, plan.container->key());
}

Scheduler::Next Scheduler::PlanAfterCpuTime(const WatchedContainer& container, absl::Time now,
                                            const CpuTimeCheck& check) {
  constexpr double kMinStartSeconds = 0.0003;  // No program starts with less CPU time.
  Plan& plan = PlanOf(container);
  const bool worked = check.usage_seconds - std::exchange(plan.cpu_at_poll, check.usage_seconds) > kMinStartSeconds;
  // One more read follows the last work, since a reader does not examine a process twice in quick succession.
  const bool worked_lately = std::exchange(plan.worked_before_last_poll, worked) || worked;
  // A start can be observed only if a process read has come since the last write.
  if (worked_lately || AwaitsProcessRead(container) || check.written) return Next::kQuickCheck;
  SetNextPoll(plan, NextPollByAge(container, now, true));
  return Next::kNothing;
}

Scheduler::Next Scheduler::PlanAfterQuickCheck(const WatchedContainer& container, absl::Time now, Trigger trigger) {
  constexpr double kMinSurgeSeconds = 0.001;  // Less is the noise of an idle program.
  Plan& plan = PlanOf(container);
  const bool starting = trigger == Trigger::kEvent || container.Age(now) < kStartupTime;
  const bool surges = CpuSecondsOf(container) - plan.cpu_at_rescan > 2 * plan.cpu_in_last_interval + kMinSurgeSeconds;
  const bool changing = plan.workload_seen != container.workload_revision();  // One change often brings more.
  const bool has_its_turn = plan.rescans_since_process_read >= kMaxRescansPerProcessRead;
  if (!starting && !surges && !changing && !has_its_turn && !AwaitsProcessRead(container)) return Next::kNothing;
  WantProcessRead(plan, container.has_readable_processes(), trigger == Trigger::kEvent);
  SetNextPoll(plan, NextPollOf(container, now));
  return Next::kPids;
}

void Scheduler::PlanAfterFullRead(const WatchedContainer& container, absl::Time now, bool urgent) {
  Plan& plan = PlanOf(container);
  WantProcessRead(plan, container.has_readable_processes(), urgent);
  SetNextPoll(plan, NextPollOf(container, now));
}

void Scheduler::WantProcessRead(Plan& plan, bool wanted, bool urgent) {
  plan.process_read_wanted = wanted;
  if (wanted && !in_flight_.contains(plan.container->key())) due_process_reads_[plan.container->key()] |= urgent;
}

std::vector<Scheduler::ProcessRead> Scheduler::BeginProcessReads(absl::Time now, bool reader_stuck,
                                                                 ContainerFilter only) {
  std::vector<ProcessRead> reads;
  for (const auto& [key, urgent] : std::exchange(due_process_reads_, {})) {
    Plan& plan = plans_.at(key);
    if (!only(*plan.container)) {
      due_process_reads_.emplace(key, urgent);
      continue;
    }
    // While one reader still hangs, a container that may have hung it does not get the other.
    const bool backs_off = now < plan.backoff_until || (reader_stuck && plan.backoff > absl::ZeroDuration());
    if (!std::exchange(plan.process_read_wanted, false) || backs_off) continue;
    reads.push_back({plan.container, urgent, plan.afresh});
    if (std::exchange(plan.afresh, false)) plan.rescans_since_afresh = 0;
    plan.rescans_since_process_read = 0;
    plan.workload_seen = plan.container->workload_revision();
    in_flight_.insert(key);
  }
  if (!std::exchange(began_process_reads_, true)) first_in_flight_ = in_flight_;
  return reads;
}

void Scheduler::FinishProcessRead(const WatchedContainer& container, absl::Time now, const Readers::Outcome& outcome) {
  using Kind = Readers::Outcome::Kind;
  constexpr absl::Duration kMinBackoff = absl::Seconds(15);
  constexpr absl::Duration kMaxBackoff = absl::Minutes(10);
  constexpr int kWaitPerWork = 50;  // A container whose reads stay slow gets 2% of the reader's time.
  Plan& plan = PlanOf(container);
  in_flight_.erase(container.key());
  first_in_flight_.erase(container.key());

  const bool slow = outcome.result.took_ms >= kSlowReadMs;
  const bool slow_again = std::exchange(plan.was_slow, slow) && slow;
  const bool starting = container.Age(now) <= absl::Seconds(10);  // A start is often slow to read.
  if (slow_again && !starting && !plan.process_read_wanted)
    plan.backoff_until = now + std::min(kWaitPerWork * absl::Milliseconds(outcome.result.took_ms), kMaxBackoff);

  if (outcome.kind == Kind::kAnswered) plan.backoff = absl::ZeroDuration();
  if (outcome.kind == Kind::kTimeout || outcome.kind == Kind::kCrashed) {
    plan.backoff = std::clamp(2 * plan.backoff, kMinBackoff, kMaxBackoff);
    plan.backoff_until = now + plan.backoff;
  }
}

void Scheduler::PlanAfterProcessRead(const WatchedContainer& container, absl::Time now,
                                     WatchedContainer::Effects effects) {
  Plan& plan = PlanOf(container);
  // Another read follows at once if it was wanted meanwhile, or to find which pools of a throttled container are busy.
  WantProcessRead(plan, effects.became_throttled ? !container.cgroup().groups.empty() : plan.process_read_wanted, true);
  SetNextPoll(plan, effects.startup_progressed ? NextPollOf(container, now)
                                               : std::min(plan.next_poll, NextPollForStartOrEnd(container, now)));
}

bool Scheduler::IsLoadReadDue(const WatchedContainer& container) {
  const std::optional<LoadSample>& last = container.meter().reading();
  if (!last) return true;
  const double used = CpuSecondsOf(container) - last->usage_seconds.value_or(0);
  uint64_t throttled_periods = 0;
  for (const LoadSample::Level& level : last->levels) {
    if (level.level <= 0) {
      throttled_periods = std::max(throttled_periods, level.throttling.throttled_periods);
    } else if (level.quota && used * 1e6 >= static_cast<double>(level.quota->quota_us)) {
      return true;
    }
  }
  return container.cgroup().counters.throttled_periods > throttled_periods;
}

// At every sixth rescan, within these bounds.
void Scheduler::NoteLoadSample(absl::Time now) {
  next_load_sample_ = now + std::clamp(5.5 * interval_, absl::Seconds(2), absl::Seconds(55));
}

}  // namespace cpulens
