#pragma once

#include <map>
#include <optional>
#include <string>

#include "host/dir.h"

namespace cpulens {

inline constexpr const char* kLogLinkDirectory = "var/log/containers";

// What one of the kubelet's links says.
struct LogLink {
  std::string pod_namespace;
  std::string pod;
  std::string container;
  std::string pod_uid;  // Empty if the target does not show it.
  std::string id;       // All of it, or as much as survived the cut at 255 bytes.
  bool cut = false;
  bool operator==(const LogLink&) const = default;
};

// `name` is "<pod>_<namespace>_<container>-<id>.log", `target` ".../<namespace>_<pod>_<uid>/<container>/<n>.log".
std::optional<LogLink> ParseLogLink(string_view name, string_view target);

// The links of a node. They come after their container and outlive it, so they name containers and never list them.
class LogLinks {
 public:
  // These say whether anything changed. A missing directory is an empty one.
  bool Rescan(const Dir& root);
  bool Update(const Dir& root, const std::string& name);

  const LogLink* FindByName(const std::string& name) const;

  // The link whose id is whole, or long enough to leave no doubt.
  const LogLink* FindById(const std::string& id) const;

  // The links of a pod, by container name.
  std::map<std::string, const LogLink*> FindByPod(const std::string& uid) const;

 private:
  bool Set(const std::string& name, std::optional<LogLink> link);

  std::map<std::string, LogLink> by_name_;
  std::multimap<std::string, const LogLink*> by_id_;
  std::multimap<std::string, const LogLink*> by_pod_;
};

}  // namespace cpulens
