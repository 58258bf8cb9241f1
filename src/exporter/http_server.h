#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "exporter/routes.h"

class CivetServer;

namespace cpulens {

// CivetWeb gives each connection a thread, so idle clients are outnumbered and then timed out.
inline constexpr int kHttpThreads = 128;
inline constexpr int kHttpTimeoutMs = 2000;

struct ListenAddress {
  std::string host;  // Empty for every address. An IPv6 address keeps its brackets.
  int port = 0;
};

// ":9977", "127.0.0.1:9977", "localhost:9977", "[::1]:9977". An error says how to write it.
absl::StatusOr<ListenAddress> ParseListenAddress(string_view text);

class HttpServer {
 public:
  // `routes` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const ListenAddress& address, Routes& routes);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  int port() const;

 private:
  HttpServer(std::unique_ptr<CivetServer> server, std::string host);

  std::string host_;
  std::unique_ptr<CivetServer> server_;
};

}  // namespace cpulens
