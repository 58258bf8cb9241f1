#include "sources/target.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <functional>
#include <set>

#include "host/status_macros.h"
#include "model/phrases.h"
#include "model/workload_kinds.h"

namespace cpulens {
namespace {

bool IsUnit(const Candidate& candidate) { return candidate.platform && candidate.platform->is_unit(); }

// By the name that its engine gives it. systemctl takes a service's without the suffix too.
bool GoesBy(string_view target, const Candidate& candidate) {
  const std::string name = candidate.platform.value_or(Platform()).name;
  return target == name || (IsUnit(candidate) && name == absl::StrCat(target, ".service"));
}

// The fewest edits that turn `typed` into some part of `name`.
size_t DistanceToPart(string_view typed, string_view name) {
  std::vector<size_t> row(name.size() + 1, 0);
  for (size_t i = 0; i < typed.size(); ++i) {
    size_t diagonal = std::exchange(row[0], i + 1);
    for (size_t j = 1; j < row.size(); ++j) {
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (typed[i] == name[j - 1] ? 0 : 1)}));
    }
  }
  return *absl::c_min_element(row);
}

absl::Status NoSuchTarget(string_view target, const std::vector<Candidate>& candidates,
                          const std::string& pod_namespace) {
  constexpr size_t kSuggestions = 5;
  constexpr size_t kNearMiss = 1;  // A node has many units, and few are ever meant.
  std::string error = absl::StrCat("no pod or container on this node matches \"", Sanitize(target), "\"",
                                   pod_namespace.empty() ? "" : " in namespace " + Sanitize(pod_namespace));
  const bool no_workloads = absl::c_all_of(candidates, [](const Candidate& one) { return one.workload.kind.empty(); });
  if (no_workloads && absl::StrContains(target, '/'))
    error += " (a workload's name needs the Kubernetes API or --kube-objects)";
  std::set<std::pair<size_t, std::string>> nearest;
  for (const Candidate& candidate : candidates) {
    const Platform platform = candidate.platform.value_or(Platform());
    const bool by_name = candidate.identity.pod.empty() && !platform.name.empty() && !platform.is_unit();
    const std::string label = by_name ? platform.name : PodLabel(candidate.identity);
    const size_t distance = DistanceToPart(target.substr(0, 512), label);
    if (!platform.is_unit() || distance <= kNearMiss) nearest.emplace(distance, label);
  }
  if (nearest.empty()) return absl::NotFoundError(error + ": no container is running here");
  std::string names;
  size_t shown = 0;
  for (const auto& [distance, label] : nearest) {
    if (shown++ < kSuggestions) absl::StrAppend(&names, "\n  ", label);
  }
  return absl::NotFoundError(absl::StrCat(error, "; the nearest are:", names));
}

absl::Status SeveralTargets(string_view target, const std::set<std::string>& labels) {
  constexpr size_t kShown = 20;
  std::vector<std::string> shown(labels.begin(), labels.end());
  if (shown.size() > kShown) {
    shown.resize(kShown);
    shown.push_back(absl::StrCat("and ", labels.size() - kShown, " more"));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", Sanitize(target), "\" is ambiguous; it matches:\n  ", absl::StrJoin(shown, "\n  ")));
}

std::string WorkloadLabel(const Candidate& candidate) {
  return absl::StrCat(candidate.identity.pod_namespace, "/", candidate.workload.Label());
}

// At most one of their pods runs, and their names differ only in what a controller has added.
bool AreOnePodAndItsForerunners(const std::vector<size_t>& found, const std::vector<Candidate>& candidates) {
  std::set<std::string> running;
  std::set<std::pair<std::string, std::vector<string_view>>> stems;
  for (const size_t index : found) {
    const Identity& identity = candidates[index].identity;
    if (identity.pod.empty() || !candidates[index].ended) running.insert(PodLabel(identity));
    stems.emplace(identity.pod_namespace, ChosenWords(identity.pod));
  }
  const bool any_ended = absl::c_any_of(found, [&](size_t index) { return candidates[index].ended; });
  return any_ended && running.size() <= 1 && stems.size() == 1;
}

absl::StatusOr<std::vector<size_t>> FindTarget(string_view target, const std::vector<Candidate>& candidates,
                                               const std::string& pod_namespace) {
  if (target.empty()) return absl::InvalidArgumentError("--inspect needs a pod, namespace/pod, container id or pid:N");
  const std::optional<int> pid = PidOfTarget(target);
  if (!pid && absl::StartsWith(target, "pid:"))
    return absl::InvalidArgumentError("--inspect: write a process like pid:1234");
  // As `kubectl describe` shows it: containerd://<id>.
  const string_view id = absl::StrContains(target, "://") ? BaseName(target) : target;

  struct Way {
    std::function<bool(const Candidate&)> matches;
    std::string (*label)(const Candidate&);  // Of what it names.
    bool by_prefix = false;
  };
  const auto of_pod = [](const Candidate& c) { return PodLabel(c.identity); };
  const auto of_container = [](const Candidate& c) { return FullName(c.identity); };
  const auto pod_or_name = [](const Candidate& c) -> const std::string& {
    return c.identity.pod.empty() ? c.identity.container : c.identity.pod;
  };
  const std::vector<Way> ways = {
      {[&](const Candidate& c) { return pid && absl::c_count(c.pids, *pid) > 0; }, of_container},
      {[&](const Candidate& c) { return !IsUnit(c) && (target == PodLabel(c.identity) || target == pod_or_name(c)); },
       of_pod},
      {[&](const Candidate& c) { return !IsUnit(c) && target == FullName(c.identity); }, of_container},
      {[&](const Candidate& c) { return !c.identity.pod.empty() && absl::StartsWith(c.identity.pod, target); }, of_pod,
       true},
      {[&](const Candidate& c) { return !c.identity.pod.empty() && absl::StartsWith(PodLabel(c.identity), target); },
       of_pod, true},
      {[&](const Candidate& c) { return !IsUnit(c) && GoesBy(target, c); }, of_container},
      {[&](const Candidate& c) { return !id.empty() && absl::StartsWith(c.identity.id, id); }, of_container, true},
      // As `kubectl get -o name` shows it.
      {[&](const Candidate& c) {
         return BaseName(target) == c.identity.pod && (DirName(target) == "po" || NamesKind(DirName(target), "Pod"));
       },
       of_pod},
      {[&](const Candidate& c) { return NamesWorkload(target, c.identity, c.workload); }, WorkloadLabel},
      {[&](const Candidate& c) { return target == c.identity.container && IsUnit(c); }, of_container},
      {[&](const Candidate& c) { return GoesBy(target, c); }, of_container}};
  const bool is_a_name =
      absl::c_any_of(candidates, [&](const Candidate& c) { return c.platform && target == c.platform->name; });
  for (const Way& way : ways) {
    std::vector<size_t> found;
    std::set<std::string> labels;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!Narrowing{pod_namespace}.Admits(candidates[i].identity) || !way.matches(candidates[i])) continue;
      found.push_back(i);
      labels.insert(way.label(candidates[i]));
    }
    if (way.by_prefix && AreOnePodAndItsForerunners(found, candidates)) return found;
    if (labels.size() > 1 && way.by_prefix && is_a_name && pod_namespace.empty()) continue;
    if (labels.size() > 1) return SeveralTargets(target, labels);
    if (!found.empty()) return found;
  }
  if (pid)
    return absl::NotFoundError(
        absl::StrCat("process ", *pid, " is in no container or other cgroup here; give the pid as cpulens sees it"));
  return NoSuchTarget(target, candidates, pod_namespace);
}

}  // namespace

std::optional<int> PidOfTarget(string_view target) {
  return absl::ConsumePrefix(&target, "pid:") ? ParseInteger<int>(target) : std::nullopt;
}

bool NamesKind(string_view typed, const std::string& kind) {
  const std::string name = absl::AsciiStrToLower(TakeUntil(typed, '.'));
  const std::string wanted = absl::AsciiStrToLower(kind);
  const auto is_short_for_it = [&](const WorkloadKind& one) {
    return one.short_name != nullptr && name == one.short_name && absl::EqualsIgnoreCase(kind, one.kind);
  };
  return !kind.empty() && (name == wanted || name == wanted + "s" || absl::c_any_of(kWorkloadKinds, is_short_for_it));
}

bool NamesWorkload(string_view target, const Identity& identity, const Workload& workload) {
  const string_view pod_namespace = DirName(DirName(target));
  const auto names = [&](string_view name, const std::string& kind) {
    return BaseName(target) == name && NamesKind(BaseName(DirName(target)), kind);
  };
  // Where a Job's owner is not known, its name tells: a CronJob appends the minutes since 1970.
  constexpr int64_t kMinutesIn2019 = 26'000'000;
  const string_view name = workload.name;
  const size_t dash = name.rfind('-');
  const bool of_cron_job =
      workload.kind == "Job" && dash != string_view::npos && ParseInteger(name.substr(dash + 1)) >= kMinutesIn2019;
  return (names(name, workload.kind) || (of_cron_job && names(name.substr(0, dash), "CronJob"))) &&
         (pod_namespace.empty() || pod_namespace == identity.pod_namespace);
}

absl::StatusOr<std::vector<size_t>> ResolveTarget(string_view target, const std::vector<Candidate>& candidates,
                                                  const Narrowing& narrowing) {
  auto found = FindTarget(target, candidates, narrowing.pod_namespace);
  if (!found.ok()) return found;
  std::set<std::string> names;
  for (const size_t index : *found) {
    const Identity& identity = candidates[index].identity;
    // A pause container has only its id.
    if (identity.pod.empty() || !identity.id.starts_with(identity.container)) names.insert(identity.container);
  }
  std::erase_if(*found, [&](size_t index) { return !narrowing.Admits(candidates[index].identity); });
  if (!found->empty()) return found;
  return absl::NotFoundError(absl::StrCat("\"", Sanitize(target), "\" has no container \"",
                                          Sanitize(narrowing.container), "\" on this node; it has ",
                                          absl::StrJoin(names, ", ")));
}

Candidate CandidateOf(const Recording::Container& container) {
  const ContainerFacts& facts = container.facts;
  return {facts.identity, container.pids, facts.manifest.workload, facts.platform, container.past.ended.has_value()};
}

absl::StatusOr<std::vector<size_t>> ResolveTarget(const InspectTarget& target, const std::vector<Candidate>& candidates,
                                                  const std::optional<Coverage>& coverage, absl::Time now) {
  auto found = ResolveTarget(target.text, candidates, target.narrowing);
  if (!absl::IsNotFound(found.status()) || PidOfTarget(target.text)) return found;
  return absl::NotFoundError(absl::StrCat(found.status().message(), "\n",
                                          target.since ? DescribeCoverage(coverage, now, *target.since) : kSinceHint));
}

absl::Status KeepTargets(const InspectTarget& target, Recording& recording) {
  std::vector<Recording::Container>& containers = recording.containers;
  std::vector<Candidate> candidates(containers.size());
  std::ranges::transform(containers, candidates.begin(), CandidateOf);
  ASSIGN_OR_RETURN(const auto found, ResolveTarget(target, candidates, recording.coverage, recording.time));
  std::vector<Recording::Container> targets;
  targets.reserve(found.size());
  for (const size_t index : found) targets.push_back(std::move(containers[index]));
  containers = std::move(targets);
  return absl::OkStatus();
}

}  // namespace cpulens
