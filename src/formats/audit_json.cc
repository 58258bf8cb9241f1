// The JSON of --audit. It can be large, so each element of its lists is one line, written as soon as it is made.
#include <absl/strings/str_cat.h>

#include <unordered_map>
#include <utility>

#include "formats/fix_text.h"
#include "formats/json_parts.h"
#include "formats/reports.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

using Json = nlohmann::ordered_json;

std::string OneLine(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

// What stands between the braces of an object.
std::string MembersOf(const Json& object) {
  std::string text = OneLine(object);
  text.pop_back();
  text.erase(0, 1);
  return text;
}

// An ordered object copies its members whenever it grows.
Json ObjectWithRoom(size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

// `name` where the replicas agree, and `range_name` where any has a value.
void AddSpread(const Spread& spread, const char* name, const char* range_name, Json& object) {
  object[name] = Amount(spread.agreed());
  object[range_name] = spread.some_have ? Json::array({Amount(spread.least), Amount(spread.most)}) : Json();
}

Json ProgramsJson(const FleetRow& row) {
  Json list = Json::array();
  for (const FleetRow::Program& program : row.runtimes) {
    Json& object = list.emplace_back(ObjectWithRoom(7));
    object["name"] = program.name;
    object["version"] = TextOrNull(program.version);
    object["replicas"] = program.replicas;
    AddSpread(program.cpus, "cpus", "cpus_range", object);
    if (row.what_if) AddSpread(program.before, "cpus_before", "cpus_before_range", object);
  }
  return list;
}

// All but its findings.
Json RowJson(const FleetRow& row) {
  Json object = ObjectWithRoom(20);
  object["namespace"] = TextOrNull(row.pod_namespace);
  object["workload"] = TextOrNull(row.workload);
  object["container"] = row.container;
  object["replicas"] = row.replicas;
  object["unknown_replicas"] = row.unknown;
  Json& states = object["states"] = Json::object();
  int read = row.replicas;
  for (const auto& [state, replicas] : row.unread) {
    states[Name(state)] = replicas;
    read -= replicas;
  }
  if (read > 0) states[Name(State::kOk)] = read;
  object["worst_pod"] = TextOrNull(row.worst_pod);
  AddSpread(row.request, "request_cpus", "request_range", object);
  AddSpread(row.limit, "limit_cpus", "limit_range", object);
  AddSpread(row.allowed, "effective_cpus", "effective_range", object);
  object["runtimes"] = ProgramsJson(row);
  object["load"] = LoadJson(row.load);
  object["harm_cpus"] = RoundedAmount(row.harm.cpus());
  object["throttled_cpus"] = RoundedAmount(row.harm.throttled_cpus);
  object["idle_cpus"] = RoundedAmount(row.harm.idle_cpus);
  if (const auto& change = row.what_if) {
    object["what_if"] = {{"replicas_changed", change->replicas},
                         {"findings_added", change->added},
                         {"findings_removed", change->removed},
                         {"assumptions", change->assumptions}};
  }
  return object;
}

// A finding's words and edits are most of a row's text. Where rows share an example, they are worked out once.
class RowLines {
 public:
  std::string operator()(const FleetRow& row) {
    std::string line = absl::StrCat("{", MembersOf(RowJson(row)), R"(,"findings":[)");
    for (const FleetRow::Found& found : row.findings) {
      Json own = ObjectWithRoom(2);
      const Identity replica{row.pod_namespace, found.pod, row.container};
      own["confirm"] = ConfirmCommand({}, &replica, found.example->manifest.workload);
      own["replicas"] = found.replicas;
      absl::StrAppend(&line, &found == row.findings.data() ? "{" : ",{", OfExample(found), ",", MembersOf(own), "}");
    }
    line += "]}";
    return line;
  }

 private:
  std::string OfExample(const FleetRow::Found& found) {
    if (const auto known = shared_.find(&found.finding()); known != shared_.end()) return known->second;
    Json object = FindingJson(found.finding(), "");
    object.erase("confirm");
    std::string members = MembersOf(object);
    if (std::cmp_greater(found.example.use_count(), found.example->findings.size()))
      shared_.emplace(&found.finding(), members);
    return members;
  }

  std::unordered_map<const Finding*, std::string> shared_;
};

std::string FleetNodeLine(const FleetNode& node) {
  Json object = NodeJson(node.report);
  object["containers"] = node.containers;
  object["with_warnings"] = node.with_warnings;
  object["cpulens"] = node.release;
  object["time"] = FormatUtc(node.time);
  return OneLine(object);
}

std::string MissingLine(const Missing& missing) {
  return OneLine(
      {{"input", TextOrNull(missing.input)}, {"node", TextOrNull(missing.node)}, {"reason", missing.reason}});
}

template <typename Element, typename Convert>
void WriteList(const char* key, const std::vector<Element>& list, Convert line_of, Writer write) {
  write(absl::StrCat(",\n  \"", key, "\": ["));
  for (const Element& element : list) {
    write(&element == list.data() ? "\n    " : ",\n    ");
    write(line_of(element));
  }
  write(list.empty() ? "]" : "\n  ]");
}

}  // namespace

void JsonAudit(const Fleet& fleet, Writer write) {
  const auto latest = std::max_element(fleet.nodes.begin(), fleet.nodes.end(),
                                       [](const FleetNode& a, const FleetNode& b) { return a.time < b.time; });
  const Json time = latest == fleet.nodes.end() ? Json() : Json(FormatUtc(latest->time));
  write(absl::StrCat("{\n  \"schema\": ", kSchema,
                     ",\n  \"cpulens\": \"" CPULENS_VERSION "\",\n  \"time\": ", time.dump()));
  WriteList("workloads", fleet.rows, RowLines(), write);
  WriteList("nodes", fleet.nodes, FleetNodeLine, write);
  WriteList("missing", fleet.missing, MissingLine, write);
  write("\n}\n");
}

}  // namespace cpulens
