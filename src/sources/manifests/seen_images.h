// What recordings tell --check of the images that have run.
#pragma once

#include <absl/time/time.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "kube/workloads.h"

namespace cpulens {

struct SeenRuntime {
  Runtime runtime;      // As before it is configured.
  Inputs of_image;      // What it was started with, but for what its pod's spec may have given it.
  std::string unshown;  // The setting that gave it its count, unless a variable of the spec did.
  bool chose_itself = false;
};

struct SeenImage {
  std::string image;
  absl::Time time;
  std::vector<SeenRuntime> runtimes;
};

class SeenImages {
 public:
  void Add(const ContainerFacts& facts, absl::Time time);

  // Its own workload's container with that image; else any with it, if all had the same runtimes. Null if none.
  const SeenImage* FindSame(const WrittenContainer& container) const;

  // Its own workload's container, if that had another tag of the image.
  const SeenImage* FindOtherTag(const WrittenContainer& container) const;

 private:
  // By the image's repository, and then by the namespace, workload, container and image.
  using Use = std::tuple<std::string, std::string, std::string, std::string>;
  std::map<std::string, std::map<Use, SeenImage>> uses_;
};

}  // namespace cpulens
