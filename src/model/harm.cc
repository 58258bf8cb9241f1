#include "model/harm.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace cpulens {
namespace {

Harm::Standing StandingOf(const ContainerReport& container) {
  const auto& findings = container.findings;
  if (HasWarning(findings)) return Harm::Standing::kWarning;
  if (container.state != State::kOk) return Harm::Standing::kUnreadable;
  return findings.empty() ? Harm::Standing::kHealthy : Harm::Standing::kInfo;
}

double IdleCpus(const ContainerReport& container, const std::optional<Load>& load) {
  const bool counts_too_few = absl::c_any_of(
      container.findings, [](const Finding& one) { return one.kind->miscount == Miscount::kTooFew && !one.ignored; });
  if (!counts_too_few || !container.limits) return 0;
  const auto quota = container.limits->ContainerQuota();
  const double paid = container.request ? ToCpus(*container.request) : quota.value_or(Quota()).cpus();
  double at_work = load ? load->usage_cpus.value_or(0) : 0;
  for (const RuntimeReport& runtime : container.runtimes)
    at_work = std::max<double>(at_work, runtime.cpus().value_or(0));
  return std::max(0.0, paid - at_work);
}

// A container ranks by its warnings, so where it has any, only they can be charged.
double StalledCpus(const ContainerReport& container, const std::optional<Load>& load, double limit) {
  const bool charged = !HasWarning(container.findings) || absl::c_any_of(container.findings, [](const Finding& one) {
    return one.warns() && one.throttles != Throttles::kNo;
  });
  return charged && load && limit > 0 ? load->stalled_cpus.value_or(load->stalled_ratio.value_or(0) * limit) : 0;
}

double SpinningCpus(const ContainerReport& container) {
  const bool spins = absl::c_any_of(
      container.findings, [](const Finding& one) { return one.warns() && one.throttles == Throttles::kBySpinning; });
  if (!spins) return 0;
  double cpus = 0;
  for (const Spin& spin : container.spins) cpus += ToCpus(spin.cpus);
  return cpus;
}

}  // namespace

void Harm::Add(const Harm& other, double weight) {
  changes = changes || other.changes;
  standing = std::max(standing, other.standing);
  cpus += weight * other.cpus;
  idle_cpus += weight * other.idle_cpus;
  throttled_cpus += weight * other.throttled_cpus;
  miscount += other.miscount;
}

Harm HarmOf(const ContainerReport& container, const std::optional<Load>& load) {
  Harm harm{.changes = container.what_if && container.what_if->differs,
            .standing = StandingOf(container),
            .idle_cpus = IdleCpus(container, load)};
  // The first moment of a container is no measure.
  if (load && load->window_seconds)
    harm.throttled_cpus = load->throttled_seconds.value_or(0) / std::max(1.0, *load->window_seconds);
  if (container.limits) {
    // The load was measured under the present limit, and says nothing of a change that removes it.
    const auto& measured = container.what_if ? container.what_if->before->limits : container.limits;
    const double limit = container.limits->EffectiveQuota() && measured ? measured->EffectiveCpus() : 0;
    harm.cpus = std::min(StalledCpus(container, load, limit) + harm.idle_cpus + SpinningCpus(container),
                         container.limits->EffectiveCpus());
  }
  if (container.findings.empty()) return harm;
  for (const RuntimeReport& runtime : container.runtimes) {
    if (const auto cpus = runtime.cpus())
      harm.miscount = std::max(harm.miscount, std::abs(*cpus - std::ceil(runtime.limits.EffectiveCpus())));
  }
  return harm;
}

std::partial_ordering CompareHarm(const Harm& a, const Harm& b) {
  const auto rank = [](const Harm& harm) { return std::tuple(harm.changes, harm.standing, harm.cpus, harm.miscount); };
  return rank(a) <=> rank(b);
}

}  // namespace cpulens
