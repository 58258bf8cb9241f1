// Builds containers for tests from the same words as --predict.
#pragma once

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <stdexcept>
#include <string>

#include "agent/predict.h"

namespace cpulens::test {

// "jvm@17.0.3 cgroup=v1 request=1 arg=-Xint". This skips the flag parser, which is too slow for thousands of rows.
inline PredictFlags FlagsFrom(const std::vector<std::string>& words) {
  PredictFlags flags;
  flags.target = words.at(0);
  const std::map<std::string, std::optional<std::string>*> single = {
      {"cgroup", &flags.cgroup},     {"node_cpus", &flags.node_cpus}, {"request", &flags.request},
      {"limit", &flags.limit},       {"shares", &flags.shares},       {"formula", &flags.weight_formula},
      {"weight", &flags.weight},     {"quota_us", &flags.quota_us},   {"period_us", &flags.period_us},
      {"cgroupns", &flags.cgroupns}, {"cpuset", &flags.cpuset},       {"parent_quota_us", &flags.parent_quota_us},
      {"affinity", &flags.affinity}};
  const std::map<std::string, std::vector<std::string>*> lists = {{"env", &flags.env},
                                                                  {"arg", &flags.args},
                                                                  {"build", &flags.build},
                                                                  {"missing", &flags.missing_controllers},
                                                                  {"no_row", &flags.missing_rows}};
  for (size_t i = 1; i < words.size(); ++i) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(words[i], absl::MaxSplits('=', 1));
    if (lists.contains(pair.first)) {
      lists.at(pair.first)->push_back(pair.second);
    } else {
      *single.at(pair.first) = pair.second;
    }
  }
  return flags;
}

inline ContainerReport Foretell(const std::vector<std::string>& words) {
  auto forecast = MakeForecast(FlagsFrom(words));
  if (!forecast.ok()) throw std::invalid_argument(forecast.status().ToString());
  return forecast->container;
}
inline ContainerReport Foretell(const std::string& words) {
  return Foretell(std::vector<std::string>(absl::StrSplit(words, ' ')));
}

inline std::optional<int> CpusOf(const std::string& words) { return Foretell(words).runtimes.at(0).now.cpus; }

// "exceeds_limit!" for a warning, "whole_node" for information.
inline std::vector<std::string> KindsOf(const std::vector<Finding>& findings) {
  std::vector<std::string> kinds;
  kinds.reserve(findings.size());
  for (const Finding& finding : findings)
    kinds.push_back(finding.kind + (finding.severity == Severity::kWarning ? "!" : ""));
  return kinds;
}

// A pod's container on a node of 8 CPUs. A quota of 0 is none.
inline Limits PodLimits(double quota_cpus, int share = 39, CgroupVersion cgroup = CgroupVersion::kV2,
                        int cpuset_cpus = 8) {
  Limits limits;
  limits.cgroup = cgroup;
  limits.share = share;
  limits.quotas = {std::nullopt, std::nullopt};
  if (quota_cpus > 0) limits.quotas[0] = Quota{static_cast<int64_t>(quota_cpus * 100000), 100000};
  limits.cpuset = cpuset_cpus == 1 ? "0" : "0-" + std::to_string(cpuset_cpus - 1);
  limits.cpuset_cpus = cpuset_cpus;
  limits.online_cpus = 8;
  return limits;
}

inline ContainerFacts PodWith(const std::string& runtime, const std::string& version, const Limits& limits) {
  ContainerFacts facts;
  facts.identity = {"shop", "pod", "app", "abc"};
  facts.qos = Qos::kBurstable;
  facts.limits = limits;
  RuntimeFacts& program = facts.runtimes.emplace_back();
  program.sighting.runtime.name = runtime;
  program.sighting.runtime.version = version;
  program.sighting.process = {7, 100, 1};
  program.settings.limits = limits;
  return facts;
}

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

}  // namespace cpulens::test
