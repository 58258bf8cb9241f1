// An HTTP client for 127.0.0.1 that can also misbehave, and a reader of the Prometheus text format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cpulens::test {

struct Reply {
  int status = 0;  // 0 if there was no answer.
  std::string head;
  std::string body;
};

class Connection {
 public:
  explicit Connection(int port);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // False once the server has hung up.
  bool Send(const std::string& bytes) const;
  Reply Receive() const;

  // The server has neither answered nor hung up.
  bool IsWaiting() const;

 private:
  const int socket_;
};

// `headers` is whole lines.
Reply Request(int port, const std::string& method, const std::string& path, const std::string& headers = "");

using Labels = std::map<std::string, std::string>;

struct Sample {
  std::string name;
  Labels labels;
  double value = 0;
};

class Metrics {
 public:
  // Fails the test if a series is there twice.
  explicit Metrics(std::string text);

  const std::string& text() const { return text_; }

  // The samples that have at least these labels. An empty name stands for any.
  std::vector<Sample> Find(const std::string& name, const Labels& labels = {}) const;

  // Nothing unless exactly one sample fits.
  std::optional<double> Value(const std::string& name, const Labels& labels = {}) const;

 private:
  std::string text_;
  std::vector<Sample> samples_;
};

}  // namespace cpulens::test
