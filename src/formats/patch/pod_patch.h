#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/edit_data.h"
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
  Json ToJson() const;

 private:
  struct Container {
    std::vector<Json> env;
    std::vector<std::string> env_order;
    bool env_order_is_whole = false;
    Json others = Json::object();
  };
  struct List {
    std::vector<std::string> order;
    std::map<std::string, Container> changed;
  };

  static Json OrderedEnv(const Container& container);

  std::map<std::string, List> lists_;  // By their keys.
};

}  // namespace cpulens
