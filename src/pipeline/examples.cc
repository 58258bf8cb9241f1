#include "pipeline/examples.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

namespace cpulens {
namespace {

// Without what tells two alike replicas apart. Any other field, and any new one, makes a difference.
ContainerFacts Anonymous(ContainerFacts facts) {
  facts.identity.pod = facts.identity.id = facts.cgroup_path = "";
  facts.history = {};
  facts.problems.clear();
  for (RuntimeFacts& runtime : facts.runtimes) {
    DetectedRuntime& detected = runtime.detected;
    detected.process = {};
    detected.start = {};
    detected.peers.clear();
  }
  for (Pool& pool : facts.pools) {
    pool.holder = 0;
    for (Pool::Owner& owner : pool.owners) owner.pid = 0;
  }
  return facts;
}

}  // namespace

bool Example::IsSetUpLike(const ContainerFacts& facts) const {
  return facts.manifest == facts_.manifest && facts.platform == facts_.platform &&
         std::equal(
             facts.runtimes.begin(), facts.runtimes.end(), facts_.runtimes.begin(), facts_.runtimes.end(),
             [](const RuntimeFacts& a, const RuntimeFacts& b) { return a.detected.runtime == b.detected.runtime; });
}

bool Example::IsLike(const ContainerFacts& facts, const NodeTraits& traits) const {
  return traits == traits_ && Anonymous(facts) == Anonymous(facts_);
}

const std::shared_ptr<const ContainerReport>& Example::Report(const std::optional<WhatIf>& change) {
  if (!report_) report_ = std::make_shared<const ContainerReport>(Explain(facts_, {NodeModel(traits_), change}));
  return report_;
}

std::shared_ptr<Example> Examples::For(ContainerFacts facts, const NodeTraits& traits, size_t diagnosis) {
  if (latest_.size() >= prune_at_) {
    std::erase_if(latest_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = std::max(prune_at_, 2 * latest_.size());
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
