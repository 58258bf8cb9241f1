#include "kube/client.h"

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>
#include <sys/eventfd.h>

#include <random>

#include "host/clock.h"
#include "host/log.h"

namespace cpulens {
namespace {

constexpr absl::Duration kOwnerGap = absl::Milliseconds(200);
constexpr absl::Duration kLongestStale = absl::Minutes(15);

absl::Duration SteadyNow() { return SystemClock().Steady(); }

void LogApiError(const absl::Status& status) {
  if (!status.ok()) Log(absl::StrCat("Kubernetes API: ", status.message()));
}

}  // namespace

ApiState FetchOnce(ApiConfig config, const std::function<bool(const Pod&)>& wanted) {
  config.timeout = absl::Seconds(5);
  ApiSession session(config, [] { return false; });
  const Fetcher::Hooks hooks{[&](string_view path) { return session.Get(path); },
                             [](absl::Duration duration) {
                               absl::SleepFor(duration);
                               return true;
                             }};
  Fetcher fetcher(config);
  ApiState state;
  const absl::Status pods = fetcher.FetchPods(hooks, SteadyNow());
  LogApiError(pods);
  if (pods.ok()) {
    LogApiError(fetcher.FetchNode(hooks));
    LogApiError(fetcher.FetchOwners(hooks, SteadyNow(), absl::ZeroDuration(), wanted));
    state.cluster = std::make_shared<const Cluster>(fetcher.cluster());
    state.health.last_success = absl::Now();
  }
  state.health.up = pods.ok();
  state.health.requests_by_code = fetcher.requests_by_code();
  return state;
}

ApiClient::ApiClient(ApiConfig config)
    : config_(std::move(config)),
      news_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      pacer_(config_.refresh),
      thread_([this] { Run(); }) {}

ApiClient::~ApiClient() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  thread_.join();
}

void ApiClient::NoteChange() {
  const std::lock_guard lock(mutex_);
  const absl::Duration before = pacer_.next();
  pacer_.NoteChange(SteadyNow());
  if (pacer_.next() != before) wake_.notify_all();
}

ApiState ApiClient::Take() {
  eventfd_t ignored = 0;
  ::eventfd_read(news_.get(), &ignored);
  const std::lock_guard lock(mutex_);
  return state_;
}

bool ApiClient::Sleep(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, absl::ToChronoNanoseconds(duration), [this] { return stopping_; });
}

void ApiClient::Publish(const Fetcher& fetcher, bool up) {
  const std::lock_guard lock(mutex_);
  state_.health.up = up;
  state_.health.requests_by_code = fetcher.requests_by_code();
  if (up) {
    state_.cluster = std::make_shared<const Cluster>(fetcher.cluster());
    state_.health.last_success = SystemClock().Booted() + fetcher.cluster().read_at;
  } else if (state_.cluster && SteadyNow() - state_.cluster->read_at > std::max(kLongestStale, 3 * config_.refresh)) {
    state_.cluster = nullptr;
  }
  ::eventfd_write(news_.get(), 1);
}

absl::Status ApiClient::Sync(Fetcher& fetcher, bool with_node) {
  // The connection is not kept: 5,000 idle ones would cost the server more than a handshake every few minutes.
  ApiSession session(config_, [this] { return !Sleep(absl::ZeroDuration()); });
  const Fetcher::Hooks hooks{[&](string_view path) { return session.Get(path); },
                             [this](absl::Duration duration) { return Sleep(duration); }};
  absl::Status status = fetcher.FetchPods(hooks, SteadyNow());
  if (!status.ok()) {
    Publish(fetcher, false);
    return status;
  }
  if (with_node) status = fetcher.FetchNode(hooks);
  Publish(fetcher, true);
  if (absl::IsUnavailable(status)) return status;
  status.Update(fetcher.FetchOwners(hooks, SteadyNow(), kOwnerGap, [](const Pod&) { return true; }));
  Publish(fetcher, true);
  return status;
}

void ApiClient::Run() {
  Fetcher fetcher(config_);
  std::mt19937 random(std::random_device{}());
  std::uniform_real_distribution<double> jitter;
  absl::Duration node_due = -absl::InfiniteDuration();
  absl::Status last;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const absl::Duration now = SteadyNow();
    if (now < pacer_.next()) {
      wake_.wait_for(lock, absl::ToChronoNanoseconds(pacer_.next() - now));
      continue;
    }
    pacer_.NoteStart(now);
    lock.unlock();
    const absl::Status status = Sync(fetcher, now >= node_due);
    lock.lock();
    if (stopping_) break;

    // curl's messages carry timings, so a failure that goes on is known by its code.
    if (status.code() != last.code()) LogApiError(status);
    if (status.ok() && absl::IsUnavailable(last)) Log("Kubernetes API: reachable again");
    last = status;
    if (!state_.health.up || absl::IsUnavailable(status)) {
      pacer_.NoteFailure(SteadyNow(), fetcher.retry_after(), jitter(random));
    } else {
      if (now >= node_due) node_due = now + config_.refresh * 0.8;
      pacer_.NoteSuccess(SteadyNow(), jitter(random));
    }
  }
}

}  // namespace cpulens
