#pragma once

#include <absl/time/time.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "exporter/on_demand_cache.h"
#include "exporter/scrape.h"
#include "model/recording.h"
#include "model/snapshot.h"

namespace cpulens {

struct HttpResponse {
  int status = 200;
  const char* content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;
  bool gzipped = false;
};

// Lets the requests that overlap share one body, so that many slow clients do not hold a copy each.
class SharedBody {
 public:
  // Calls `render` unless a body that was rendered from `source`, in the same encoding, is still being sent.
  std::shared_ptr<const std::string> Get(const std::shared_ptr<const void>& source, bool gzip,
                                         const std::function<std::string()>& render);

 private:
  std::weak_ptr<const void> source_;
  std::weak_ptr<const std::string> plain_;
  std::weak_ptr<const std::string> gzipped_;
};

// The recordings that /facts serves.
struct FactsCaches {
  explicit FactsCaches(std::chrono::milliseconds timeout) : present(timeout), with_past(timeout) {}
  OnDemandCache<Recording> present;
  OnDemandCache<Recording> with_past;  // Of the whole day.
};

struct HttpRequest {
  string_view method;
  string_view path;
  string_view accept_encoding;
  std::optional<std::string> since;  // The query's parameter.
};

// Answers requests with what the watch loop supplies. It is safe from any thread, and a scrape never delays a probe.
class Routes {
 public:
  // Without `facts` there is no /facts. A scrape waits for the loop for `timeout`, and then takes the last snapshot.
  Routes(Selection selection, std::shared_ptr<const Snapshot> first, FactsCaches* facts = nullptr,
         std::chrono::milliseconds timeout = std::chrono::seconds(2));

  // The loop calls this whenever something has changed on the node.
  void Invalidate(const AgentHealth& health);
  OnDemandCache<Snapshot>& snapshots() { return snapshots_; }

  HttpResponse Answer(const HttpRequest& request, absl::Duration uptime);
  HttpResponse AnswerProbe(string_view method, string_view path, absl::Duration uptime);  // /healthz and /readyz.

 private:
  AgentHealth LatestHealth();
  HttpResponse Metrics(bool gzip);
  HttpResponse Facts(const std::optional<std::string>& since_text, bool gzip);

  const Selection selection_;
  FactsCaches* const facts_;
  OnDemandCache<Snapshot> snapshots_;
  std::mutex health_mutex_;
  AgentHealth health_;

  std::mutex facts_mutex_;  // Guards the next two.
  SharedBody facts_body_;
  std::optional<absl::Duration> facts_since_;  // Of that body.

  std::mutex metrics_mutex_;  // Guards the rest.
  ScrapeRenderer renderer_;
  std::shared_ptr<const Snapshot> snapshot_;
  SharedBody metrics_body_;
};

// Whether an Accept-Encoding header allows gzip.
bool AcceptsGzip(string_view header);

}  // namespace cpulens
