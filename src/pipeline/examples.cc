#include "pipeline/examples.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <tuple>

namespace cpulens {
namespace {

bool RunAlike(const RuntimeFacts& a, const RuntimeFacts& b) {
  const auto parts = [](const RuntimeFacts& one) {
    const DetectedRuntime& seen = one.detected;
    const Settings& settings = one.settings;
    return std::tie(seen.runtime, seen.observed, seen.processes, settings.limits, settings.view, settings.gaps,
                    settings.pinned_cpus, one.recent_limits);
  };
  return parts(a) == parts(b);
}

bool PoolAlike(const Pool& a, const Pool& b) {
  const auto parts = [](const Pool& pool) {
    return std::tie(pool.name, pool.kind, pool.size, pool.copies, pool.unnamed, pool.piecemeal, pool.busy, pool.stated,
                    pool.maker);
  };
  return parts(a) == parts(b) &&
         std::equal(a.owners.begin(), a.owners.end(), b.owners.begin(), b.owners.end(),
                    [](const Pool::Owner& x, const Pool::Owner& y) { return x.runtime == y.runtime; });
}

}  // namespace

bool Example::IsSetUpLike(const ContainerFacts& facts) const {
  return facts.manifest == facts_.manifest && facts.platform == facts_.platform &&
         std::equal(
             facts.runtimes.begin(), facts.runtimes.end(), facts_.runtimes.begin(), facts_.runtimes.end(),
             [](const RuntimeFacts& a, const RuntimeFacts& b) { return a.detected.runtime == b.detected.runtime; });
}

bool Example::IsLike(const ContainerFacts& facts, const NodeTraits& traits) const {
  const auto parts = [](const ContainerFacts& one) {
    return std::tie(one.identity.pod_namespace, one.identity.container, one.state, one.qos, one.limits,
                    one.can_have_quota, one.pod_share, one.node_cores, one.throttled, one.manifest, one.platform,
                    one.starter, one.from_inside, one.parents_unseen);
  };
  return traits == traits_ && parts(facts) == parts(facts_) &&
         std::equal(facts.runtimes.begin(), facts.runtimes.end(), facts_.runtimes.begin(), facts_.runtimes.end(),
                    RunAlike) &&
         std::equal(facts.pools.begin(), facts.pools.end(), facts_.pools.begin(), facts_.pools.end(), PoolAlike);
}

const std::shared_ptr<const ContainerReport>& Example::Report(const Judge& judge) {
  if (!report_) report_ = std::make_shared<const ContainerReport>(judge(facts_, traits_, true));
  return report_;
}

std::shared_ptr<Example> Examples::For(ContainerFacts facts, const NodeTraits& traits, size_t diagnosis) {
  if (latest_.size() >= tidy_at_) {
    std::erase_if(latest_, [](const auto& entry) { return entry.second.expired(); });
    tidy_at_ = std::max(tidy_at_, 2 * latest_.size());
  }
  const std::string key = absl::StrCat(facts.identity.pod_namespace, "\n", facts.identity.container, "\n",
                                       facts.manifest.image, "\n", diagnosis);
  std::weak_ptr<Example>& latest = latest_[key];
  std::shared_ptr<Example> example = latest.lock();
  if (!example || !example->IsLike(facts, traits))
    latest = example = std::make_shared<Example>(std::move(facts), traits);
  return example;
}

}  // namespace cpulens
