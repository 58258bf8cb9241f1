// The agent as a server.
#include <malloc.h>
#include <sys/signalfd.h>

#include <csignal>

#include "agent/watch_loop.h"
#include "cli/calls.h"
#include "cli/startup.h"
#include "host/log.h"
#include "host/status_macros.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

constexpr absl::Duration kFirstPassTimeout = absl::Seconds(3);
constexpr std::chrono::seconds kFactsTimeout(3);
constexpr int kLargeBlockBytes = 128 << 10;  // glibc's own threshold, which it raises unless it is set.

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

// CivetWeb hangs, and says nothing, if it cannot start all its threads.
int TasksNeeded(const Flags& flags) {
  constexpr int kSpareTasks = 4;  // For short-lived threads, and for readers that are being replaced.
  return HttpServer::kEveryRoute.threads() + (flags.health_listen ? HttpServer::kProbesOnly.threads() : 0) +
         (flags.api ? ApiClient::kThreads : 0) + kSpareTasks;
}

absl::StatusOr<std::vector<std::unique_ptr<HttpServer>>> Listen(const Flags& flags, Routes& routes) {
  std::vector<std::unique_ptr<HttpServer>> servers;
  ASSIGN_OR_RETURN(auto metrics, HttpServer::Start(flags.listen, HttpServer::kEveryRoute, routes));
  std::string message = absl::StrCat("version " CPULENS_VERSION ", serving ", metrics->Url(), "/metrics",
                                     flags.listen.host.empty() ? " and on every other address" : "");
  servers.push_back(std::move(metrics));
  if (flags.health_listen) {
    ASSIGN_OR_RETURN(auto probes, HttpServer::Start(*flags.health_listen, HttpServer::kProbesOnly, routes));
    absl::StrAppend(&message, "; probes at ", probes->Url(), "/healthz");
    servers.push_back(std::move(probes));
  }
  Log(message);
  return servers;
}

void AnswerUntilStopped(WatchLoop& loop, Routes& routes, FactsCaches& facts, const Clock& clock) {
  // Reading the last agent's day and making a recording each take several times the memory that the history does.
  // It is given back once they are over.
  constexpr absl::Duration kTrimDelay = absl::Seconds(15);
  absl::Duration trim_at = clock.Steady() + kTrimDelay;
  const auto supply = [&](OnDemandCache<Recording>& cache, bool with_past) {
    if (!cache.wanted()) return;
    cache.Supply(std::make_shared<const Recording>(loop.Record(with_past)));
    trim_at = clock.Steady() + kTrimDelay;
  };
  OnDemandCache<Snapshot>& snapshots = routes.snapshots();
  Revision shown = 0;
  while (loop.Step(trim_at - clock.Steady(), {snapshots.fd(), facts.present.fd(), facts.with_past.fd()})) {
    if (std::exchange(shown, loop.revision()) != loop.revision()) routes.Invalidate(loop.Health());
    if (snapshots.wanted()) snapshots.Supply(loop.MakeSnapshot());
    supply(facts.present, false);
    supply(facts.with_past, true);
    if (clock.Steady() < trim_at) continue;
    ::malloc_trim(0);
    trim_at = absl::InfiniteDuration();
  }
}

}  // namespace

absl::StatusOr<int> Serve(const Flags& flags) {
  // The readers inherit the mask, and so outlive a signal to the whole group until the agent ends them.
  const Fd signals = CatchStopSignals();
  // Has each large block unmapped when it is freed. It saves 9 to 16% of the agent's memory while pods come and go.
  ::mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);  // NOLINT(concurrency-mt-unsafe): no thread yet.
  ASSIGN_OR_RETURN(const auto startup, StartUp(flags));
  RETURN_IF_ERROR(CheckRoomForTasks(TasksNeeded(flags)));
  SystemClock clock;
  FactsCaches facts(kFactsTimeout);
  std::optional<Routes> routes;
  // They stop last: idle clients can hold them up, and the next agent waits for the state directory's lock.
  std::vector<std::unique_ptr<HttpServer>> servers;
  WatchLoop loop({flags.inventory, flags.state_dir, startup.api, startup.objects, signals.get()}, *startup.node,
                 *startup.readers, clock);

  // A first scrape that lacked containers would look like their end.
  const absl::Duration give_up = clock.Steady() + kFirstPassTimeout;
  bool running = true;
  while (running && !loop.ready() && clock.Steady() < give_up) running = loop.Step(give_up - clock.Steady());

  if (running) {
    routes.emplace(flags.filter.selection, loop.MakeSnapshot(), flags.no_facts ? nullptr : &facts);
    ASSIGN_OR_RETURN(servers, Listen(flags, *routes));
    AnswerUntilStopped(loop, *routes, facts, clock);
  }
  loop.Finish();
  return kExitOk;
}

}  // namespace cpulens
