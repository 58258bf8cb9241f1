#include <absl/algorithm/container.h>

#include "kube/derived_values.h"
#include "kube/object_fields.h"
#include "kube/pod_spec.h"
#include "kube/pruner.h"
#include "kube/written.h"

namespace cpulens {
namespace {

bool IsListOf(const json& value, bool mappings) {
  return value.is_null() || (value.is_array() && absl::c_all_of(value, [&](const json& item) {
                               return mappings ? item.is_object() : item.is_primitive();
                             }));
}

std::string FindResourcesFault(const json& resources) {
  if (resources.is_null()) return "";
  if (!resources.is_object()) return "its resources are no mapping";
  for (const auto& [side, amounts] : resources.items()) {
    if (side == kLineKey || side == "claims") continue;
    if (side != "requests" && side != "limits")
      return "its resources have a key other than requests, limits and claims";
    if (amounts.is_null()) continue;
    if (!amounts.is_object()) return absl::StrCat("its ", side, " are no mapping");
    for (const auto& [name, amount] : amounts.items()) {
      const bool misspelt =
          name != "cpu" && (absl::EqualsIgnoreCase(name, "cpu") || absl::EqualsIgnoreCase(name, "cpus"));
      if (misspelt || amount.is_structured())
        return absl::StrCat("its ", side, " have a key that is misspelt or misplaced");
    }
  }
  SpecReader reader(nullptr);
  if (IsRefused(reader.Resources(resources))) return "its request is above its limit, which Kubernetes refuses";
  return reader.error().empty() ? "" : "it " + reader.error();
}

}  // namespace

std::string FindWrittenFault(const json& container) {
  if (RawText(At(container, {"name"})).empty()) return "it has no name";
  for (const char* key : {"limits", "requests", "resource", "Resources", "cpu", "environment"}) {
    if (container.contains(key)) return absl::StrCat("it has the key \"", key, "\", which is misspelt or misplaced");
  }
  for (const auto& [key, mappings] : {std::pair{"env", true}, {"envFrom", true}, {"command", false}, {"args", false}}) {
    if (!IsListOf(At(container, {key}), mappings))
      return absl::StrCat("its ", key, " is no list of ", mappings ? "mappings" : "words");
  }
  for (const json& variable : Items(At(container, {"env"}))) {
    const bool has_source = !At(variable, {"valueFrom"}).is_null();
    if (At(variable, {"name"}).is_null() || At(variable, {"value"}).is_structured() ||
        (has_source && (SourceOf(variable) == EnvSource::kValue || !ScalarText(At(variable, {"value"})).empty()))) {
      return "an entry of its env has not a name and either a value or a valueFrom";
    }
  }
  return FindResourcesFault(At(container, {"resources"}));
}

}  // namespace cpulens
