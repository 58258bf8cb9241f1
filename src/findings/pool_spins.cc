// The workers of OpenMP or OpenBLAS burn CPU while they wait for work.
#include "findings/rule.h"
#include "runtimes/spinners.h"

namespace cpulens {
namespace {

constexpr double kLeastWastedCpus = 0.05;
constexpr double kLeastWastedPart = 0.25;  // Of a limit that is so small that this is less.

std::optional<Finding> FindPoolSpins(const ContainerCase& subject) {
  const ContainerReport& container = subject.container;
  if (!container.limits) return std::nullopt;
  Finding finding{.severity = Severity::kWarning, .throttles = Throttles::kBySpinning};
  std::vector<std::string> sentences;
  Millicpus wasted = 0;
  for (const Spin& spin : container.spins) {
    const Spinner* spinner = FindSpinner(spin.spinner);
    if (spinner == nullptr) continue;
    wasted += spin.cpus;
    sentences.push_back(absl::StrCat(spinner->title, " has ", Counted(spin.workers, "worker"),
                                     " spinning between jobs. A fix would save at least ", Cpus(ToCpus(spin.cpus)),
                                     ", which is ", spin.percent, "% of what the program ",
                                     spin.since_start ? "has used since its start." : "uses."));
    const std::vector<SetEnv> settings = SettingsAgainst(spin);
    finding.fix.Add({.edits = {settings.begin(), settings.end()},
                     .cautions = {"The workers then sleep between jobs, and each job first has to wake them."}});
    if (container.limits->EffectiveCpus() <= 1)
      finding.fix.Add({.alternatives = {absl::StrCat("do without workers: ", spinner->count_variable, "=1")}});
  }
  if (ToCpus(wasted) < std::min(kLeastWastedCpus, kLeastWastedPart * container.limits->EffectiveCpus()))
    return std::nullopt;
  finding.why = absl::StrJoin(sentences, " ");
  return finding;
}

}  // namespace

extern const FindingRule kPoolSpins = {.kind = {"pool_spins"}, .of_container = FindPoolSpins};

}  // namespace cpulens
