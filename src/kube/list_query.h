#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <string>

namespace cpulens {

struct ListQuery {
  const char* api_version = "v1";
  const char* plural = "pods";
  std::string in_namespace;  // Empty for all.
  std::string labels;
  std::string fields;
  bool metadata_only = false;
  bool from_cache = false;  // The server may then answer without asking etcd.
  int max_pages = 10'000;
};

// `read` gets the path of each page in turn. It returns the token of the next, which is empty after the last.
absl::Status ForEachPage(const ListQuery& query, absl::FunctionRef<absl::StatusOr<std::string>(std::string)> read);

// For the changes after that resourceVersion. The server ends the watch after `timeout`.
std::string WatchPath(const ListQuery& query, const std::string& version, absl::Duration timeout);

}  // namespace cpulens
