#pragma once

#include <functional>
#include <memory>

#include "kube/api_session.h"
#include "kube/objects.h"
#include "model/node.h"

namespace cpulens {

struct ApiState {
  std::shared_ptr<Cluster> cluster;  // Null if the pods cannot be listed.
  ApiHealth health;
};

// For one-shot calls. Failures are logged. Owners are fetched for the pods that are `wanted`.
ApiState FetchOnce(ApiConfig config, const std::function<bool(const Pod&)>& wanted);

}  // namespace cpulens
