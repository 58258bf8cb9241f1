#include "kube/client.h"

#include <sys/eventfd.h>

#include <random>

#include "host/clock.h"
#include "kube/api_log.h"
#include "model/past.h"

namespace cpulens {
namespace {

constexpr absl::Duration kMaxStale = absl::Minutes(15);

absl::Duration SteadyNow() { return SystemClock().Steady(); }

double Jitter() {
  std::random_device random;
  return std::uniform_real_distribution<double>()(random);
}

void Drain(const Fd& event_fd) {
  eventfd_t ignored = 0;
  ::eventfd_read(event_fd.get(), &ignored);
}

}  // namespace

ApiClient::ApiClient(ApiConfig config, Owners restored)
    : config_(std::move(config)),
      changed_fd_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      wake_fd_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      pacer_(config_.refresh, SteadyNow() + Jitter() * std::min(Pacer::kMaxFirstWait, config_.refresh)),
      node_pacer_(config_.refresh),
      watch_pacer_(config_.refresh),
      owners_(config_.refresh, update_, config_.owners ? std::move(restored) : Owners()),
      pod_thread_([this] { KeepPodsCurrent(); }),
      owner_thread_([this] { KeepOwnersCurrent(); }) {}

ApiClient::~ApiClient() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  ::eventfd_write(wake_fd_.get(), 1);
  pod_thread_.join();
  owner_thread_.join();
}

void ApiClient::WantList() {
  const absl::Duration before = pacer_.next();
  pacer_.NoteChange(SteadyNow());
  if (pacer_.next() == before) return;
  wake_.notify_all();
  ::eventfd_write(wake_fd_.get(), 1);
}

void ApiClient::NoteChange() {
  const std::lock_guard lock(mutex_);
  if (!watching_) WantList();
}

void ApiClient::ExpectNewsSince(absl::Duration time) {
  if (SteadyNow() - time < config_.timeout) return;
  const std::lock_guard lock(mutex_);
  if (time > std::max(asked_at_, read_at_.value_or(asked_at_))) WantList();
}

std::pair<ClusterUpdate, ApiHealth> ApiClient::Take() {
  Drain(changed_fd_);
  const std::lock_guard lock(mutex_);
  return {std::exchange(update_, {}), health_};
}

void ApiClient::Publish() const { ::eventfd_write(changed_fd_.get(), 1); }

bool ApiClient::Sleep(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, absl::ToChronoNanoseconds(duration), [this] { return stopping_; });
}

void ApiClient::WaitUntil(Lock& lock, absl::Duration time) {
  wake_.wait_for(lock, absl::ToChronoNanoseconds(std::min(time - SteadyNow(), absl::Hours(1))));
}

std::function<bool()> ApiClient::IsStopping() {
  return [this] { return !Sleep(absl::ZeroDuration()); };
}

Fetcher ApiClient::FetcherOver(ApiSession& session) {
  return {config_,
          {[this, &session](const ApiRequest& request) {
             ApiResponse response = session.Send(request);
             const std::lock_guard lock(mutex_);
             CountRequest(response.code, health_);
             return response;
           },
           [this](absl::Duration duration) { return Sleep(duration); }}};
}

// A short job can finish before its owner is read, and is remembered with that owner all the same.
bool ApiClient::WantsOwnerOf(const Pod& pod, absl::Duration now) {
  if (!config_.owners || !pod.finished) return config_.owners;
  const auto finished = finished_.try_emplace(pod.uid, read_at_ ? now : -absl::InfiniteDuration()).first;
  return now - finished->second <= kLateManifestWait;
}

void ApiClient::ApplyList(Cluster listed) {
  std::set<string_view> uids;
  for (const Pod& pod : listed.pods) uids.insert(pod.uid);
  std::erase_if(finished_, [&](const auto& one) { return !uids.contains(one.first); });
  owners_.WantOnly(listed.pods, [&](const Pod& pod) { return WantsOwnerOf(pod, asked_at_); });
  version_ = listed.version;
  containers_watched_ = 0;
  update_.read_at = read_at_ = asked_at_;
  update_.listed = std::move(listed);
  update_.pods.clear();
  update_.left_out = absl::OkStatus();
}

void ApiClient::ApplyEvent(PodEvent event) {
  const absl::Duration now = SteadyNow();
  update_.read_at = read_at_ = now;
  if (!event.version.empty()) version_ = std::move(event.version);
  if (!event.left_out.ok()) LogIfNew(LeftOut(event.left_out), last_list_);
  update_.left_out.Update(event.left_out);
  if (event.uid.empty()) return;
  if (event.pod && WantsOwnerOf(*event.pod, now)) {
    owners_.Want(*event.pod);
  } else {
    owners_.Forget(event.uid);
  }
  if (event.pod) containers_watched_ += event.pod->containers.size();
  update_.pods[event.uid] = std::move(event.pod);
}

void ApiClient::ListPods(Lock& lock, Fetcher& fetcher) {
  asked_at_ = SteadyNow();
  pacer_.NoteStart(asked_at_);
  lock.unlock();
  auto listed = fetcher.FetchPods();
  lock.lock();
  if (stopping_) return;
  if (listed.ok() && MayPass(last_list_)) Log("Kubernetes API: reachable again");
  LogIfNew(listed.ok() ? LeftOut(listed->left_out) : listed.status(), last_list_);
  health_.up = listed.ok();
  if (listed.ok()) {
    pacer_.NoteSuccess(SteadyNow(), Jitter());
    health_.last_success = SystemClock().Booted() + asked_at_;
    return ApplyList(*std::move(listed));
  }
  pacer_.NoteFailure(SteadyNow(), fetcher.retry_after(), Jitter());
  if (read_at_ && SteadyNow() - *read_at_ > std::max(kMaxStale, 3 * config_.refresh)) {
    read_at_.reset();
    update_.listed.emplace();
    update_.pods.clear();
  }
}

void ApiClient::GetNode(Lock& lock, Fetcher& fetcher) {
  const absl::Duration asked_at = SteadyNow();
  lock.unlock();
  const auto node = fetcher.FetchNode(MayPass(last_node_));
  lock.lock();
  if (stopping_) return;
  LogIfNew(node.status(), last_node_);
  if (node.ok()) update_.nodes[config_.node_name] = *node;
  if (MayPass(last_node_)) {
    node_pacer_.NoteFailure(SteadyNow(), fetcher.retry_after(), Jitter());
  } else {
    node_pacer_.NoteSuccess(asked_at, 0);
  }
}

void ApiClient::FetchPodsAndNode(Lock& lock) {
  ApiSession session(config_, IsStopping());
  Fetcher fetcher = FetcherOver(session);
  if (SteadyNow() >= pacer_.next()) {
    // Each list gets a new watch, so that one that has died unnoticed lasts no longer. It will tell of the changes
    // that come meanwhile.
    if (watching_) watch_pacer_ = Pacer(config_.refresh);
    watch_.reset();
    ListPods(lock, fetcher);
    watching_ = false;
  }
  if (health_.up && SteadyNow() >= node_pacer_.next()) GetNode(lock, fetcher);
  Publish();
  wake_.notify_all();
}

void ApiClient::EndWatch(const absl::Status& end, absl::Duration retry_after) {
  constexpr absl::Duration kSoundAge = absl::Seconds(30);
  // A server that restarts, or a load balancer, ends a watch now and then.
  const bool was_sound = watching_ && watch_->age() >= kSoundAge;
  if (was_sound) watch_pacer_ = Pacer(config_.refresh);
  const bool is_usual = end.ok() || absl::IsAborted(end) || was_sound;
  LogIfNew(is_usual ? absl::OkStatus() : Cannot("watch pods", end, "; they are listed after each change instead"),
           last_watch_);
  watch_pacer_.NoteFailure(SteadyNow(), absl::IsPermissionDenied(end) ? config_.refresh : retry_after, Jitter());
  watch_.reset();
  watching_ = false;
  if (!absl::IsAborted(end)) return;
  version_.clear();
  WantList();
}

void ApiClient::FollowWatch(Lock& lock, absl::Duration until) {
  lock.unlock();
  PodWatch::News news = watch_->Receive(until - SteadyNow(), wake_fd_.get());
  lock.lock();
  Drain(wake_fd_);
  if (news.code) CountRequest(*news.code, health_);
  watching_ = watch_->accepted();
  const absl::Duration owners_due = owners_.next_time();
  for (PodEvent& event : news.events) ApplyEvent(std::move(event));
  if (!news.events.empty()) pacer_.DropChange();
  // A list has a bound, and so has what events can add to it.
  if (containers_watched_ > kMaxListedContainers) news.end = absl::AbortedError("there are too many events");
  if (news.end) EndWatch(*news.end, news.retry_after);
  if (news.code || !news.events.empty()) Publish();
  if (owners_.next_time() < owners_due) wake_.notify_all();
}

void ApiClient::KeepPodsCurrent() {
  Lock lock(mutex_);
  while (!stopping_) {
    // The node goes along with a list, unless it has failed alone.
    const bool node_alone = health_.up && MayPass(last_node_);
    const absl::Duration due = std::min(pacer_.next(), node_alone ? node_pacer_.next() : absl::InfiniteDuration());
    const absl::Duration watch_due = health_.up && !version_.empty() ? watch_pacer_.next() : absl::InfiniteDuration();
    if (SteadyNow() >= due) {
      FetchPodsAndNode(lock);
    } else if (watch_) {
      FollowWatch(lock, due);
    } else if (SteadyNow() >= watch_due) {
      watch_.emplace(config_, version_, Pacer::kLongestRefresh * config_.refresh);
    } else {
      WaitUntil(lock, std::min(due, watch_due));
    }
  }
}

void ApiClient::ReadNextOwner(Lock& lock, Fetcher& fetcher, absl::Status& last) {
  const auto request = owners_.Next(SteadyNow());
  if (!request) return;
  lock.unlock();
  auto owner = fetcher.FetchOwner(*request);
  lock.lock();
  if (stopping_) return;
  LogOwnerIfNew(owner.status(), last);
  owners_.Note(*request, std::move(owner), fetcher.retry_after(), SteadyNow());
  Publish();
}

void ApiClient::KeepOwnersCurrent() {
  // A handshake costs several times as much as a request. But 5,000 idle connections would burden the server.
  constexpr absl::Duration kMaxIdle = absl::Minutes(1);
  absl::Status last;
  std::optional<ApiSession> session;
  absl::Duration close_at = absl::InfiniteDuration();
  Lock lock(mutex_);
  while (!stopping_) {
    // A server that cannot list pods is asked nothing else.
    const absl::Duration due = health_.up ? owners_.next_time() : absl::InfiniteDuration();
    if (due == absl::InfiniteDuration()) last = absl::OkStatus();
    if (SteadyNow() >= due) {
      if (!session) session.emplace(config_, IsStopping());
      Fetcher fetcher = FetcherOver(*session);
      ReadNextOwner(lock, fetcher, last);
      close_at = SteadyNow() + kMaxIdle;
    } else if (SteadyNow() >= close_at) {
      session.reset();
      close_at = absl::InfiniteDuration();
    } else {
      WaitUntil(lock, std::min(due, close_at));
    }
  }
}

}  // namespace cpulens
