// The facts of a live node, or of the container that cpulens runs in.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "agent/inventory.h"
#include "agent/node.h"
#include "kube/api_session.h"
#include "model/recording.h"
#include "reader/reader_pool.h"
#include "sources/inside.h"
#include "sources/target.h"

namespace cpulens {

// What has to be open before the process confines itself.
struct NodeAccess {
  std::unique_ptr<Node> node;    // Null from inside.
  std::optional<Inside> inside;  // Only for a one-shot call.
  std::optional<ApiConfig> api;
  std::unique_ptr<ReaderPool> readers;
  std::shared_ptr<Cluster> objects;  // From --kube-objects.

  Node& own() const { return inside ? *inside->views().front() : *node; }
};

struct NodeQuery {
  Inventory::Options inventory;
  std::string state_dir;
  std::optional<InspectTarget> target;   // Only its containers are then read.
  std::optional<absl::Duration> sample;  // For how long to sample them.
  std::optional<absl::Duration> since;
};

absl::StatusOr<Recording> ReadNode(const NodeQuery& query, const NodeAccess& access);

}  // namespace cpulens
