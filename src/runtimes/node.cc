// libuv: uv_available_parallelism in src/unix/core.c, and the cgroup readers in src/unix/linux.c.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr Version kUvAffinity{1, 44};
constexpr Version kUvWeight{1, 49};
constexpr Version kUvQuota{1, 51};
constexpr Version kUvQuotaAtLeastOne{1, 52};

// The libuv rule that Node's official builds have, from each of these releases on.
const std::vector<std::pair<Version, Version>>& BundledLibuv() {
  static const std::vector<std::pair<Version, Version>> kBundled = {
      {{18, 14}, kUvAffinity}, {{22, 12}, kUvWeight}, {{22, 17}, kUvQuota},           {23, kUvAffinity},
      {{23, 1}, kUvWeight},    {{24, 2}, kUvQuota},   {{24, 16}, kUvQuotaAtLeastOne}, {25, kUvQuota},
      {26, kUvQuotaAtLeastOne}};
  return kBundled;
}

Answer CountWeighted(const Settings& settings) {
  const auto quota = settings.OwnQuota();
  if (!quota || !settings.limits.share) return CountWithoutQuota(settings);
  const double product = quota->cpus() * (*settings.limits.share / 100.0);
  const int cpus = std::max(1, static_cast<int>(std::min<double>(product, settings.affinity_cpus())));
  return {
      cpus, Basis::kShares,
      absl::StrCat("libuv 1.49 and 1.50 multiply the quota of ", Cpus(quota->cpus()), " by ",
                   DescribeShare(settings.limits), " over 100, which comes from the request, and count ", cpus, ".")};
}

Answer CountLibuv(const Version& libuv, const Settings& settings) {
  if (libuv < kUvWeight) return CountAffinity(settings, "libuv before 1.49 does not read cgroups");
  if (settings.limits.cgroup == CgroupVersion::kV1) {
    return CountAffinity(settings, "libuv never finds the quota on cgroup v1");
  }
  if (settings.view.bind_mounted || !settings.view.at_usual_path) {
    return CountAffinity(settings, "libuv does not find its cgroup under /sys/fs/cgroup");
  }
  if (libuv < kUvQuota) return CountWeighted(settings);

  // It keeps the outermost quota that it can see, not the smallest.
  std::optional<Quota> quota;
  const int levels = std::min(settings.view.visible_ancestors + 1, static_cast<int>(settings.limits.quotas.size()));
  for (int level = 0; settings.reads_cgroup() && level < levels; ++level) {
    if (settings.limits.QuotaAt(level)) quota = settings.limits.QuotaAt(level);
  }
  if (!quota) return CountWithoutQuota(settings);
  if (quota->RoundedDown() == 0 && libuv < kUvQuotaAtLeastOne) {
    return CountAffinity(settings, absl::StrCat("libuv 1.51 rounds the quota of ", Cpus(quota->cpus()),
                                                " down to 0 and takes that for no quota"));
  }
  return CountQuota(settings, *quota, std::max(1, quota->RoundedDown()), quota->RoundedDown() == 0 ? "up" : "down");
}

std::vector<Version> LibuvCandidates(const Runtime& runtime, const Version& node) {
  if (const auto known = ParseVersion(runtime.library_version)) return {*known};
  if (runtime.Has(trait::kSharedLibuv)) return {kUvAffinity, kUvWeight, kUvQuota, kUvQuotaAtLeastOne};
  Version bundled = kUvAffinity;
  for (const auto& [first, libuv] : BundledLibuv()) {
    if (node >= first) bundled = libuv;
  }
  return {bundled};
}

Prediction PredictNode(const Runtime& runtime, const Version& version, const Settings& settings) {
  constexpr const char* kCpusLength = "os.cpus.length";
  const bool too_old = version < Version(18, 14) || (version.line() == 19 && version < Version(19, 4));
  if (too_old && !runtime.Has(trait::kHasAvailableParallelism)) {
    return Conclude("node-cpus", kCpusLength, Timing::kEveryCall,
                    CountNode(settings, "This version has only os.cpus(), which ignores cgroups"));
  }
  std::vector<Prediction> answers;
  for (const Version& libuv : LibuvCandidates(runtime, version)) {
    const char* rule = libuv < kUvQuota ? "libuv-weight" : "libuv-quota";
    answers.push_back(Conclude(libuv < kUvWeight ? "libuv-affinity" : rule, "os.availableParallelism",
                               Timing::kEveryCall, CountLibuv(libuv, settings)));
  }
  Prediction prediction = Consensus(answers, "which libuv it uses");
  prediction.counts.push_back({kCpusLength, settings.limits.online_cpus});
  return prediction;
}

}  // namespace

Rule NodeRule() {
  std::vector<Version> stretches = {16, 19, {19, 4}};
  for (const auto& [first, libuv] : BundledLibuv()) stretches.push_back(first);
  std::sort(stretches.begin(), stretches.end());
  return {.name = "node",
          .title = "Node",
          .example_version = "22.12.0",
          .pools = Pools::kWhenUsed,
          .idle_threads = 11,
          .newest_tested = 26,
          .stretches = stretches,
          .configure =
              [](const Launch& launch, Runtime& runtime) {
                if (const auto libuv = ParseVersion(launch.Build("uv").value_or(""))) {
                  runtime.library_version = libuv->ToString();
                }
              },
          .predict = PredictNode,
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{absl::StrCat("Node has no setting for its count. Size cluster workers and thread pools "
                                           "from a variable that your code or process manager reads. ",
                                           SetEnvFix("WEB_CONCURRENCY", absl::StrCat(cpus))),
                              "node -p 'os.availableParallelism?.() + \" \" + os.cpus().length'"};
              },
          .sized = nullptr};
}

}  // namespace cpulens
