#include "exporter/routes.h"

namespace cpulens {
namespace {

constexpr const char* kNotReady = "the first pass is not done\n";

HttpResponse TextResponse(int status, std::string text) {
  return {.status = status, .body = std::make_shared<const std::string>(std::move(text))};
}

bool IsAllowed(string_view method) { return method == "GET" || method == "HEAD"; }

HttpResponse Health(const AgentHealth& health, absl::Duration uptime) {
  if (health.readers_lost) return TextResponse(503, "both process readers are lost; only a restart brings them back\n");
  if (uptime - health.last_scan_steady > 3 * health.scan_interval + absl::Seconds(30))
    return TextResponse(503, "the rescans have stopped\n");
  return TextResponse(200, "ok\n");
}

}  // namespace

bool AcceptsGzip(string_view header) {
  while (!header.empty()) {
    string_view coding = TakeUntil(header, ',');
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(TakeUntil(coding, ';')), "gzip")) continue;
    coding = absl::StripAsciiWhitespace(coding);
    return !absl::ConsumePrefix(&coding, "q=") || coding.find_first_not_of("0.") != string_view::npos;
  }
  return false;
}

std::shared_ptr<const std::string> SharedBody::Get(const std::shared_ptr<const void>& source, bool gzip,
                                                   const std::function<std::string()>& render) {
  if (source_.lock() != source) *this = {};
  source_ = source;
  auto& in_flight = gzip ? gzipped_ : plain_;
  auto body = in_flight.lock();
  if (!body) in_flight = body = std::make_shared<const std::string>(render());
  return body;
}

Routes::Routes(Selection selection, std::shared_ptr<const Snapshot> first, FactsCaches* facts,
               std::chrono::milliseconds timeout)
    : selection_(selection),
      facts_(facts),
      snapshots_(timeout),
      health_(first->health),
      renderer_(std::move(selection)),
      snapshot_(std::move(first)) {}

void Routes::Invalidate(const AgentHealth& health) {
  snapshots_.Invalidate();
  if (facts_ != nullptr) {
    facts_->present.Invalidate();
    facts_->with_past.Invalidate();
  }
  const std::lock_guard lock(health_mutex_);
  health_ = health;
}

AgentHealth Routes::LatestHealth() {
  const std::lock_guard lock(health_mutex_);
  return health_;
}

HttpResponse Routes::Metrics(bool gzip) {
  auto fresh = snapshots_.Await();
  const std::lock_guard lock(metrics_mutex_);
  // Another scrape may have overtaken this one, and no counter may go back.
  if (fresh && fresh->serial > snapshot_->serial) snapshot_ = std::move(fresh);
  auto body = metrics_body_.Get(
      snapshot_, gzip, [&] { return gzip ? renderer_.RenderGzipped(*snapshot_) : renderer_.Render(*snapshot_); });
  return {200, "text/plain; version=0.0.4; charset=utf-8", std::move(body), gzip};
}

HttpResponse Routes::Facts(const std::optional<std::string>& since_text, bool gzip) {
  if (facts_ == nullptr) return TextResponse(404, "/facts is turned off by --no-facts\n");
  std::optional<absl::Duration> since;
  if (since_text) {
    const auto parsed = ParseSince(*since_text);
    if (!parsed.ok()) return TextResponse(400, absl::StrCat("since: ", parsed.status().message(), "\n"));
    since = *parsed;
  }
  if (!LatestHealth().ready) return TextResponse(503, kNotReady);
  const auto recording = (since ? facts_->with_past : facts_->present).Await();
  if (!recording) return TextResponse(503, "the watch loop is busy; ask again\n");
  const std::lock_guard lock(facts_mutex_);
  if (std::exchange(facts_since_, since) != since) facts_body_ = {};
  auto body = facts_body_.Get(recording, gzip, [&] {
    const auto is_selected = [&](const Identity& identity) { return selection_.AdmitsNamespace(identity); };
    std::string text = EncodeRecording(*recording, is_selected, since);
    return gzip ? Gzip(text) : std::move(text);
  });
  return {200, "application/json", std::move(body), gzip};
}

HttpResponse Routes::AnswerProbe(string_view method, string_view path, absl::Duration uptime) {
  if (!IsAllowed(method)) return TextResponse(405, "only GET and HEAD are allowed\n");
  if (path == "/healthz") return Health(LatestHealth(), uptime);
  if (path != "/readyz") return TextResponse(404, "not found\n");
  return LatestHealth().ready ? TextResponse(200, "ok\n") : TextResponse(503, kNotReady);
}

HttpResponse Routes::Answer(const HttpRequest& request, absl::Duration uptime) {
  const auto& [method, path, accept_encoding, since] = request;
  if (IsAllowed(method) && path == "/metrics") return Metrics(AcceptsGzip(accept_encoding));
  if (IsAllowed(method) && path == "/facts") return Facts(since, AcceptsGzip(accept_encoding));
  if (!IsAllowed(method) || path != "/") return AnswerProbe(method, path, uptime);
  HttpResponse page = TextResponse(200, "<!DOCTYPE html><title>cpulens</title><h1>cpulens " CPULENS_VERSION
                                        "</h1>\n"
                                        "<p><a href=\"metrics\">metrics</a> <a href=\"facts\">facts</a> "
                                        "<a href=\"healthz\">healthz</a> <a href=\"readyz\">readyz</a>\n");
  page.content_type = "text/html; charset=utf-8";
  return page;
}

}  // namespace cpulens
