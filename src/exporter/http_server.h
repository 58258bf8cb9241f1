#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "exporter/routes.h"

class CivetServer;
struct mg_connection;

namespace cpulens {

// CivetWeb gives each connection a thread, so no client may keep one for long.
inline constexpr absl::Duration kHttpTimeout = absl::Seconds(1);  // For a whole request, and for progress in an answer.

struct ListenAddress {
  std::string host;  // Empty for every address. An IPv6 address keeps its brackets.
  int port = 0;
};

// ":9977", "127.0.0.1:9977", "localhost:9977", "[::1]:9977". An error says how to write it.
absl::StatusOr<ListenAddress> ParseListenAddress(string_view text);

class HttpServer {
 public:
  struct Role {
    int workers;
    bool probes_only;
    absl::Duration deadline;  // For a whole answer.
    int threads() const { return workers + 1; }
  };
  static constexpr Role kEveryRoute{16, false, absl::Seconds(10)};
  static constexpr Role kProbesOnly{4, true, absl::Seconds(1)};

  // `routes` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const ListenAddress& address, Role role, Routes& routes);
  ~HttpServer();

  int port() const;
  std::string Url() const;

 private:
  HttpServer(std::string host, Role role, Routes& routes);
  bool TryToListen(const std::string& ports);
  static int BeginRequest(mg_connection* connection);
  int Respond(mg_connection* connection) const;

  const std::string host_;
  const Role role_;
  Routes& routes_;
  std::unique_ptr<CivetServer> server_;
};

}  // namespace cpulens
