#include "formats/patch/pod_patch.h"

#include <absl/algorithm/container.h>

#include <algorithm>

#include "formats/edit_data.h"

namespace cpulens {
namespace {

// A patch merges an entry into the one of its name, and the API server refuses one with two sources.
Json EnvPatch(const SetEnv& edit) {
  Json entry = EnvEntry(edit);
  if (!edit.replaces) return entry;
  if (*edit.replaces == EnvSource::kValue) {
    if (edit.from) entry["value"] = nullptr;
  } else if (!edit.from) {
    entry["valueFrom"] = nullptr;
  } else if (*edit.replaces == EnvSource::kResources) {
    entry["valueFrom"]["resourceFieldRef"]["containerName"] = nullptr;
  } else {
    entry["valueFrom"][KeyOf(*edit.replaces)] = nullptr;
  }
  return entry;
}

Json EnvPatch(const AppendToEnv& edit) {
  const std::string value = edit.value.value_or("");
  return EnvEntry({edit.name, absl::StrCat(value, value.empty() ? "" : " ", edit.words)});
}

const Json* FindEntry(const std::vector<Json>& env, const Json& name) {
  const auto found = absl::c_find_if(env, [&](const Json& entry) { return entry.at("name") == name; });
  return found == env.end() ? nullptr : &*found;
}

// The longer one knows more of the order. Replicas of two revisions can each know a name that the other lacks.
void MergeOrder(std::vector<std::string> more, std::vector<std::string>& order) {
  if (more.size() > order.size()) std::swap(more, order);
  if (std::equal(more.begin(), more.end(), order.begin())) return;
  for (std::string& name : more) {
    if (absl::c_count(order, name) == 0) order.push_back(std::move(name));
  }
}

}  // namespace

void PodPatch::Add(const Edit& edit, const ContainerReport& container, const std::vector<std::string>* env_names) {
  const Manifest& manifest = container.manifest;
  const std::string& name = container.identity.container;
  List& list = lists_[manifest.kind == ContainerKind::kApp ? "containers" : "initContainers"];
  const auto [entry, is_new] = list.changed.try_emplace(name);
  Container& patch = entry->second;
  if (is_new) {
    std::vector<std::string> order = manifest.earlier_containers.value_or(std::vector<std::string>());
    order.push_back(name);
    MergeOrder(std::move(order), list.order);
    patch.env_order = env_names != nullptr ? *env_names : manifest.to_patch().env_order;
    patch.env_order_is_whole = env_names != nullptr;
  }
  const auto add_variable = [&](Json variable) {
    if (FindEntry(patch.env, variable.at("name")) == nullptr) patch.env.push_back(std::move(variable));
  };
  if (const auto* set = std::get_if<SetEnv>(&edit)) {
    add_variable(EnvPatch(*set));
  } else if (const auto* append = std::get_if<AppendToEnv>(&edit)) {
    add_variable(EnvPatch(*append));
  } else if (const auto* resources = std::get_if<SetResources>(&edit)) {
    patch.others.emplace("resources", ResourcesField(resources->cpu));
  } else if (const auto* restart = std::get_if<RestartOnResize>(&edit)) {
    patch.others.emplace("resizePolicy", ResizePolicyField(*restart));
  }
}

// A reference finds only what stands before it. So new entries from the downward API come first, and new values last.
Json PodPatch::OrderedEnv(const Container& container) {
  const std::vector<std::string>& order = container.env_order;
  Json env = Json::array();
  const auto add_new = [&](bool downward) {
    for (const Json& entry : container.env) {
      const bool is_new = absl::c_count(order, entry.at("name").get<std::string>()) == 0;
      if (is_new && entry.value("valueFrom", Json()).is_object() == downward) env.push_back(entry);
    }
  };
  add_new(true);
  size_t needed = env.size();
  for (const std::string& name : order) {
    if (const Json* entry = FindEntry(container.env, name)) {
      env.push_back(*entry);
      needed = env.size();
    } else if (container.env_order_is_whole) {
      env.push_back({{"name", name}});
    }
  }
  env.get_ref<Json::array_t&>().resize(needed);
  add_new(false);
  return env;
}

Json PodPatch::ToJson() const {
  Json pod = Json::object();
  for (const auto& [key, list] : lists_) {
    for (const std::string& name : list.order) {
      Json& entry = pod[key].emplace_back(Json{{"name", name}});
      const auto changed = list.changed.find(name);
      if (changed == list.changed.end()) continue;
      if (!changed->second.env.empty()) entry["env"] = OrderedEnv(changed->second);
      entry.update(changed->second.others);
    }
  }
  return pod;
}

}  // namespace cpulens
