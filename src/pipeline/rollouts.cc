#include "pipeline/rollouts.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <map>

#include "model/facts_fields.h"

namespace cpulens {
namespace {

size_t HashOf(absl::FunctionRef<void(JsonOut)> write) { return std::hash<std::string>()(WriteJson(write)); }

// Runs in a row that have one setup.
struct Generation {
  const ContainerRun* first = nullptr;
  bool any_ended = false;
  std::map<std::string, Spread> counts;  // By runtime.
};

std::vector<Generation> GenerationsOf(const std::vector<ContainerRun>& runs) {
  std::vector<Generation> generations;
  for (const ContainerRun& run : runs) {
    if (run.verdict->runtimes.empty()) continue;
    if (generations.empty() || generations.back().first->verdict->setup != run.verdict->setup)
      generations.push_back({&run});
    generations.back().any_ended |= run.verdict->ended;
    for (const Verdict::Program& program : run.verdict->runtimes) {
      if (program.before) generations.back().counts[program.name].Add(program.before);
    }
  }
  return generations;
}

}  // namespace

void NoteRun(const Recording::Container& container, Verdict& verdict) {
  const ContainerFacts& facts = container.facts;
  const Manifest& manifest = facts.manifest;
  const Limits limits = manifest.spec ? Limits() : facts.limits.value_or(Limits());
  // Each run of a CronJob has an owner of its own.
  const std::string owner = manifest.workload.kind == "Deployment" ? manifest.template_owner : "";
  verdict.ended = container.past.ended.has_value();
  verdict.setup.of_template = HashOf([&](JsonOut out) {
    EncodeList<PlainDialect>(out, manifest.image, manifest.spec, manifest.in_pod.env_order, owner,
                             limits.ContainerQuota(), limits.share);
  });
  if (facts.runtimes.empty()) return;
  verdict.setup.of_runtimes = HashOf([&](JsonOut out) {
    for (const RuntimeFacts& one : facts.runtimes) {
      const Runtime& runtime = one.detected.runtime;
      EncodeList<PlainDialect>(out, runtime.name, runtime.version, runtime.inputs);
    }
  });
}

Rollouts::Rollouts(std::vector<ContainerRun> runs) : runs_(std::move(runs)) {
  std::ranges::sort(runs_, {}, [](const ContainerRun& run) {
    return std::tuple(run.started, !run.verdict->ended, run.verdict->setup);
  });
  for (const ContainerRun& run : runs_) {
    if (!run.verdict->ended) current_.insert(run.verdict->setup);
  }
  if (current_.empty() && !runs_.empty()) current_.insert(runs_.back().verdict->setup);
}

bool Rollouts::IsSuperseded(const Verdict& verdict) const {
  return verdict.ended && !current_.contains(verdict.setup) && !current_.contains({verdict.setup.of_template});
}

std::vector<std::pair<CountChange, const Verdict*>> Rollouts::CountChanges() const {
  std::vector<std::pair<CountChange, const Verdict*>> changes;
  const std::vector<Generation> generations = GenerationsOf(runs_);
  for (size_t i = 1; i < generations.size(); ++i) {
    const Generation& earlier = generations[i - 1];
    const ContainerRun& first = *generations[i].first;
    if (!earlier.any_ended || !first.started) continue;
    for (const auto& [runtime, after] : generations[i].counts) {
      const auto before = earlier.counts.find(runtime);
      if (before != earlier.counts.end() && before->second != after)
        changes.emplace_back(CountChange{*first.started, runtime, before->second, after}, first.verdict);
    }
  }
  return changes;
}

std::shared_ptr<const ContainerReport> AsEnded(const ContainerReport& report, bool superseded) {
  auto copy = std::make_shared<ContainerReport>(report);
  for (Finding& finding : copy->findings) {
    if (superseded) {
      finding.fix = {.edits = {Manual{"None: the workload has been changed since this container ended"}}};
    } else if (!finding.fix.Patchable().empty()) {
      finding.fix.cautions.emplace_back("This is for the container as it was when it ended.");
    }
  }
  return copy;
}

void FollowRollouts(const std::vector<Verdict>& verdicts, const std::vector<std::string>& rows,
                    std::vector<Result::Container>& containers) {
  std::map<string_view, std::vector<ContainerRun>> by_row;
  for (size_t i = 0; i < containers.size(); ++i) by_row[rows[i]].push_back({&verdicts[i], containers[i].past.started});
  const auto container_of = [&](const Verdict* verdict) -> auto& { return containers[verdict - verdicts.data()]; };
  for (const auto& [row, runs] : by_row) {
    const Rollouts rollouts(runs);
    for (const auto& [change, verdict] : rollouts.CountChanges())
      container_of(verdict).window.count_changes.push_back(change);
    for (const ContainerRun& run : runs) {
      Result::Container& container = container_of(run.verdict);
      container.superseded = rollouts.IsSuperseded(*run.verdict);
      if (run.verdict->ended) container.report = AsEnded(*container.report, container.superseded);
    }
  }
}

}  // namespace cpulens
