// The JSON of --audit. It can be large, so each element of its lists is one line, written as soon as it is made.
#include "formats/fix_text.h"
#include "formats/json/parts.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

Json ProgramsJson(const WorkloadRow& row) {
  Json list = Json::array();
  for (const WorkloadRow::Program& program : row.runtimes) {
    Json& object = list.emplace_back();
    object["name"] = program.name;
    object["version"] = TextOrNull(program.version);
    object["replicas"] = program.replicas;
    AddSpread(program.cpus, "cpus", "cpus_range", object);
    if (row.what_if) AddSpread(program.before, "cpus_before", "cpus_before_range", object);
  }
  return list;
}

Json RowFindingsJson(const WorkloadRow& row) {
  Json list = Json::array();
  for (const WorkloadRow::Found& found : row.findings) {
    Json& object = list.emplace_back(FindingJson(found.finding(), ""));
    object.erase("confirm");
    object["confirm"] = ConfirmCommand(found, row);
    object["replicas"] = found.replicas;
    if (row.window) object["superseded"] = found.superseded;
  }
  return list;
}

Json BaselineJson(const WorkloadRow::Baseline& baseline) {
  const WorkloadRow& row = *baseline.row;
  Json object = {{"replicas", row.replicas},
                 {"runtimes", ProgramsJson(row)},
                 {"load", LoadJson(row.load)},
                 {"harm_cpus", RoundedAmount(row.harm.cpus)},
                 {"findings_added", baseline.added},
                 {"findings_removed", baseline.removed},
                 {"incomparable", baseline.incomparable}};
  AddSpread(row.limit, "limit_cpus", "limit_range", object);
  return object;
}

Json NodeRowJson(const Result::Node& node) {
  Json object = NodeJson(node.report);
  object["containers"] = node.containers;
  object["with_warnings"] = node.with_warnings;
  object["cpulens"] = node.release;
  object["time"] = FormatUtc(node.time);
  return object;
}

Json MissingJson(const Missing& missing) {
  return {{"input", TextOrNull(missing.input)}, {"node", TextOrNull(missing.node)}, {"reason", missing.reason}};
}

template <typename Element, typename Convert>
void WriteList(const char* key, const std::vector<Element>& list, Convert to_json, Writer write) {
  write(absl::StrCat(",\n  \"", key, "\": ["));
  for (const Element& element : list) {
    write(&element == list.data() ? "\n    " : ",\n    ");
    write(to_json(element).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  write(list.empty() ? "]" : "\n  ]");
}

}  // namespace

Json WorkloadJson(const WorkloadRow& row) {
  Json object = Json::object();
  object["namespace"] = TextOrNull(row.pod_namespace);
  object["workload"] = TextOrNull(row.workload);
  object["container"] = row.container;
  object["replicas"] = row.replicas;
  if (row.window) object["ended_replicas"] = row.ended;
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
  object["threads"] = row.threads > 0 ? Json(row.threads) : Json();
  object["harm_cpus"] = RoundedAmount(row.harm.cpus);
  object["throttled_cpus"] = RoundedAmount(row.harm.throttled_cpus);
  object["idle_cpus"] = RoundedAmount(row.harm.idle_cpus);
  if (row.window) AddWindow(*row.window, object);
  if (const auto& change = row.what_if) {
    object["what_if"] = {{"replicas_changed", change->replicas},
                         {"findings_added", change->added},
                         {"findings_removed", change->removed},
                         {"assumptions", change->assumptions}};
  }
  object["findings"] = RowFindingsJson(row);
  return object;
}

void WriteWorkloadsJson(const Result& result, Writer write) {
  const auto time_json = [](std::optional<absl::Time> time) { return TimeJson(time).dump(); };
  write(absl::StrCat("{\n  \"schema\": ", kSchema,
                     ",\n  \"cpulens\": \"" CPULENS_VERSION "\",\n  \"time\": ", time_json(result.LatestTime())));
  const auto compared_json = [&](const WorkloadRow& row) {
    Json object = WorkloadJson(row);
    if (result.baseline) object["baseline"] = row.baseline ? BaselineJson(*row.baseline) : Json();
    return object;
  };
  WriteList("workloads", result.workloads, compared_json, write);
  if (result.baseline) {
    write(",\n  \"baseline_time\": " + time_json(result.baseline->time));
    WriteList("gone", result.baseline->gone, WorkloadJson, write);
  }
  const auto node_json = [&](const Result::Node& node) {
    Json object = NodeRowJson(node);
    if (result.since) object["coverage"] = CoverageJson(node);
    return object;
  };
  WriteList("nodes", result.nodes, node_json, write);
  WriteList("missing", result.gaps.missing, MissingJson, write);
  write("\n}\n");
}

}  // namespace cpulens
