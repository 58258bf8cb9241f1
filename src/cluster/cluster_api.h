// The API server, as --cluster talks to it.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cluster/kubectl_proxy.h"
#include "kube/api_session.h"
#include "kube/list_query.h"

namespace cpulens {

struct ClusterAccess {
  std::optional<ApiConfig> direct;  // Else kubectl logs in, with these two.
  std::string context;
  std::string kubeconfig;
  int qps = 200;
  absl::Duration timeout = absl::Seconds(30);
};

// Paces all requests, and holds all of them back for as long as a 429 asks. Safe from any thread.
class ClusterApi {
 public:
  static absl::StatusOr<std::unique_ptr<ClusterApi>> Connect(const ClusterAccess& access);

  ApiResponse Send(const ApiRequest& request);

  // Of an object. It takes the turns of ten reads.
  ApiResponse Write(const char* method, std::string path, std::string body);

  // These two try again after a failure that may pass. They leave out managedFields.
  absl::StatusOr<nlohmann::json> Get(const std::string& path);
  absl::Status List(const ListQuery& query, absl::FunctionRef<void(const nlohmann::json&)> take);

  // The program and the options with which it acts as the same user. Empty if it is not on the PATH.
  const std::vector<std::string>& kubectl() const { return kubectl_; }
  absl::Duration timeout() const { return timeout_; }

 private:
  explicit ClusterApi(const ClusterAccess& access);
  bool IsLoggingIn() const { return proxy_ && !proxy_->logged_in(); }
  void WaitForTurn(int turns);
  ApiResponse SendOnce(ApiRequest request);
  ApiResponse Read(std::string path, const char* accept);

  const absl::Duration gap_;
  const absl::Duration timeout_;
  ApiConfig config_;
  std::vector<std::string> kubectl_;
  Fd kubeconfig_;
  std::unique_ptr<KubectlProxy> proxy_;

  std::mutex mutex_;  // Guards the rest.
  std::vector<std::unique_ptr<ApiSession>> idle_;
  absl::Duration next_turn_;
  absl::Duration held_until_;
};

// As ErrorOf, in the server's own words where it has any. A timeout is DeadlineExceeded.
absl::Status ExplainResponse(const ApiResponse& response);

}  // namespace cpulens
