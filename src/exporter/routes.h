#pragma once

#include <absl/time/time.h>

#include <memory>
#include <mutex>
#include <string>

#include "exporter/facts_cache.h"
#include "exporter/scrape.h"
#include "model/snapshot.h"

namespace cpulens {

struct HttpResponse {
  int status = 200;
  const char* content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;
  bool gzipped = false;
};

// Answers requests from the latest snapshot. Safe from any thread; a scrape never delays Publish or a probe.
class Routes {
 public:
  // Without `facts` there is no /facts.
  explicit Routes(Selection selection, FactsCache* facts = nullptr) : facts_(facts), renderer_(std::move(selection)) {}

  // REQUIRES: called once before the first request.
  void Publish(std::shared_ptr<const Snapshot> snapshot);

  HttpResponse Answer(string_view method, string_view path, string_view accept_encoding, absl::Duration uptime);
  HttpResponse AnswerProbe(string_view method, string_view path, absl::Duration uptime);  // /healthz and /readyz.

 private:
  std::shared_ptr<const Snapshot> Latest();
  HttpResponse Metrics(bool gzip);
  HttpResponse Facts(bool gzip);

  FactsCache* const facts_;
  std::mutex snapshot_mutex_;
  std::shared_ptr<const Snapshot> snapshot_;

  std::mutex render_mutex_;  // Guards the rest.
  ScrapeRenderer renderer_;
  std::weak_ptr<const Snapshot> rendered_;
  std::shared_ptr<const std::string> plain_;
  std::shared_ptr<const std::string> gzipped_;
};

// Whether an Accept-Encoding header allows gzip.
bool AcceptsGzip(string_view header);

}  // namespace cpulens
