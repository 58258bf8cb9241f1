#include "kube/related_objects.h"

#include <absl/strings/escaping.h>

#include "kube/object_fields.h"
#include "kube/pruner.h"
#include "kube/workloads.h"

namespace cpulens {
namespace {

json DataOf(const json& object, bool secret) {
  json data = json::object();
  for (const auto& [field, encoded] : {std::pair{"data", secret}, std::pair{"stringData", false}}) {
    if (!At(object, {field}).is_object()) continue;
    for (const auto& [key, value] : At(object, {field}).items()) {
      std::string text = ScalarText(value);
      if (encoded && !absl::Base64Unescape(ScalarText(value), &text)) text = std::string(1, kUnknownText);
      if (key != kLineKey) data[key] = text;
    }
  }
  return data;
}

bool AreSame(const json* a, const json* b) { return a != nullptr && b != nullptr && (a == b || *a == *b); }

}  // namespace

bool RelatedObjects::Takes(string_view kind) {
  return kind == "ConfigMap" || kind == "Secret" || kind == "LimitRange" || kind == "RuntimeClass";
}

void RelatedObjects::Add(const std::string& kind, const json& object, const std::string& object_namespace,
                         const std::string& file) {
  if (kind == "LimitRange") {
    for (const json& range : Items(At(object, {"spec", "limits"}))) {
      if (At(range, {"type"}) == "Container") limit_ranges_[object_namespace].push_back(&contents_.emplace_back(range));
    }
    return;
  }
  const json* content =
      &contents_.emplace_back(kind == "RuntimeClass" ? At(object, {"handler"}) : DataOf(object, kind == "Secret"));
  const std::string name = absl::StrCat(kind, "/", RawText(At(object, {"metadata", "name"})));
  for (const Key& key :
       {Key{name, object_namespace, file}, Key{name, object_namespace, {}}, Key{name, {}, file}, Key{name, {}, {}}}) {
    const json*& entry = index_.try_emplace(key, content).first->second;
    if (!AreSame(entry, content)) entry = nullptr;
  }
}

const json* RelatedObjects::Find(string_view kind, const std::string& object_namespace, string_view name,
                                 const std::string& file) const {
  using Text = std::optional<std::string>;
  const std::vector<Text> namespaces =
      object_namespace.empty() ? std::vector<Text>(1) : std::vector<Text>{object_namespace, ""};
  for (const Text& in_file : {Text(file), Text()}) {
    std::vector<const json*> found;
    for (const Text& in_namespace : namespaces) {
      const auto entry = index_.find({absl::StrCat(kind, "/", name), in_namespace, in_file});
      if (entry != index_.end()) found.push_back(entry->second);
    }
    if (!found.empty()) return AreSame(found.front(), found.back()) ? found.front() : nullptr;
  }
  return nullptr;
}

std::vector<const json*> RelatedObjects::LimitRanges(const std::string& object_namespace) const {
  const auto found = limit_ranges_.find(object_namespace);
  return found == limit_ranges_.end() ? std::vector<const json*>() : found->second;
}

}  // namespace cpulens
