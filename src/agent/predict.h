#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "agent/flags.h"
#include "diagnosis/snapshot.h"

namespace cpulens {

struct Forecast {
  ContainerReport container;  // Has exactly one runtime.
  std::vector<std::string> assumptions;
};

// Sets up the container that the flags describe, the way the kubelet and runc would, and diagnoses it.
absl::StatusOr<Forecast> MakeForecast(const PredictFlags& flags);

}  // namespace cpulens
