#include "kube/list_query.h"

#include "host/status_macros.h"
#include "kube/api_session.h"

namespace cpulens {
namespace {

std::string Parameter(const char* name, string_view value) {
  return value.empty() ? "" : absl::StrCat("&", name, "=", ApiSession::Escape(value));
}

std::string SelectingPath(const ListQuery& query, string_view first_parameter) {
  return absl::StrCat(ApiPath(query.api_version, query.in_namespace, query.plural), "?", first_parameter,
                      Parameter("labelSelector", query.labels), Parameter("fieldSelector", query.fields));
}

}  // namespace

absl::Status ForEachPage(const ListQuery& query, absl::FunctionRef<absl::StatusOr<std::string>(std::string)> read) {
  std::string position = query.from_cache ? "&resourceVersion=0" : "";
  for (int page = 0; page < query.max_pages; ++page) {
    ASSIGN_OR_RETURN(const std::string token, read(SelectingPath(query, "limit=500") + position));
    if (token.empty()) return absl::OkStatus();
    position = Parameter("continue", token);
  }
  return absl::UnavailableError("the list has no end");
}

std::string WatchPath(const ListQuery& query, const std::string& version, absl::Duration timeout) {
  return absl::StrCat(SelectingPath(query, "watch=true"), Parameter("resourceVersion", version),
                      "&allowWatchBookmarks=true&timeoutSeconds=", absl::ToInt64Seconds(timeout));
}

}  // namespace cpulens
