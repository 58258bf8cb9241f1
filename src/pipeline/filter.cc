#include "pipeline/filter.h"

namespace cpulens {

bool Filter::Names(const ContainerFacts& facts) const {
  return narrowing.Admits(facts.identity) &&
         (workload.empty() || NamesWorkload(workload, facts.identity, facts.manifest.workload));
}

absl::Status Filter::NothingMatches(string_view where) const {
  const std::string hint = since ? "" : absl::StrCat("\n", kSinceHint);
  if (target)
    return absl::NotFoundError(absl::StrCat(
        "\"", *target, "\" runs no workload: it is a pause container, is still starting, or has ended", hint));
  if (!workload.empty())
    return absl::NotFoundError(absl::StrCat("no recording has a ", since ? "" : "running ", "container of \"",
                                            Sanitize(workload), "\"",
                                            narrowing.container.empty() ? "" : " by that name", hint));
  std::vector<std::string> given;
  for (const auto& [flag, value] : {std::pair{"--namespace", narrowing.pod_namespace},
                                    {"--container", narrowing.container},
                                    {"--namespace-include", absl::StrJoin(selection.include, ",")}}) {
    if (!value.empty()) given.push_back(absl::StrCat(flag, " \"", Sanitize(value), "\""));
  }
  if (given.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("no container ", where, " matches ", absl::StrJoin(given, " and ")));
}

}  // namespace cpulens
