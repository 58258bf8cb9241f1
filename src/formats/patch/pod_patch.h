#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace cpulens {

// A pod template's part of a strategic merge patch. kubectl gives the entries that a patch names the patch's order, and
// kustomize also moves them to the front of their list. So each list has the template's order, and also names the
// entries that stand before one that changes.
class PodPatch {
 public:
  // Leaves out an edit of what is set already. `env_names` has all of the container's `env`; null if that is not known.
  void Add(const Edit& edit, const ContainerReport& container, const std::vector<std::string>* env_names);

  bool empty() const { return lists_.empty(); }
  nlohmann::ordered_json ToJson() const;

 private:
  struct Container {
    std::vector<nlohmann::ordered_json> env;
    std::vector<std::string> env_order;
    bool env_order_is_whole = false;
    nlohmann::ordered_json others = nlohmann::ordered_json::object();
  };
  struct List {
    std::vector<std::string> order;
    std::map<std::string, Container> changed;
  };

  static nlohmann::ordered_json OrderedEnv(const Container& container);

  std::map<std::string, List> lists_;  // By their keys.
};

}  // namespace cpulens
