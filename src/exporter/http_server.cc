#include "exporter/http_server.h"

#include <CivetServer.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>
#include <netdb.h>

#include <thread>

#include "host/clock.h"
#include "host/fd.h"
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

int Respond(mg_connection* connection) {
  const auto* server = static_cast<const CivetServer*>(mg_get_user_data(mg_get_context(connection)));
  auto* routes = static_cast<Routes*>(const_cast<void*>(server->getUserContext()));
  const mg_request_info* request = mg_get_request_info(connection);
  const string_view method = OrEmpty(request->request_method);
  const HttpResponse response =
      routes->Answer(method, OrEmpty(request->local_uri), OrEmpty(mg_get_header(connection, "Accept-Encoding")),
                     SystemClock().Steady());
  const std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ", mg_get_response_code_text(connection, response.status),
      "\r\nContent-Type: ", response.content_type, "\r\nContent-Length: ", response.body->size(),
      response.gzipped ? "\r\nContent-Encoding: gzip" : "", response.status == 405 ? "\r\nAllow: GET, HEAD" : "",
      "\r\nVary: Accept-Encoding\r\nConnection: close\r\n\r\n");
  mg_write(connection, head.data(), head.size());
  if (method != "HEAD") mg_write(connection, response.body->data(), response.body->size());
  return response.status;
}

// Takes every request, so that none reaches CivetWeb's own handling of files.
int BeginRequest(mg_connection* connection) {
  try {
    return Respond(connection);
  } catch (const std::exception& error) {
    // An exception that reached CivetWeb's C code would end the process.
    Log(absl::StrCat("cannot answer a request: ", error.what()));
    mg_send_http_error(connection, 500, "%s", "internal error");
    return 500;
  }
}

std::unique_ptr<CivetServer> TryToListen(const std::string& ports, Routes& routes) {
  CivetCallbacks callbacks;
  callbacks.begin_request = BeginRequest;
  callbacks.log_message = KeepMessage;
  last_civet_message.clear();
  const std::vector<std::string> options = {"listening_ports",    ports,
                                            "num_threads",        absl::StrCat(kHttpThreads),
                                            "request_timeout_ms", absl::StrCat(kHttpTimeoutMs),
                                            "listen_backlog",     "1024",
                                            "tcp_nodelay",        "1"};
  try {
    return std::make_unique<CivetServer>(options, &callbacks, &routes);
  } catch (const CivetException&) {
    return nullptr;
  }
}

void Knock(string_view host, int port) {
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

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ListenAddress& address, Routes& routes) {
  const bool has_ipv6 = mg_check_feature(MG_FEATURES_IPV6) != 0;
  const std::string where = absl::StrCat(address.host, ":", address.port);
  if (address.host.starts_with('[') && !has_ipv6) {
    return absl::UnimplementedError(absl::StrCat("cannot listen on ", where, ": this build of CivetWeb has no IPv6"));
  }
  std::unique_ptr<CivetServer> server;
  // "+port" is both families; it fails on a kernel without IPv6.
  if (address.host.empty() && has_ipv6) server = TryToListen(absl::StrCat("+", address.port), routes);
  if (!server) server = TryToListen(address.host.empty() ? absl::StrCat(address.port) : where, routes);
  if (!server) return absl::UnavailableError(absl::StrCat("cannot listen on ", where, ": ", last_civet_message));
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(server), address.host));
}

HttpServer::HttpServer(std::unique_ptr<CivetServer> server, std::string host)
    : host_(std::move(host)), server_(std::move(server)) {}

// CivetWeb's accepting thread notices a stop only when a connection comes, or after 2 s.
HttpServer::~HttpServer() {
  const std::jthread knocker([this, own_port = port()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      absl::SleepFor(absl::Milliseconds(5));
      Knock(host_, own_port);
    }
  });
  server_->close();
}

int HttpServer::port() const { return server_->getListeningPorts().at(0); }

}  // namespace cpulens
