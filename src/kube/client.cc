#include "kube/client.h"

#include <absl/time/clock.h>
#include <sys/eventfd.h>

#include <random>

#include "host/clock.h"
#include "host/log.h"
#include "model/past.h"

namespace cpulens {
namespace {

constexpr absl::Duration kMaxStale = absl::Minutes(15);

absl::Duration SteadyNow() { return SystemClock().Steady(); }

double Jitter() {
  std::random_device random;
  return std::uniform_real_distribution<double>()(random);
}

void LogApiError(const absl::Status& status) {
  if (!status.ok()) Log(absl::StrCat("Kubernetes API: ", status.message()));
}

// curl's messages carry timings, so a failure that goes on is known by its code.
void LogIfNew(const absl::Status& status, absl::Status& last) {
  if (status.code() != last.code()) LogApiError(status);
  last = status;
}

// An owner can be deleted before its pods.
bool IsWorthLogging(const absl::Status& owner) { return !owner.ok() && !absl::IsNotFound(owner); }

absl::Status LeftOut(const Cluster& listed) {
  if (listed.left_out.ok()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("a pod is left out: ", listed.left_out.message()));
}

void CountRequest(const ApiResponse& response, ApiHealth& health) {
  ++health.requests_by_code[response.code == 0 ? "error" : absl::StrCat(response.code)];
}

// Each owner gets one try, until the failures have taken too long.
void FetchOwnersOnce(Fetcher& fetcher, OwnerCache& owners) {
  absl::Duration timeout = absl::Seconds(12);
  absl::Status last;
  // The cache's clock stands still but for its gaps, which a single call need not keep.
  for (absl::Duration now; timeout > absl::ZeroDuration(); now += owners.gap()) {
    const auto request = owners.Next(now);
    if (!request || request->retry) return;
    const absl::Duration began = SteadyNow();
    auto owner = fetcher.FetchOwner(*request);
    if (!owner.ok()) timeout -= SteadyNow() - began;
    if (IsWorthLogging(owner.status())) LogIfNew(owner.status(), last);
    owners.Note(*request, std::move(owner), fetcher.retry_after(), now);
  }
}

}  // namespace

ApiState FetchOnce(ApiConfig config, const std::function<bool(const Pod&)>& wanted) {
  config.timeout = absl::Seconds(5);
  ApiSession session(config, [] { return false; });
  ApiState state;
  Fetcher fetcher(config, {[&](const ApiRequest& request) {
                             ApiResponse response = session.Send(request);
                             CountRequest(response, state.health);
                             return response;
                           },
                           [](absl::Duration duration) {
                             absl::SleepFor(duration);
                             return true;
                           }});
  const absl::Duration asked_at = SteadyNow();
  auto cluster = fetcher.FetchPods();
  LogApiError(cluster.ok() ? LeftOut(*cluster) : cluster.status());
  if (!cluster.ok()) return state;
  cluster->read_at = asked_at;
  const auto node = fetcher.FetchNode(false);
  LogApiError(node.status());
  if (node.ok()) cluster->nodes[config.node_name] = *node;
  OwnerCache owners(absl::InfiniteDuration());
  if (config.owners) owners.Want(cluster->pods, [&](const Pod& pod) { return !pod.finished && wanted(pod); });
  FetchOwnersOnce(fetcher, owners);
  owners.AddTo(*cluster);
  state.cluster = std::make_shared<const Cluster>(*std::move(cluster));
  state.health.up = true;
  state.health.last_success = absl::Now();
  return state;
}

ApiClient::ApiClient(ApiConfig config)
    : config_(std::move(config)),
      changed_fd_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      pacer_(config_.refresh, SteadyNow() + Jitter() * std::min(Pacer::kMaxFirstWait, config_.refresh)),
      node_pacer_(config_.refresh),
      owners_(config_.refresh),
      pod_thread_([this] { KeepPodsCurrent(); }),
      owner_thread_([this] { KeepOwnersCurrent(); }) {}

ApiClient::~ApiClient() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  pod_thread_.join();
  owner_thread_.join();
}

void ApiClient::NoteChange() {
  const std::lock_guard lock(mutex_);
  const absl::Duration before = pacer_.next();
  pacer_.NoteChange(SteadyNow());
  if (pacer_.next() != before) wake_.notify_all();
}

ApiState ApiClient::Take() {
  eventfd_t ignored = 0;
  ::eventfd_read(changed_fd_.get(), &ignored);
  const std::lock_guard lock(mutex_);
  return state_;
}

bool ApiClient::Sleep(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, absl::ToChronoNanoseconds(duration), [this] { return stopping_; });
}

void ApiClient::WaitUntil(Lock& lock, absl::Duration time) {
  wake_.wait_for(lock, absl::ToChronoNanoseconds(std::min(time - SteadyNow(), absl::Hours(1))));
}

Fetcher ApiClient::FetcherOver(ApiSession& session) {
  return {config_,
          {[this, &session](const ApiRequest& request) {
             ApiResponse response = session.Send(request);
             const std::lock_guard lock(mutex_);
             CountRequest(response, state_.health);
             return response;
           },
           [this](absl::Duration duration) { return Sleep(duration); }}};
}

void ApiClient::Publish() {
  state_.cluster = nullptr;
  if (listed_) {
    Cluster cluster = *listed_;
    if (node_) cluster.nodes[config_.node_name] = *node_;
    owners_.AddTo(cluster);
    state_.cluster = std::make_shared<const Cluster>(std::move(cluster));
  }
  ::eventfd_write(changed_fd_.get(), 1);
}

// A short job can finish between two lists, and is remembered with its owner all the same.
void ApiClient::WantOwners(const std::vector<Pod>& pods, absl::Duration now) {
  std::map<std::string, absl::Duration> finished;
  for (const Pod& pod : pods) {
    if (!pod.finished) continue;
    const auto known = finished_.find(pod.uid);
    finished[pod.uid] = known != finished_.end() ? known->second : listed_ ? now : -absl::InfiniteDuration();
  }
  finished_ = std::move(finished);
  owners_.Want(pods, [&](const Pod& pod) { return !pod.finished || now - finished_.at(pod.uid) <= kLateManifestWait; });
}

void ApiClient::ListPods(Lock& lock, Fetcher& fetcher) {
  const absl::Duration asked_at = SteadyNow();
  pacer_.NoteStart(asked_at);
  lock.unlock();
  auto listed = fetcher.FetchPods();
  lock.lock();
  if (stopping_) return;
  if (listed.ok() && MayPass(last_list_)) Log("Kubernetes API: reachable again");
  LogIfNew(listed.ok() ? LeftOut(*listed) : listed.status(), last_list_);
  state_.health.up = listed.ok();
  if (!listed.ok()) {
    pacer_.NoteFailure(SteadyNow(), fetcher.retry_after(), Jitter());
    if (listed_ && SteadyNow() - listed_->read_at > std::max(kMaxStale, 3 * config_.refresh)) listed_.reset();
    return;
  }
  pacer_.NoteSuccess(SteadyNow(), Jitter());
  if (config_.owners) WantOwners(listed->pods, asked_at);
  listed_ = *std::move(listed);
  listed_->read_at = asked_at;
  state_.health.last_success = SystemClock().Booted() + asked_at;
}

void ApiClient::GetNode(Lock& lock, Fetcher& fetcher) {
  const absl::Duration asked_at = SteadyNow();
  lock.unlock();
  const auto node = fetcher.FetchNode(MayPass(last_node_));
  lock.lock();
  if (stopping_) return;
  LogIfNew(node.status(), last_node_);
  if (node.ok()) node_ = *node;
  if (MayPass(last_node_)) {
    node_pacer_.NoteFailure(SteadyNow(), fetcher.retry_after(), Jitter());
  } else {
    node_pacer_.NoteSuccess(asked_at, 0);
  }
}

void ApiClient::KeepPodsCurrent() {
  Lock lock(mutex_);
  while (!stopping_) {
    // The node goes along with a list, unless it has failed alone.
    const bool node_alone = state_.health.up && MayPass(last_node_);
    const absl::Duration due = std::min(pacer_.next(), node_alone ? node_pacer_.next() : absl::InfiniteDuration());
    if (SteadyNow() < due) {
      WaitUntil(lock, due);
      continue;
    }
    // The connection is not kept: 5,000 idle ones would cost the server more than a handshake every few minutes.
    ApiSession session(config_, [this] { return !Sleep(absl::ZeroDuration()); });
    Fetcher fetcher = FetcherOver(session);
    if (SteadyNow() >= pacer_.next()) ListPods(lock, fetcher);
    if (state_.health.up && SteadyNow() >= node_pacer_.next()) GetNode(lock, fetcher);
    Publish();
    wake_.notify_all();
  }
}

// One connection serves the owners that follow each other.
void ApiClient::ReadDueOwners(Lock& lock, absl::Status& last) {
  constexpr absl::Duration kMaxUnpublished = absl::Seconds(1);
  ApiSession session(config_, [this] { return !Sleep(absl::ZeroDuration()); });
  Fetcher fetcher = FetcherOver(session);
  absl::Duration published = SteadyNow();
  const auto publish = [&] {
    Publish();
    published = SteadyNow();
  };
  while (const auto request = state_.health.up ? owners_.Next(SteadyNow()) : std::nullopt) {
    // What is already read does not wait for one that may hang.
    if (request->retry) publish();
    lock.unlock();
    auto owner = fetcher.FetchOwner(*request);
    lock.lock();
    if (stopping_) return;
    if (IsWorthLogging(owner.status())) LogIfNew(owner.status(), last);
    owners_.Note(*request, std::move(owner), fetcher.retry_after(), SteadyNow());
    const absl::Duration gap = owners_.gap();
    if (owners_.next_time() > SteadyNow() + gap) break;
    if (SteadyNow() + gap - published >= kMaxUnpublished) publish();
    if (wake_.wait_for(lock, absl::ToChronoNanoseconds(gap), [this] { return stopping_; })) return;
  }
  Publish();
}

void ApiClient::KeepOwnersCurrent() {
  absl::Status last;
  Lock lock(mutex_);
  while (!stopping_) {
    // A server that cannot list pods is asked nothing else.
    const absl::Duration due = state_.health.up ? owners_.next_time() : absl::InfiniteDuration();
    if (due == absl::InfiniteDuration()) last = absl::OkStatus();
    if (SteadyNow() < due) {
      WaitUntil(lock, due);
    } else {
      ReadDueOwners(lock, last);
    }
  }
}

}  // namespace cpulens
