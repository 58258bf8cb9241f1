// The agent as a server.
#include <absl/strings/str_cat.h>
#include <sys/signalfd.h>

#include <csignal>

#include "agent/watch_loop.h"
#include "cli/commands.h"
#include "cli/startup.h"
#include "host/allocator.h"
#include "host/log.h"
#include "host/tasks.h"

namespace cpulens {
namespace {

constexpr absl::Duration kFirstPassTimeout = absl::Seconds(3);
constexpr std::chrono::seconds kFactsTimeout(3);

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
  auto metrics = HttpServer::Start(flags.listen, HttpServer::kEveryRoute, routes);
  if (!metrics.ok()) return metrics.status();
  std::string message = absl::StrCat("version " CPULENS_VERSION ", serving ", (*metrics)->Url(), "/metrics",
                                     flags.listen.host.empty() ? " and on every other address" : "");
  servers.push_back(*std::move(metrics));
  if (flags.health_listen) {
    auto probes = HttpServer::Start(*flags.health_listen, HttpServer::kProbesOnly, routes);
    if (!probes.ok()) return probes.status();
    absl::StrAppend(&message, "; probes at ", (*probes)->Url(), "/healthz");
    servers.push_back(*std::move(probes));
  }
  Log(message);
  return servers;
}

}  // namespace

absl::StatusOr<int> Serve(const Flags& flags) {
  // The readers inherit the mask, and so outlive a signal to the whole group until the agent ends them.
  const Fd signals = CatchStopSignals();
  UnmapLargeBlocks();
  const auto startup = StartUp(flags);
  if (!startup.ok()) return startup.status();
  if (auto status = CheckRoomForTasks(TasksNeeded(flags)); !status.ok()) return status;
  SystemClock clock;
  OnDemandCache<Recording> facts(kFactsTimeout);
  std::optional<Routes> routes;
  // They stop last: idle clients can hold them up, and the next agent waits for the state file's lock.
  std::vector<std::unique_ptr<HttpServer>> servers;
  WatchLoop loop({flags.inventory, flags.state_dir, startup->api, startup->objects, signals.get()}, *startup->node,
                 *startup->readers, clock);

  // A first scrape that lacked containers would look like their end.
  const absl::Duration give_up = clock.Steady() + kFirstPassTimeout;
  bool running = true;
  while (running && !loop.ready() && clock.Steady() < give_up) running = loop.Step(give_up - clock.Steady());

  if (running) {
    routes.emplace(flags.selection, loop.MakeSnapshot(), flags.no_facts ? nullptr : &facts);
    auto started = Listen(flags, *routes);
    if (!started.ok()) return started.status();
    servers = *std::move(started);
    OnDemandCache<Snapshot>& snapshots = routes->snapshots();
    while (loop.Step(absl::InfiniteDuration(), {snapshots.fd(), facts.fd()})) {
      if (loop.TakeNews()) routes->Invalidate(loop.Health());
      if (snapshots.wanted()) snapshots.Supply(loop.MakeSnapshot());
      if (facts.wanted()) facts.Supply(std::make_shared<const Recording>(loop.Record()));
    }
  }
  loop.Finish();
  return kExitOk;
}

}  // namespace cpulens
