#include "cluster/cluster_api.h"

#include <absl/time/clock.h>
#include <sys/mman.h>

#include <cerrno>
#include <filesystem>

#include "host/clock.h"
#include "host/problem.h"
#include "host/status_macros.h"
#include "kube/documents.h"
#include "kube/object_fields.h"

namespace cpulens {
namespace {

constexpr size_t kMaxPageBytes = 64 << 20;
constexpr absl::Duration kMinObjectTimeout = absl::Seconds(10);
constexpr absl::Duration kLoginTimeout = absl::Minutes(5);
constexpr absl::Duration kMaxRetryAfter = absl::Minutes(2);
constexpr int kTriesAfter429 = 10;

absl::StatusOr<json> ParseAnswer(
    string_view body, absl::FunctionRef<void(const json&)> take_item = [](const json&) {}) {
  const Pruning pruning{[](std::string_view key) { return key != "managedFields"; },
                        [&](const json& item, const json&) {
                          take_item(item);
                          return true;
                        }};
  auto document = ParsePruned(std::string(body), pruning);
  if (document.ok()) return document;
  return absl::DataLossError(absl::StrCat("the answer cannot be used: ", document.status().message()));
}

// For a kubectl that inherits the file. The token stays in its own.
absl::StatusOr<Fd> MakeKubeconfig(const ApiConfig& config) {
  json cluster = {{"server", config.url}};
  json user = json::object();
  if (!config.ca_file.empty()) cluster["certificate-authority"] = std::filesystem::absolute(config.ca_file).string();
  if (!config.token_file.empty()) user["tokenFile"] = std::filesystem::absolute(config.token_file).string();
  const auto named = [](const char* key, const json& value) { return json::array({{{"name", "c"}, {key, value}}}); };
  const json whole = {{"current-context", "c"},
                      {"contexts", named("context", {{"cluster", "c"}, {"user", "c"}})},
                      {"clusters", named("cluster", cluster)},
                      {"users", named("user", user)}};
  Fd file(::memfd_create("kubeconfig", 0));
  if (!WriteAll(file, whole.dump())) return ErrnoError(errno, "write", "a kubeconfig");
  return file;
}

}  // namespace

absl::Status ExplainResponse(const ApiResponse& response) {
  if (response.timed_out) return absl::DeadlineExceededError(response.error);
  absl::Status error = ErrorOf(response);
  string_view body = response.body;
  const std::string words = absl::StartsWith(body, "{")
                                ? std::string(RawText(At(ParseAnswer(body).value_or(json()), {"message"})))
                                : std::string(absl::StartsWith(body, "<") ? "" : TakeUntil(body, '\n'));
  if (response.code == 0 || words.empty()) return error;
  return {error.code(), absl::StrCat(Sanitize(words, 300), " (", response.code, ")")};
}

ClusterApi::ClusterApi(const ClusterAccess& access)
    : gap_(absl::Seconds(1) / access.qps), timeout_(access.timeout), config_(access.direct.value_or(ApiConfig())) {}

absl::StatusOr<std::unique_ptr<ClusterApi>> ClusterApi::Connect(const ClusterAccess& access) {
  std::unique_ptr<ClusterApi> api(new ClusterApi(access));
  const bool has_kubectl = IsOnPath("kubectl");
  if (access.direct) {
    if (!has_kubectl) return api;
    ASSIGN_OR_RETURN(api->kubeconfig_, MakeKubeconfig(*access.direct));
    api->kubectl_ = {"kubectl", absl::StrCat("--kubeconfig=/proc/self/fd/", api->kubeconfig_.get())};
    return api;
  }
  if (!has_kubectl)
    return absl::FailedPreconditionError("--cluster needs kubectl on the PATH, a pod's service account, or --kube-api");
  api->kubectl_ = {"kubectl"};
  if (!access.context.empty()) api->kubectl_.push_back("--context=" + access.context);
  if (!access.kubeconfig.empty()) api->kubectl_.push_back("--kubeconfig=" + access.kubeconfig);
  ASSIGN_OR_RETURN(api->proxy_, KubectlProxy::Start(api->kubectl_));
  api->config_.url = "http://localhost";
  api->config_.unix_socket = api->proxy_->socket_path();
  return api;
}

void ClusterApi::WaitForTurn(int turns) {
  const SystemClock clock;
  std::unique_lock lock(mutex_);
  do {
    const absl::Duration turn = std::max({clock.Steady(), next_turn_, held_until_});
    next_turn_ = turn + turns * gap_;
    lock.unlock();
    absl::SleepFor(turn - clock.Steady());
    lock.lock();
  } while (held_until_ > clock.Steady());
}

ApiResponse ClusterApi::SendOnce(ApiRequest request) {
  constexpr int kTurnsOfWrite = 10;
  WaitForTurn(request.body.empty() ? 1 : kTurnsOfWrite);
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<ApiSession>(config_, [] { return false; }));
  std::unique_ptr<ApiSession> session = std::move(idle_.back());
  idle_.pop_back();
  if (IsLoggingIn() && ::isatty(STDERR_FILENO) != 0) request.timeout = std::max(request.timeout, kLoginTimeout);
  lock.unlock();
  ApiResponse response = session->Send(request);
  lock.lock();
  idle_.push_back(std::move(session));
  // kubectl answers 500 for a failure of its own.
  if (proxy_ && response.code != 0 && response.code != 500) proxy_->NoteLoggedIn();
  if (response.code == 429 && response.retry_after <= kMaxRetryAfter)
    held_until_ = std::max(held_until_, SystemClock().Steady() + std::max(response.retry_after, absl::Seconds(1)));
  return response;
}

ApiResponse ClusterApi::Send(const ApiRequest& request) {
  for (int tries = 1;; ++tries) {
    ApiResponse response = SendOnce(request);
    if (response.code != 429 || tries == kTriesAfter429 || response.retry_after > kMaxRetryAfter) return response;
  }
}

ApiResponse ClusterApi::Write(const char* method, std::string path, std::string body) {
  return Send({std::move(path), std::max(timeout_, kMinObjectTimeout), kMaxPageBytes, method, std::move(body)});
}

ApiResponse ClusterApi::Read(std::string path, const char* accept) {
  constexpr int kTries = 3;
  const ApiRequest request{std::move(path), std::max(timeout_, kMinObjectTimeout), kMaxPageBytes, "GET", "", accept};
  for (int tries = 1;; ++tries) {
    ApiResponse response = Send(request);
    const bool may_pass = response.code == 0 ? !response.timed_out : response.code >= 500;
    if (!may_pass || tries == kTries || IsLoggingIn()) return response;
    absl::SleepFor(std::max(response.retry_after, tries * absl::Milliseconds(250)));
  }
}

absl::StatusOr<json> ClusterApi::Get(const std::string& path) {
  const ApiResponse response = Read(path, kJsonType);
  return response.code == 200 ? ParseAnswer(response.body) : ExplainResponse(response);
}

absl::Status ClusterApi::List(const ListQuery& query, absl::FunctionRef<void(const json&)> take) {
  constexpr const char* kMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
  return ForEachPage(query, [&](std::string path) -> absl::StatusOr<std::string> {
    const ApiResponse response = Read(std::move(path), query.metadata_only ? kMetadata : kJsonType);
    // A list that has outlived its snapshot gets a 410, which says where to go on in a newer one.
    if (response.code != 200 && response.code != 410) return ExplainResponse(response);
    ASSIGN_OR_RETURN(const json list, ParseAnswer(response.body, take));
    std::string token(RawText(At(list, {"metadata", "continue"})));
    if (response.code == 200 && !list.contains("items")) return absl::DataLossError("the answer is no list");
    if (response.code == 410 && token.empty()) return ExplainResponse(response);
    return token;
  });
}

}  // namespace cpulens
