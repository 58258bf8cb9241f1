#include "cli/target.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <functional>
#include <set>

#include "model/phrases.h"

namespace cpulens {
namespace {

std::string PodLabel(const Identity& identity) {
  return identity.pod.empty() ? identity.container : absl::StrCat(identity.pod_namespace, "/", identity.pod);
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
  return *std::min_element(row.begin(), row.end());
}

absl::Status NoSuchTarget(string_view target, const std::vector<Candidate>& candidates) {
  constexpr size_t kSuggestions = 5;
  const std::string error = absl::StrCat("no pod or container on this node matches \"", Sanitize(target), "\"");
  if (candidates.empty()) return absl::NotFoundError(error + ": no container is running here");
  std::set<std::pair<size_t, std::string>> nearest;
  for (const Candidate& candidate : candidates) {
    const std::string label = PodLabel(candidate.identity);
    nearest.emplace(DistanceToPart(target.substr(0, 512), label), label);
  }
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

}  // namespace

absl::StatusOr<std::vector<size_t>> ResolveTarget(string_view target, const std::vector<Candidate>& candidates) {
  if (target.empty()) return absl::InvalidArgumentError("--inspect needs a pod, namespace/pod, container id or pid:N");
  std::optional<int> pid;
  if (string_view number = target; absl::ConsumePrefix(&number, "pid:")) {
    pid = ParseInteger<int>(number);
    if (!pid) return absl::InvalidArgumentError("--inspect: write a process like pid:1234");
  }
  // As `kubectl describe` shows it: containerd://<id>.
  const string_view id = absl::StrContains(target, "://") ? BaseName(target) : target;

  struct Way {
    std::function<bool(const Candidate&)> matches;
    bool whole_pod;
  };
  const auto pod_or_name = [](const Candidate& c) -> const std::string& {
    return c.identity.pod.empty() ? c.identity.container : c.identity.pod;
  };
  const std::vector<Way> ways = {
      {[&](const Candidate& c) { return pid && std::count(c.pids.begin(), c.pids.end(), *pid) > 0; }, false},
      {[&](const Candidate& c) { return target == PodLabel(c.identity) || target == pod_or_name(c); }, true},
      {[&](const Candidate& c) { return target == FullName(c.identity); }, false},
      {[&](const Candidate& c) { return !c.identity.pod.empty() && absl::StartsWith(c.identity.pod, target); }, true},
      {[&](const Candidate& c) { return !c.identity.pod.empty() && absl::StartsWith(PodLabel(c.identity), target); },
       true},
      {[&](const Candidate& c) { return !id.empty() && absl::StartsWith(c.identity.id, id); }, false},
      // As `kubectl get -o name` shows it.
      {[&](const Candidate& c) { return target == "pod/" + c.identity.pod; }, true}};
  for (const Way& way : ways) {
    std::vector<size_t> found;
    std::set<std::string> labels;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!way.matches(candidates[i])) continue;
      found.push_back(i);
      labels.insert(way.whole_pod ? PodLabel(candidates[i].identity) : FullName(candidates[i].identity));
    }
    if (labels.size() > 1) return SeveralTargets(target, labels);
    if (!found.empty()) return found;
  }
  if (pid)
    return absl::NotFoundError(
        absl::StrCat("process ", *pid, " is in no container on this node; give the pid as the node sees it"));
  return NoSuchTarget(target, candidates);
}

}  // namespace cpulens
