// Joining a rule's answers with the history, and with what was read off the process.
#include <absl/algorithm/container.h>

#include <algorithm>

#include "diagnosis/diagnose.h"
#include "kube/derived_values.h"
#include "model/phrases.h"
#include "runtimes/inputs.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

// What is fixed at start keeps the value that it had then.
Prediction KeepFixedValues(const Prediction& start, Prediction now) {
  for (Count& count : now.counts) {
    for (const Count& then : start.counts) {
      if (then.call == count.call && (then.fixed_at_start || count.fixed_at_start)) count.cpus = then.cpus;
    }
  }
  if (!start.fixed_at_start && !now.fixed_at_start) return now;
  Prediction kept = start;
  kept.counts = std::move(now.counts);
  kept.fixed_at_start = true;
  if (start.cpus != now.cpus) kept.reason = absl::StrCat("It counts only once. At its start: ", start.reason);
  return kept;
}

void ApplyStartEvidence(const StartEvidence& evidence, RuntimeReport& report) {
  const CpuRange& range = evidence.range;
  const auto assumed = report.cpus_at_start;
  report.start_contradicted = assumed && (*assumed < range.least || *assumed > range.most);
  report.start_evidence = absl::StrCat(
      evidence.what, " mean a start with ", Describe(range),
      report.start_contradicted ? absl::StrCat(", which contradicts the ", *assumed, " that the cgroup suggests.")
                                : ".");
  if (assumed && !report.start_contradicted) return;
  report.start_doubted = false;
  const bool single = range.least == range.most;
  report.cpus_at_start = single ? std::optional(range.least) : std::nullopt;
  if (!single) report.start_range = range;
}

void ApplyStartCount(int cpus, RuntimeReport& report) {
  if (!report.observed_cpus && report.cpus_at_start && report.cpus_at_start != cpus) {
    report.start_contradicted = true;
    report.start_evidence = absl::StrCat("It holds a start count of ", cpus, ", which contradicts the ",
                                         *report.cpus_at_start, " that the cgroup suggests.");
  }
  report.cpus_at_start = cpus;
  report.start_read = true;
  report.start_doubted = false;
}

// REQUIRES: fresh_cpus is still a rule's.
void FollowTimeline(const RuntimeFacts& facts, absl::Time since, const std::vector<Moment>& timeline,
                    RuntimeReport& report) {
  Settings settings = facts.settings;
  for (const Moment& moment : timeline) {
    const bool same_cgroup = moment.limits.own_levels == facts.settings.limits.own_levels;
    settings.limits = moment.limits;
    std::optional<int> cpus = moment.limits == facts.settings.limits ? report.fresh_cpus : std::nullopt;
    if (same_cgroup && !cpus) cpus = Predict(report.settled.value_or(report.runtime), settings).cpus;
    if (!report.timeline_cpus.empty() && report.timeline_cpus.back() != cpus && moment.time >= since) {
      report.changed_at = moment.time;
    }
    report.timeline_cpus.push_back(cpus);
  }
}

// Picks the one reading of the program that gives the observed count. False if it has readings, and none does.
bool SettleReading(const Settings& then, const Settings& now, RuntimeReport& report) {
  const auto find_readings = KindOf(report.runtime).readings;
  std::vector<Runtime> readings = find_readings != nullptr ? find_readings(report.runtime) : std::vector<Runtime>();
  if (readings.empty()) return true;
  std::erase_if(readings, [&](const Runtime& reading) {
    const auto cpus = KeepFixedValues(Predict(reading, then), Predict(reading, now)).cpus;
    return cpus && cpus != report.observed_cpus;
  });
  if (readings.size() == 1) {
    report.settled = readings[0];
    report.fresh_cpus = Predict(readings[0], now).cpus;
  }
  return !readings.empty();
}

bool IsCatchingUp(const RuntimeFacts& facts, const RuntimeReport& report) {
  Settings settings = facts.settings;
  return report.by_rule.resizes_itself && absl::c_any_of(facts.recent_limits, [&](const Limits& limits) {
           settings.limits = limits;
           return Predict(report.runtime, settings).cpus == report.observed_cpus;
         });
}

// REQUIRES: the observed count is not the rule's.
Origin ExplainDifference(const RuntimeFacts& facts, const RuntimeReport& report) {
  if (IsCatchingUp(facts, report)) return Origin::kCatchingUp;
  const Prediction& rule = report.by_rule;
  if (report.start_watched || !rule.fixed_at_start || rule.cause == Cause::kOverride) return Origin::kProgram;
  const auto shows_all = KindOf(report.runtime).shows_all_settings;
  if (shows_all != nullptr && shows_all(report.runtime)) return Origin::kEarlierLimits;
  // A quota can have been anything. A cpuset shrinks as other pods take CPUs, and the node's own count stays.
  const bool by_cpus = rule.cause == Cause::kAffinity || rule.cause == Cause::kNode;
  const bool was_wider = report.observed_cpus > rule.cpus && report.observed_cpus <= report.limits.online_cpus;
  return by_cpus && !was_wider ? Origin::kProgram : Origin::kProgramOrEarlierLimits;
}

// A count that does not follow the limits is the one that it started with. If the program chose it, a restart brings
// it back.
void ApplyOrigin(RuntimeReport& report) {
  const bool follows = report.by_rule.resizes_itself && !report.may_have_chosen();
  if (!follows) {
    report.cpus_at_start = report.observed_cpus;
    report.start_doubted = false;
  }
  if (report.origin == Origin::kProgram) report.fresh_cpus = report.observed_cpus;
  if (report.origin == Origin::kProgramOrEarlierLimits) report.fresh_cpus.reset();
}

std::string WithNumber(string_view word, int64_t number) {
  std::string changed;
  for (size_t i = 0; i < word.size(); ++i) {
    if (!absl::ascii_isdigit(word[i])) {
      changed += word[i];
    } else if (i == 0 || !absl::ascii_isdigit(word[i - 1])) {
      absl::StrAppend(&changed, number);
    }
  }
  return changed;
}

// What did not reach the process this time will not reach it next time.
void Follow(const Follower& follower, int64_t number, Inputs& inputs) {
  const auto variable = inputs.variables.find(follower.variable);
  if (follower.option.empty()) {
    if (variable != inputs.variables.end()) variable->second = {absl::StrCat(number)};
    return;
  }
  // A start script moves its own variable's words to the command line.
  const bool in_variable = variable != inputs.variables.end() && !variable->second.empty();
  std::vector<std::string>& words = in_variable ? variable->second : inputs.args;
  const auto word =
      std::find_if(words.rbegin(), words.rend(), [&](string_view one) { return SetsCount(one, follower.option); });
  if (word != words.rend()) *word = WithNumber(*word, number);
}

// KubeRay goes by the template, which a webhook's changes do not reach.
void FollowKubeRay(const Manifest& manifest, bool resized, const char* option, Inputs& inputs) {
  const CpuResources& spec = manifest.spec.value_or(CpuResources());
  const auto cpus = KubeRayCpus(resized ? spec : manifest.from_template.value_or(spec));
  inputs.args.clear();
  if (cpus) inputs.args.push_back(absl::StrCat(option, "=", *cpus));
}

}  // namespace

RuntimeReport EvaluateRuntime(const RuntimeFacts& facts, const RuntimeStart* start,
                              const std::vector<Moment>& timeline) {
  const DetectedRuntime& detected = facts.detected;
  RuntimeReport report;
  report.runtime = detected.runtime;
  report.limits = facts.settings.limits;
  report.pid = detected.process.pid;
  report.processes = detected.processes;
  report.observed_cpus = detected.observed.cpus;
  report.by_rule = Predict(detected.runtime, facts.settings);
  report.fresh_cpus = report.cpus_at_start = report.by_rule.cpus;
  Settings then = facts.settings;
  if (start != nullptr) {
    report.start_watched = start->observed;
    report.start_doubted = start->doubted;
    report.changes = start->changes;
    then.limits = start->limits;
    then.pinned_cpus = start->pinned_cpus;
  }
  if (then.limits != facts.settings.limits || then.pinned_cpus != facts.settings.pinned_cpus) {
    const Prediction at_start = Predict(detected.runtime, then);
    report.cpus_at_start = at_start.cpus;
    // A reload makes some count again.
    const bool counted_again = report.observed_cpus && report.observed_cpus == report.by_rule.cpus;
    if (!counted_again || at_start.cpus == report.by_rule.cpus || !at_start.fixed_at_start) {
      report.by_rule = KeepFixedValues(at_start, std::move(report.by_rule));
    }
  }
  if (report.observed_cpus && report.observed_cpus != report.by_rule.cpus) {
    const bool may_be_the_rules = !report.by_rule.cpus && SettleReading(then, facts.settings, report);
    report.origin = may_be_the_rules ? Origin::kRuleUnknown : ExplainDifference(facts, report);
  }
  if (start != nullptr) FollowTimeline(facts, start->time, timeline, report);
  if (report.observed_cpus) ApplyOrigin(report);

  if (detected.observed.cpus_at_start) ApplyStartCount(*detected.observed.cpus_at_start, report);
  const auto find_evidence = KindOf(report.runtime).start_evidence;
  if (find_evidence != nullptr && !report.start_observed()) {
    if (const auto evidence = find_evidence(report.runtime, report.limits.online_cpus))
      ApplyStartEvidence(*evidence, report);
  }
  return report;
}

Runtime AtNextStart(Runtime runtime, const Manifest& manifest, bool resized) {
  if (!manifest.spec) return runtime;
  Inputs inputs = runtime.inputs;
  for (const Follower& follower : manifest.followers) {
    if (const auto number = DownwardValue(follower.from, *manifest.spec, manifest)) Follow(follower, *number, inputs);
  }
  const RuntimeKind& kind = KindOf(runtime);
  const bool from_spec = inputs != runtime.inputs;
  if (kind.processes.started_by_kuberay && manifest.ray_cpus == RayCpus::kResources &&
      (resized || manifest.from_template))
    FollowKubeRay(manifest, resized, kind.reads.option, inputs);
  if (inputs != runtime.inputs) runtime = Relaunched(runtime, inputs);

  const bool may_follow =
      kind.processes.started_by_kuberay && manifest.ray_cpus == RayCpus::kUnknown && resized && !from_spec;
  const auto& stated = runtime.override;
  if (may_follow && stated && !stated->from_environment && stated->cpus > 0 &&
      stated->cpus != KubeRayCpus(*manifest.spec))
    runtime.overrides_unknown = true;
  return runtime;
}

}  // namespace cpulens
