// The agent as a server.
#include <absl/strings/str_cat.h>
#include <sys/signalfd.h>

#include <csignal>

#include "agent/watch_loop.h"
#include "cli/commands.h"
#include "cli/startup.h"
#include "host/log.h"

namespace cpulens {
namespace {

constexpr absl::Duration kFirstPassPatience = absl::Seconds(3);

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
  const Fd signals = CatchStopSignals();
  const auto startup = StartUp(flags);
  if (!startup.ok()) return startup.status();
  SystemClock clock;
  Routes routes(flags.selection);
  // It stops last: idle clients can hold it up, and the next agent waits for the state file's lock.
  std::unique_ptr<HttpServer> server;
  WatchLoop loop({flags.inventory, flags.state_dir, flags.api, startup->objects, signals.get()}, *startup->node,
                 *startup->readers, clock,
                 [&routes](std::shared_ptr<const Snapshot> snapshot) { routes.Publish(std::move(snapshot)); });

  // A first scrape that lacked containers would look like their end.
  const absl::Duration give_up = clock.Steady() + kFirstPassPatience;
  bool running = true;
  do {
    running = loop.Step(absl::Milliseconds(10));
  } while (running && !loop.ready() && clock.Steady() < give_up);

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
