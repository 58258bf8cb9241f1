#include "kube/api_session.h"

#include <curl/curl.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "host/file.h"
#include "host/problem.h"

namespace cpulens {
namespace {

std::string UrlPart(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, 0);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

struct ApiSession::Transfer {
  Transfer() = default;
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { Stop(); }

  static size_t AppendBody(char* data, size_t size, size_t count, void* target) {
    Transfer& self = *static_cast<Transfer*>(target);
    if (self.response.body.size() + size * count > self.max_bytes) return 0;
    self.response.body.append(data, size * count);
    return size * count;
  }

  void Stop() {
    if (std::exchange(running, false)) curl_multi_remove_handle(multi.get(), easy.get());
  }

  void Fail(CURLcode result) {
    response = {.error = error[0] != 0 ? error.data() : curl_easy_strerror(result),
                .timed_out = result == CURLE_OPERATION_TIMEDOUT};
    if (result == CURLE_WRITE_ERROR) response.error = absl::StrCat("the answer is over ", max_bytes >> 20U, " MiB");
    if (response.timed_out) response.error = "timed out after " + absl::FormatDuration(timeout);
  }

  ApiResponse response;
  size_t max_bytes = 0;
  absl::Duration timeout;
  bool running = false;
  std::array<char, CURL_ERROR_SIZE> error{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

std::string InClusterUrl(string_view host, string_view port) {
  const bool bare_ipv6 = absl::StrContains(host, ':') && !absl::StartsWith(host, "[");
  return absl::StrCat("https://", bare_ipv6 ? "[" : "", host, bare_ipv6 ? "]" : "", ":", port);
}

std::string ApiPath(string_view api_version, string_view in_namespace, string_view plural, string_view name) {
  return absl::StrCat(api_version == "v1" ? "/api/" : "/apis/", api_version, in_namespace.empty() ? "" : "/namespaces/",
                      ApiSession::Escape(in_namespace), "/", plural, name.empty() ? "" : "/", ApiSession::Escape(name));
}

absl::Status CheckApiUrl(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK) {
    const std::string scheme = UrlPart(parsed.get(), CURLUPART_SCHEME);
    const std::string host = UrlPart(parsed.get(), CURLUPART_HOST);
    const bool loopback = host == "localhost" || host == "127.0.0.1" || host == "[::1]";
    if (scheme == "https" || (scheme == "http" && loopback)) return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "--kube-api must be like https://10.96.0.1:443; plain http:// is allowed only to localhost");
}

absl::Status CheckApiFiles(const ApiConfig& config) {
  for (const std::string& file : {config.token_file, config.ca_file}) {
    if (!file.empty() && !Fd(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)).valid())
      return ErrnoError(errno, "read", file);
  }
  return absl::OkStatus();
}

absl::Status ErrorOf(const ApiResponse& response) {
  switch (response.code) {
    case 0:
      return absl::UnavailableError(response.error);
    case 401:
      return absl::UnauthenticatedError("401, the token is not accepted");
    case 403:
      return absl::PermissionDeniedError("403, RBAC does not allow it");
    case 404:
      return absl::NotFoundError("404, not found");
    case 429:
      return absl::ResourceExhaustedError("the server answered 429");
    default:
      return absl::UnavailableError(absl::StrCat("the server answered ", response.code));
  }
}

absl::Status Cannot(string_view what, const absl::Status& cause, string_view hint) {
  return {cause.code(), absl::StrCat("cannot ", what, ": ", cause.message(), hint)};
}

bool MayPass(const absl::Status& error) {
  return absl::IsUnavailable(error) || absl::IsResourceExhausted(error) || absl::IsUnauthenticated(error);
}

ApiSession::ApiSession(const ApiConfig& config, std::function<bool()> cancelled)
    : config_(config), cancelled_(std::move(cancelled)), transfer_(std::make_unique<Transfer>()) {}

ApiSession::~ApiSession() = default;

std::string ApiSession::Escape(string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, std::string(text).c_str(), 0),
                                                            curl_free);
  return escaped ? escaped.get() : "";
}

ApiResponse& ApiSession::response() { return transfer_->response; }

ApiResponse ApiSession::Send(const ApiRequest& request) {
  Begin(request);
  while (Receive(absl::Seconds(1))) {
    if (cancelled_()) return {.error = "cancelled"};
  }
  return std::move(response());
}

void ApiSession::Begin(const ApiRequest& request) {
  Transfer& transfer = *transfer_;
  transfer.Stop();
  transfer.response = {};
  transfer.max_bytes = request.max_bytes;
  transfer.timeout = request.timeout;
  std::string token;
  if (!config_.token_file.empty() && !(std::ifstream(config_.token_file) >> token)) {
    transfer.response.error = absl::StrCat("cannot read a token from ", config_.token_file);
    return;
  }
  transfer.headers.reset(curl_slist_append(nullptr, absl::StrCat("Accept: ", request.accept).c_str()));
  curl_slist* headers = transfer.headers.get();
  if (!token.empty()) curl_slist_append(headers, absl::StrCat("Authorization: Bearer ", token).c_str());

  CURL* curl = transfer.easy.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, absl::StrCat(config_.url, request.path_and_query).c_str());
  if (!config_.unix_socket.empty()) curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, config_.unix_socket.c_str());
  if (!request.body.empty()) {
    curl_slist_append(headers, absl::StrCat("Content-Type: ", kJsonType).c_str());
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, request.body.c_str());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "cpulens/" CPULENS_VERSION);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  // As client-go does. It keeps a quiet watch alive in a load balancer, and ends one whose server is gone.
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 30L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 15L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 1L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 2L);
  if (!config_.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, config_.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, absl::ToInt64Milliseconds(request.timeout));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Transfer::AppendBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer.error.data());
  transfer.running = curl_multi_add_handle(transfer.multi.get(), curl) == CURLM_OK;
  if (!transfer.running) transfer.Fail(CURLE_FAILED_INIT);
}

bool ApiSession::Receive(absl::Duration timeout, int wake_fd) {
  Transfer& transfer = *transfer_;
  if (!transfer.running) return false;
  CURLM* multi = transfer.multi.get();
  curl_waitfd wake{wake_fd, CURL_WAIT_POLLIN, 0};
  timeout = std::clamp(absl::Ceil(timeout, absl::Milliseconds(1)), absl::ZeroDuration(), absl::Hours(1));
  int count = 0;
  curl_multi_poll(multi, &wake, wake_fd < 0 ? 0 : 1, static_cast<int>(absl::ToInt64Milliseconds(timeout)), nullptr);
  curl_multi_perform(multi, &count);

  long code = 0;  // NOLINT(google-runtime-int): libcurl's type.
  curl_off_t seconds = 0;
  curl_easy_getinfo(transfer.easy.get(), CURLINFO_RESPONSE_CODE, &code);
  curl_easy_getinfo(transfer.easy.get(), CURLINFO_RETRY_AFTER, &seconds);
  transfer.response.code = static_cast<int>(code);
  transfer.response.retry_after = absl::Seconds(std::clamp<curl_off_t>(seconds, 0, 3600));
  const CURLMsg* end = curl_multi_info_read(multi, &count);
  if (end == nullptr) return true;
  if (end->data.result != CURLE_OK) transfer.Fail(end->data.result);
  transfer.Stop();
  return false;
}

}  // namespace cpulens
