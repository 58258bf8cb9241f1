#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "host/text.h"
#include "kube/object_fields.h"

namespace cpulens {

// The objects that stand beside the workloads: ConfigMaps, Secrets, LimitRanges and RuntimeClasses.
class RelatedObjects {
 public:
  static bool Takes(string_view kind);

  // REQUIRES: it takes that kind.
  void Add(const std::string& kind, const json& object, const std::string& object_namespace, const std::string& file);

  // The data, decoded, or a RuntimeClass's handler. Null if it is not there, or there are several that differ. One
  // without a namespace goes with any, and one in the workload's own file comes before the others.
  const json* Find(string_view kind, const std::string& object_namespace, string_view name,
                   const std::string& file) const;

  std::vector<const json*> LimitRanges(const std::string& object_namespace) const;

 private:
  // The kind with the name, the namespace and the file. Each object is also entered without either of the last two.
  using Key = std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>;

  std::deque<json> contents_;
  std::map<Key, const json*> index_;                              // Null where several differ.
  std::map<std::string, std::vector<const json*>> limit_ranges_;  // By namespace.
};

}  // namespace cpulens
