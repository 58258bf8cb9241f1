// The watch loop.
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "agent/commands.h"
#include "agent/state_file.h"
#include "agent/tracker.h"
#include "agent/waiting.h"
#include "host/allocator.h"
#include "host/log.h"
#include "kube/client.h"

namespace cpulens {
namespace {

constexpr absl::Duration kSaveGap = absl::Milliseconds(400);
constexpr absl::Duration kFirstPassPatience = absl::Seconds(3);

// Timers run on the steady clock, so that a step of the wall clock cannot stop the rescans.
absl::Duration Uptime() {
  return absl::FromChrono(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()));
}

// Lets a piece of work that a flood of events could call for take a bounded share of the time.
class Throttle {
 public:
  Throttle(absl::Duration least_gap, absl::Duration most_gap) : least_gap_(least_gap), most_gap_(most_gap) {}
  absl::Duration wait() const { return next_ - Uptime(); }

  template <typename Work>
  void Run(const Work& work) {
    constexpr int kRestPerWork = 4;
    const absl::Duration began = Uptime();
    work();
    next_ = Uptime() + std::clamp((Uptime() - began) * kRestPerWork, least_gap_, most_gap_);
  }

 private:
  const absl::Duration least_gap_;
  const absl::Duration most_gap_;
  absl::Duration next_;
};

class WatchLoop {
 public:
  WatchLoop(const Flags& flags, Node& node, Routes& routes, Fd signals)
      : flags_(flags),
        node_(node),
        routes_(routes),
        signals_(std::move(signals)),
        state_(flags.state_dir, node.boot_id),
        tracker_(node, flags, Restore(state_)) {
    Rescan();
    tracker_.SetCluster(node.objects);
    if (flags.api) {
      ApiConfig config = *flags.api;
      config.node_name = tracker_.node_name();
      api_health_.emplace();
      api_.emplace(config);
    }
    tracker_.TakePodsStale();
  }

  // False once a signal has asked to stop.
  bool Step(absl::Duration patience) {
    tracker_.Probe();
    if (tracker_.TakePodsStale() && api_) api_->NoteChange();
    patience = std::min({patience, Save(), Publish(), next_scan_ - Uptime(), tracker_.next_look() - absl::Now(),
                         node_.readers->patience()});
    std::vector<int> descriptors = node_.readers->descriptors();
    descriptors.push_back(signals_.get());
    if (api_) descriptors.push_back(api_->fd());
    if (const absl::Duration wait = events_.wait(); wait > absl::ZeroDuration()) {
      patience = std::min(patience, wait);
    } else {
      descriptors.push_back(node_.watcher.fd());
    }

    for (const int fd : WaitForInput(descriptors, patience)) {
      if (fd == signals_.get()) return false;
      if (fd == node_.watcher.fd()) events_.Run([&] { tracker_.HandleEvents(); });
      if (api_ && fd == api_->fd()) {
        ApiState news = api_->Take();
        api_health_ = std::move(news.health);
        tracker_.SetCluster(std::move(news.cluster));
        untrimmed_ = true;
      }
    }
    if (Uptime() >= next_scan_) Rescan();
    if (tracker_.next_look() <= absl::Now()) tracker_.LookAtYoung();
    return true;
  }

  bool ready() const { return ready_; }

  void Finish() {
    if (state_.is_writer()) state_.Write(tracker_.StoredState());
  }

 private:
  static StoredContainers Restore(StateFile& state) {
    auto stored = state.TakeOver();
    return stored ? *std::move(stored) : state.Read(false);
  }

  void Rescan() {
    next_scan_ = Uptime() + flags_.interval;
    // Pending events first, so that the changes they stand for count as seen.
    if (ready_) tracker_.HandleEvents();
    tracker_.Rescan();
    if (std::exchange(untrimmed_, false)) ReturnFreedMemory();
  }

  // These two return how long until they have more to do.
  absl::Duration Save() {
    unsaved_ = tracker_.TakeStateStale() || unsaved_ || !state_.is_writer();
    if (!unsaved_) return absl::InfiniteDuration();
    if (Uptime() < next_save_) return next_save_ - Uptime();
    const bool was_ok = state_.ok();
    if (const auto stored = state_.is_writer() ? std::nullopt : state_.TakeOver()) tracker_.Merge(*stored);
    if (state_.is_writer()) state_.Write(tracker_.StoredState());
    unsaved_ = !state_.is_writer();
    untrimmed_ = true;
    unpublished_ = unpublished_ || was_ok != state_.ok();
    next_save_ = Uptime() + (state_.ok() ? kSaveGap : flags_.interval);
    return unsaved_ ? next_save_ - Uptime() : absl::InfiniteDuration();
  }

  absl::Duration Publish() {
    unpublished_ = tracker_.TakeSnapshotStale() || unpublished_ || (!ready_ && !tracker_.probing());
    if (!unpublished_) return absl::InfiniteDuration();
    if (const absl::Duration wait = publishing_.wait(); wait > absl::ZeroDuration()) return wait;
    publishing_.Run([&] {
      Snapshot snapshot = tracker_.MakeSnapshot();
      snapshot.health.state_file_ok = state_.ok();
      snapshot.health.api = api_health_;
      ready_ = snapshot.health.ready;
      routes_.Publish(published_.Lend(std::move(snapshot)));
      published_.FreeReturned();
    });
    unpublished_ = false;
    return absl::InfiniteDuration();
  }

  const Flags& flags_;
  Node& node_;
  Routes& routes_;
  const Fd signals_;
  StateFile state_;
  Tracker tracker_;
  std::optional<ApiClient> api_;
  std::optional<ApiHealth> api_health_;
  Lender<Snapshot> published_;
  Throttle events_{absl::Milliseconds(1), absl::Milliseconds(200)};
  Throttle publishing_{absl::Milliseconds(5), absl::Milliseconds(200)};
  absl::Duration next_scan_;
  absl::Duration next_save_;
  bool unsaved_ = true;
  bool unpublished_ = true;
  bool untrimmed_ = true;
  bool ready_ = false;
};

// Threads that start later inherit the mask.
Fd CatchStopSignals() {
  sigset_t stop{};
  ::sigemptyset(&stop);
  ::sigaddset(&stop, SIGTERM);
  ::sigaddset(&stop, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return Fd(::signalfd(-1, &stop, SFD_CLOEXEC));
}

}  // namespace

absl::StatusOr<int> Serve(const Flags& flags) {
  // The readers inherit the mask, and so outlive a signal to the whole group until the agent ends them.
  Fd signals = CatchStopSignals();
  const auto node = Node::Open(flags, true);
  if (!node.ok()) return node.status();
  Routes routes(flags.selection);
  // It stops last: idle clients can hold it up, and the next agent waits for the state file's lock.
  std::unique_ptr<HttpServer> server;
  WatchLoop loop(flags, **node, routes, std::move(signals));

  // A first scrape that lacked containers would look like their end.
  const absl::Duration give_up = Uptime() + kFirstPassPatience;
  bool running = true;
  do {
    running = loop.Step(absl::Milliseconds(10));
  } while (running && !loop.ready() && Uptime() < give_up);

  if (running) {
    auto started = HttpServer::Start(flags.listen, routes);
    if (!started.ok()) return started.status();
    server = *std::move(started);
    Log(absl::StrCat("version " CPULENS_VERSION ", serving http://",
                     flags.listen.host.empty() ? "localhost" : flags.listen.host, ":", server->port(), "/metrics",
                     flags.listen.host.empty() ? " and on every other address" : ""));
  }
  while (running) running = loop.Step(absl::InfiniteDuration());
  loop.Finish();
  return kExitOk;
}

}  // namespace cpulens
