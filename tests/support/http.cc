#include "support/http.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <set>
#include <sstream>

#include "support/process.h"

namespace cpulens::test {
namespace {

Sample ParseSample(const std::string& line) {
  Sample sample{line.substr(0, line.find_first_of("{ ")), {}, std::stod(line.substr(line.rfind(' ')))};
  std::istringstream rest(line.substr(sample.name.size()));
  for (int separator = rest.get(); separator == '{' || separator == ','; separator = rest.get()) {
    std::string label;
    std::getline(rest, label, '=');
    rest >> std::quoted(sample.labels[label]);
  }
  return sample;
}

}  // namespace

Connection::Connection(int port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval limit{kTimeout.count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) ::setsockopt(socket_, SOL_SOCKET, option, &limit, sizeof limit);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  static_cast<void>(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
}

Connection::~Connection() { ::close(socket_); }

bool Connection::Send(const std::string& bytes) const {
  return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0;
}

Reply Connection::Receive() const {
  std::string text;
  std::array<char, 16384> buffer{};
  for (ssize_t got = 0; (got = ::recv(socket_, buffer.data(), buffer.size(), 0)) > 0;) text.append(buffer.data(), got);
  const size_t gap = text.find("\r\n\r\n");
  if (!text.starts_with("HTTP/") || gap == std::string::npos) return {};
  return {std::stoi(text.substr(text.find(' '))), text.substr(0, gap + 2), text.substr(gap + 4)};
}

bool Connection::IsWaiting() const {
  pollfd events{socket_, POLLIN, 0};
  return ::poll(&events, 1, 0) == 0;
}

Reply Request(int port, const std::string& method, const std::string& path, const std::string& headers) {
  const Connection connection(port);
  connection.Send(absl::StrCat(method, " ", path, " HTTP/1.0\r\nHost: 127.0.0.1\r\n", headers, "\r\n"));
  return connection.Receive();
}

Metrics::Metrics(std::string text) : text_(std::move(text)) {
  std::set<std::pair<std::string, Labels>> seen;
  const std::vector<std::string> lines = absl::StrSplit(text_, '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    if (line[0] == '#') continue;
    const Sample& sample = samples_.emplace_back(ParseSample(line));
    EXPECT_TRUE(seen.emplace(sample.name, sample.labels).second) << "a duplicate series: " << line;
  }
}

std::vector<Sample> Metrics::Find(const std::string& name, const Labels& labels) const {
  std::vector<Sample> found;
  std::copy_if(samples_.begin(), samples_.end(), std::back_inserter(found), [&](const Sample& sample) {
    return (name.empty() || sample.name == name) &&
           std::includes(sample.labels.begin(), sample.labels.end(), labels.begin(), labels.end());
  });
  return found;
}

std::optional<double> Metrics::Value(const std::string& name, const Labels& labels) const {
  const std::vector<Sample> found = Find(name, labels);
  return found.size() == 1 ? std::optional(found[0].value) : std::nullopt;
}

}  // namespace cpulens::test
