#include "formats/edit_data.h"

#include <absl/algorithm/container.h>

#include "formats/fix_text.h"

namespace cpulens {
namespace {

struct EditJson {
  Json operator()(const SetEnv& edit) const {
    Json object = {{"kind", "set_env"}};
    object.update(EnvEntry(edit));
    return object;
  }
  Json operator()(const AppendToEnv& edit) const {
    return {{"kind", "append_to_env"}, {"name", edit.name}, {"words", edit.words}};
  }
  Json operator()(const SetArgument& edit) const {
    return {{"kind", "set_argument"}, {"place", edit.place}, {"argument", edit.argument}};
  }
  Json operator()(const SetResources& edit) const {
    return {{"kind", "set_resources"}, {"resources", ResourcesField(edit.cpu)}};
  }
  Json operator()(const ConfigLine& edit) const {
    return {{"kind", "config_line"}, {"place", edit.place}, {"lines", edit.lines}};
  }
  Json operator()(const Upgrade& edit) const {
    if (!edit.rebuild.empty()) return (*this)(Manual{edit.rebuild});
    return {{"kind", "upgrade"}, {"runtime", edit.runtime}, {"version", edit.version}, {"needed", edit.needed}};
  }
  Json operator()(const RestartOnResize& edit) const {
    return {{"kind", "set_resize_policy"}, {"resizePolicy", ResizePolicyField(edit)}};
  }
  Json operator()(const Manual& edit) const { return {{"kind", "manual"}, {"step", edit.step}, {"lines", edit.lines}}; }
  Json operator()(const NoPatch& edit) const { return (*this)(Manual{WhyNoPatch(edit)}); }
};

}  // namespace

Json EnvEntry(const SetEnv& edit) {
  Json entry = {{"name", edit.name}};
  if (edit.from) {
    Json& reference = entry["valueFrom"]["resourceFieldRef"];
    reference["resource"] = edit.from->amount == FromResources::Amount::kLimit ? "limits.cpu" : "requests.cpu";
    reference["divisor"] = FormatQuantity(edit.from->divisor);
  } else {
    entry["value"] = edit.value;
  }
  return entry;
}

Json ResourcesField(const CpuResources& cpu) {
  Json resources = Json::object();
  if (cpu.request) resources["requests"]["cpu"] = FormatQuantity(*cpu.request);
  if (cpu.limit) resources["limits"]["cpu"] = FormatQuantity(*cpu.limit);
  return resources;
}

Json ResizePolicyField(const RestartOnResize& edit) {
  Json policies = Json::array();
  for (const char* resource : {"cpu", "memory"}) {
    if (policies.empty() || edit.of_memory_too)
      policies.push_back({{"resourceName", resource}, {"restartPolicy", "RestartContainer"}});
  }
  return policies;
}

Json EditsJson(const Fix& fix) {
  const std::vector<Edit> patchable = fix.Patchable();
  Json list = Json::array();
  for (const Edit& edit : fix.edits) {
    Json& object = list.emplace_back(std::visit(EditJson(), edit));
    object["patchable"] = absl::c_count(patchable, edit) > 0;
  }
  return list;
}

}  // namespace cpulens
