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

// Answers requests with what the watch loop tells or supplies. Safe from any thread; a scrape never delays a probe.
class Routes {
 public:
  // Without `facts` there is no /facts. A scrape waits for the loop for `timeout`, and then takes the last snapshot.
  Routes(Selection selection, std::shared_ptr<const Snapshot> first, FactsCache* facts = nullptr,
         std::chrono::milliseconds timeout = std::chrono::seconds(2));

  // For the loop.
  void NoteNews(const AgentHealth& health);
  Order<const Snapshot>& snapshots() { return snapshots_; }

  HttpResponse Answer(string_view method, string_view path, string_view accept_encoding, absl::Duration uptime);
  HttpResponse AnswerProbe(string_view method, string_view path, absl::Duration uptime);  // /healthz and /readyz.

 private:
  AgentHealth LatestHealth();
  HttpResponse Metrics(bool gzip);
  HttpResponse Facts(bool gzip);

  FactsCache* const facts_;
  Order<const Snapshot> snapshots_;
  std::mutex health_mutex_;
  AgentHealth health_;

  std::mutex render_mutex_;  // Guards the rest.
  ScrapeRenderer renderer_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::weak_ptr<const std::string> plain_;  // It is large, and so lasts only while it is being sent.
  std::shared_ptr<const std::string> gzipped_;
};

// Whether an Accept-Encoding header allows gzip.
bool AcceptsGzip(string_view header);

}  // namespace cpulens
