#include "publish/revision.h"

#include <absl/algorithm/container.h>

#include <map>

#include "kube/object_fields.h"
#include "model/result.h"

namespace cpulens {
namespace {

constexpr absl::Duration kLoadPeriod = absl::Hours(1);

json Pick(const json& object, std::initializer_list<const char*> keys) {
  json values = json::array();
  for (const char* key : keys) values.push_back(At(object, {key}));
  return values;
}

json KeyOfFinding(const json& container, const json& finding) {
  return {At(container, {"container"}), Pick(finding, {"kind", "runtime"})};
}

// A kind can stand twice, with two severities.
std::multimap<json, ReportedFinding> FindingsByKey(const json& report) {
  std::multimap<json, ReportedFinding> findings;
  for (const json& container : Items(At(report, {"containers"}))) {
    for (const json& finding : Items(At(container, {"findings"})))
      findings.emplace(KeyOfFinding(container, finding), ReportedFinding{&container, &finding});
  }
  return findings;
}

std::set<std::string> NodesOfFinding(const json& finding) {
  std::set<std::string> nodes;
  for (const json& node : Items(At(finding, {"nodes"}))) nodes.emplace(RawText(node));
  return nodes;
}

// All that no change of load changes. It is a set, since the load also orders the rows and their findings.
std::set<json> EssenceOf(const json& report, bool with_replicas) {
  std::set<json> essence = {At(report, {"workload"})};
  for (const json& container : Items(At(report, {"containers"}))) {
    const json& name = At(container, {"container"});
    const int64_t running = Integer(At(container, {"replicas"})) - Integer(At(container, {"ended_replicas"}));
    essence.insert(json::array({name, Pick(container, {"request_range", "limit_range"}), with_replicas ? running : 0}));
    for (const json& runtime : Items(At(container, {"runtimes"})))
      essence.insert(json::array({name, Pick(runtime, {"name", "version", "cpus_range"})}));
    for (const json& finding : Items(At(container, {"findings"})))
      essence.insert(json::array({name, Pick(finding, {"kind", "runtime", "severity", "ignored"})}));
  }
  std::vector<string_view> lines = absl::StrSplit(RawText(At(report, {"patch"})), '\n');
  std::erase_if(lines, [](string_view line) { return absl::StartsWith(line, "#"); });
  essence.insert(json::array({absl::StrJoin(lines, "\n")}));
  return essence;
}

// A finding's nodes tell which missing node keeps it, so at least one of them has to stay true.
bool HasMoved(const json& stored, const json& fresh) {
  const auto before = FindingsByKey(stored);
  return absl::c_any_of(FindingsByKey(fresh), [&](const auto& entry) {
    const auto [first, last] = before.equal_range(entry.first);
    const std::set<std::string> nodes = NodesOfFinding(*entry.second.finding);
    return !nodes.empty() && std::none_of(first, last, [&](const auto& was) { return was.second.WasSeenOn(nodes); });
  });
}

}  // namespace

bool ReportedFinding::WasSeenOn(const std::set<std::string>& nodes) const {
  return absl::c_any_of(NodesOfFinding(*finding), [&](const std::string& node) { return nodes.contains(node); });
}

std::vector<ReportedFinding> FindingsOnlyIn(const json& report, const json& other) {
  const auto others = FindingsByKey(other);
  std::vector<ReportedFinding> only;
  for (const auto& [key, finding] : FindingsByKey(report)) {
    if (!others.contains(key)) only.push_back(finding);
  }
  return only;
}

void CarryOver(const ReportedFinding& stored, json& fresh) {
  json& containers = fresh["containers"];
  const auto container = absl::c_find_if(
      containers, [&](const json& one) { return At(one, {"container"}) == At(*stored.container, {"container"}); });
  if (container != containers.end()) return (*container)["findings"].push_back(*stored.finding);
  containers.emplace_back(*stored.container)["findings"] = json::array({*stored.finding});
}

void KeepHistory(const json& stored, const std::set<std::string>& missing, json& fresh) {
  const auto before = FindingsByKey(stored);
  for (json& container : fresh["containers"]) {
    for (json& finding : container["findings"]) {
      const auto was = before.find(KeyOfFinding(container, finding));
      if (was == before.end() || !was->second.finding->is_object()) continue;
      const json& first_seen = At(*was->second.finding, {"first_seen"});
      if (first_seen.is_string()) finding["first_seen"] = first_seen;
      std::set<std::string> nodes = NodesOfFinding(*was->second.finding);
      std::erase_if(nodes, [&](const std::string& node) { return !missing.contains(node); });
      for (const std::string& node : NodesOfFinding(finding)) {
        if (nodes.size() < WorkloadRow::Found::kMaxNodes) nodes.insert(node);
      }
      finding["nodes"] = nodes;
    }
  }
}

absl::Duration TimeSinceWrite(const json& stored, absl::Time now) {
  return absl::AbsDuration(now - TimeOf(At(stored, {"updated"})));
}

bool IsWorthWriting(const json& stored, const json& fresh, const std::set<std::string>& missing, absl::Time now) {
  const bool sees_all =
      absl::c_none_of(FindingsByKey(stored), [&](const auto& entry) { return entry.second.WasSeenOn(missing); });
  if (EssenceOf(stored, sees_all) != EssenceOf(fresh, sees_all) || HasMoved(stored, fresh)) return true;
  const auto shown = [](const json& report) { return Pick(report, {"columns", "containers", "patch"}); };
  return TimeSinceWrite(stored, now) >= kLoadPeriod && shown(stored) != shown(fresh);
}

}  // namespace cpulens
