// Builds containers for tests from the same words as --predict.
#pragma once

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "pipeline/pipeline.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"
#include "scenario/explain.h"
#include "sources/flags.h"

namespace cpulens::test {

// "jvm@17.0.3 cgroup=v1 request=1 arg=-Xint". This skips the flag parser, which is too slow for thousands of rows.
inline PredictFlags FlagsFrom(const std::vector<std::string>& words) {
  const std::map<std::string, CgroupNamespace> namespaces = {
      {"private", CgroupNamespace::kPrivate}, {"host", CgroupNamespace::kHost}, {"tree", CgroupNamespace::kWholeTree}};
  const std::map<std::string, Controller> controllers = {
      {"cpuacct", Controller::kCpuacct}, {"cpuset", Controller::kCpuset}, {"memory", Controller::kMemory}};
  PredictFlags flags{ParseRuntime(words.at(0)).value()};
  using Text = const std::string&;
  const auto quota = [](Text text) {
    return text == "max" || text == "-1" ? std::nullopt : std::optional(std::stol(text));
  };
  const std::map<std::string, std::function<void(Text)>> setters = {
      {"cgroup", [&](Text text) { flags.cgroup = text == "v1" ? CgroupVersion::kV1 : CgroupVersion::kV2; }},
      {"node_cpus", [&](Text text) { flags.node_cpus = std::stoi(text); }},
      {"request", [&](Text text) { flags.request = ParseQuantity(text).value(); }},
      {"limit", [&](Text text) { flags.limit = ParseQuantity(text).value(); }},
      {"shares", [&](Text text) { flags.shares = std::stoi(text); }},
      {"weight", [&](Text text) { flags.weight = std::stoi(text); }},
      {"formula",
       [&](Text text) {
         flags.weight_formula = text == "linear" ? WeightFormula::kLinear : WeightFormula::kQuadratic;
       }},
      {"quota_us", [&](Text text) { flags.quota_us = quota(text); }},
      {"period_us", [&](Text text) { flags.period_us = std::stol(text); }},
      {"parent_quota_us", [&](Text text) { flags.parent_quota_us = quota(text); }},
      {"cgroupns", [&](Text text) { flags.cgroupns = namespaces.at(text); }},
      {"cpuset", [&](Text text) { flags.cpuset = CpuList::Parse(text).value(); }},
      {"affinity", [&](Text text) { flags.affinity = CpuList::Parse(text).value(); }},
      {"env", [&](Text text) { flags.env.push_back(text); }},
      {"arg", [&](Text text) { flags.args.push_back(text); }},
      {"build", [&](Text text) { flags.build.push_back(text); }},
      {"missing", [&](Text text) { flags.missing_controllers.push_back(controllers.at(text)); }},
      {"on_v1", [&](Text text) { flags.v1_controllers.push_back(controllers.at(text)); }},
      {"host_sys", [&](Text) { flags.host_sys = true; }},
      {"no_row", [&](Text text) { flags.missing_rows.push_back(controllers.at(text)); }}};
  for (size_t i = 1; i < words.size(); ++i) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(words[i], absl::MaxSplits('=', 1));
    setters.at(pair.first)(pair.second);
  }
  return flags;
}

inline ContainerReport Foretell(const std::vector<std::string>& words) {
  Pipeline pipeline({.layout = Layout::kPrediction});
  const auto summary = ReadFlags(FlagsFrom(words), pipeline);
  if (!summary.ok()) throw std::invalid_argument(summary.status().ToString());
  return *std::move(pipeline).Finish(*summary).value().containers.at(0).report;
}
inline ContainerReport Foretell(const std::string& words) {
  return Foretell(std::vector<std::string>(absl::StrSplit(words, ' ')));
}

inline std::optional<int> CpusOf(const std::string& words) { return Foretell(words).runtimes.at(0).cpus(); }

// "exceeds_limit!" for a warning, "whole_node" for information.
inline std::vector<std::string> KindsOf(const std::vector<Finding>& findings) {
  std::vector<std::string> kinds;
  kinds.reserve(findings.size());
  for (const Finding& finding : findings)
    kinds.push_back(finding.name() + (finding.severity == Severity::kWarning ? "!" : ""));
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
  program.detected.runtime.name = runtime;
  program.detected.runtime.version = version;
  program.detected.process = {7, 100, 1};
  program.settings.limits = limits;
  return facts;
}

inline Details DetailsOf(const std::string& runtime, string_view json) {
  Details details;
  JsonParser().Parse(json, {}, [&](const JsonIn& fields) { details = DecodeDetails(runtime, &fields); });
  return details;
}

inline ContainerReport WithFixes(const ContainerFacts& facts) { return Explain(facts, {}); }

inline ContainerReport Supposing(const ContainerFacts& facts, const std::string& change, const NodeModel& node = {}) {
  return Explain(facts, {node, ParseWhatIf(change).value()});
}

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

}  // namespace cpulens::test
