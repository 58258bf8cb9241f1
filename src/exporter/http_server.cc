#include "exporter/http_server.h"

#include <CivetServer.h>
#include <arpa/inet.h>
#include <netdb.h>

#include <atomic>
#include <future>

#include "host/clock.h"
#include "host/file.h"
#include "host/log.h"

namespace cpulens {
namespace {

// CivetWeb says why it cannot listen only through its log, on the thread that starts it.
thread_local std::string last_civet_message;

int KeepMessage(const mg_connection* /*connection*/, const char* message) {
  if (last_civet_message.empty()) last_civet_message = Sanitize(message);
  return 1;
}

string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

// CivetWeb's own timeout starts anew with every byte that the client takes.
void WriteInTime(mg_connection* connection, string_view text, absl::Duration time) {
  constexpr size_t kPieceBytes = 16 << 10;
  const absl::Duration deadline = SystemClock().Steady() + time;
  while (!text.empty() && SystemClock().Steady() < deadline) {
    const size_t size = std::min(text.size(), kPieceBytes);
    if (mg_write(connection, text.data(), size) != static_cast<int>(size)) return;
    text.remove_prefix(size);
  }
}

void ConnectOnce(string_view host, int port) {
  const std::string name(host.empty() ? "127.0.0.1" : absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (::getaddrinfo(name.c_str(), absl::StrCat(port).c_str(), &hints, &address) != 0) return;
  const Fd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  static_cast<void>(::connect(socket.get(), address->ai_addr, address->ai_addrlen));
  ::freeaddrinfo(address);
}

}  // namespace

absl::StatusOr<ListenAddress> ParseListenAddress(string_view text) {
  const size_t colon = text.rfind(':');
  const auto port = colon == string_view::npos ? std::nullopt : ParseInteger<uint16_t>(text.substr(colon + 1));
  std::string host(text.substr(0, colon));
  if (host == "localhost") host = "127.0.0.1";
  in6_addr parsed{};
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const bool valid_host =
      host.empty() || (bracketed ? ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &parsed)
                                 : ::inet_pton(AF_INET, host.c_str(), &parsed)) == 1;
  if (!port || !valid_host) {
    return absl::InvalidArgumentError("write it like :9977, 127.0.0.1:9977 or [::1]:9977");
  }
  return ListenAddress{host, *port};
}

int HttpServer::Respond(mg_connection* connection) const {
  const mg_request_info* request = mg_get_request_info(connection);
  const string_view method = OrEmpty(request->request_method);
  const string_view path = OrEmpty(request->local_uri);
  const absl::Duration uptime = SystemClock().Steady();
  HttpRequest asked{method, path, OrEmpty(mg_get_header(connection, "Accept-Encoding"))};
  const string_view query = OrEmpty(request->query_string);
  if (std::string since; CivetServer::getParam(query.data(), query.size(), "since", since)) asked.since = since;
  const HttpResponse response =
      role_.probes_only ? routes_.AnswerProbe(method, path, uptime) : routes_.Answer(asked, uptime);
  const std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ", mg_get_response_code_text(connection, response.status),
      "\r\nContent-Type: ", response.content_type, "\r\nContent-Length: ", response.body->size(),
      response.gzipped ? "\r\nContent-Encoding: gzip" : "", response.status == 405 ? "\r\nAllow: GET, HEAD" : "",
      "\r\nVary: Accept-Encoding\r\nConnection: close\r\n\r\n");
  mg_write(connection, head.data(), head.size());
  if (method != "HEAD") WriteInTime(connection, *response.body, role_.deadline);
  return response.status;
}

// Takes every request, so that none reaches CivetWeb's own handling of files.
int HttpServer::BeginRequest(mg_connection* connection) {
  try {
    const auto* server = static_cast<const CivetServer*>(mg_get_user_data(mg_get_context(connection)));
    return static_cast<const HttpServer*>(server->getUserContext())->Respond(connection);
  } catch (const std::exception& error) {
    // An exception that reached CivetWeb's C code would end the process.
    Log(absl::StrCat("cannot answer a request: ", error.what()));
    mg_send_http_error(connection, 500, "%s", "internal error");
    return 500;
  }
}

bool HttpServer::TryToListen(const std::string& ports) {
  CivetCallbacks callbacks;
  callbacks.begin_request = BeginRequest;
  callbacks.log_message = KeepMessage;
  last_civet_message.clear();
  const std::vector<std::string> options = {"listening_ports",    ports,
                                            "num_threads",        absl::StrCat(role_.workers),
                                            "request_timeout_ms", absl::StrCat(absl::ToInt64Milliseconds(kHttpTimeout)),
                                            "listen_backlog",     "1024",
                                            "tcp_nodelay",        "1"};
  try {
    server_ = std::make_unique<CivetServer>(options, &callbacks, this);
    return true;
  } catch (const CivetException&) {
    return false;
  }
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ListenAddress& address, Role role, Routes& routes) {
  const bool has_ipv6 = mg_check_feature(MG_FEATURES_IPV6) != 0;
  const std::string where = absl::StrCat(address.host, ":", address.port);
  if (address.host.starts_with('[') && !has_ipv6) {
    return absl::UnimplementedError(absl::StrCat("cannot listen on ", where, ": this build of CivetWeb has no IPv6"));
  }
  std::unique_ptr<HttpServer> server(new HttpServer(address.host, role, routes));
  // "+port" is both families; it fails on a kernel without IPv6.
  if (address.host.empty() && has_ipv6 && server->TryToListen(absl::StrCat("+", address.port))) return server;
  if (server->TryToListen(address.host.empty() ? absl::StrCat(address.port) : where)) return server;
  return absl::UnavailableError(absl::StrCat("cannot listen on ", where, ": ", last_civet_message));
}

HttpServer::HttpServer(std::string host, Role role, Routes& routes)
    : host_(std::move(host)), role_(role), routes_(routes) {}

// CivetWeb's accepting thread notices a stop only when a connection comes, or after 2 s.
HttpServer::~HttpServer() {
  if (!server_) return;
  std::atomic<bool> closed = false;
  // If no thread can be started for this, the stop takes those 2 s.
  const auto waker = std::async(std::launch::async | std::launch::deferred, [&, own_port = port()] {
    while (!closed) {
      absl::SleepFor(absl::Milliseconds(5));
      ConnectOnce(host_, own_port);
    }
  });
  server_->close();
  closed = true;
}

std::string HttpServer::Url() const {
  return absl::StrCat("http://", host_.empty() ? "localhost" : host_, ":", port());
}

int HttpServer::port() const { return server_->getListeningPorts().at(0); }

}  // namespace cpulens
