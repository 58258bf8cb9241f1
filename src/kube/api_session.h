#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <functional>
#include <memory>
#include <string>

#include "host/text.h"
#include "model/manifest.h"

namespace cpulens {

struct ApiConfig {
  std::string url;          // Without a trailing slash.
  std::string unix_socket;  // To connect to in place of its host.
  std::string token_file;
  std::string ca_file;
  std::string node_name;
  bool owners = true;
  const Vocabulary* vocabulary = nullptr;  // As in Cluster.
  absl::Duration refresh = absl::Minutes(5);
  absl::Duration timeout = absl::Seconds(15);  // Of one request.
};

// "https://10.0.0.1:443", or "https://[fd00::1]:443" for an IPv6 address.
std::string InClusterUrl(string_view host, string_view port);

// "/apis/apps/v1/namespaces/shop/deployments/web", for "apps/v1". The namespace and the name may be empty.
std::string ApiPath(string_view api_version, string_view in_namespace, string_view plural, string_view name = "");

// Refuses a URL over which the token would travel in the clear: plain HTTP is for `kubectl proxy` on loopback only.
absl::Status CheckApiUrl(const std::string& url);

// Whether this process, with the rights that it has now, can read the token and the CA.
absl::Status CheckApiFiles(const ApiConfig& config);

inline constexpr const char* kJsonType = "application/json";

struct ApiRequest {
  std::string path_and_query;
  absl::Duration timeout;
  size_t max_bytes = 0;  // Of the answer, unpacked.
  const char* method = "GET";
  std::string body;  // JSON.
  const char* accept = kJsonType;
};

struct ApiResponse {
  int code = 0;  // 0 if no answer came; `error` says why.
  std::string body;
  std::string error;
  absl::Duration retry_after;
  bool timed_out = false;
};

// The error that an answer other than 200 stands for. 429 is ResourceExhausted.
absl::Status ErrorOf(const ApiResponse& response);

// "cannot WHAT: CAUSE", and then the hint. It keeps the code.
absl::Status Cannot(string_view what, const absl::Status& cause, string_view hint = "");

// Whether the same request may well succeed soon.
bool MayPass(const absl::Status& error);

// One connection to the API server. It always verifies TLS, follows no redirect and uses no proxy.
class ApiSession {
 public:
  // A request is given up soon after `cancelled` turns true.
  ApiSession(const ApiConfig& config, std::function<bool()> cancelled);
  ~ApiSession();

  // The token is read anew each time, since the kubelet rotates it.
  ApiResponse Send(const ApiRequest& request);

  // The same in steps. Receive returns when something has come, `wake_fd` is readable or `timeout` has passed, and says
  // whether more may come. Meanwhile the caller may take bytes out of the body, which then no longer count.
  void Begin(const ApiRequest& request);
  bool Receive(absl::Duration timeout, int wake_fd = -1);
  ApiResponse& response();

  static std::string Escape(string_view text);

 private:
  struct Transfer;

  const ApiConfig& config_;
  std::function<bool()> cancelled_;
  std::unique_ptr<Transfer> transfer_;
};

}  // namespace cpulens
