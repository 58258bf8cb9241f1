#include "kube/fetch_once.h"

#include <absl/time/clock.h>

#include "host/clock.h"
#include "kube/api_log.h"
#include "kube/fetcher.h"

namespace cpulens {
namespace {

// Each owner gets one try, until the failures have taken too long.
void FetchOwnersOnce(Fetcher& fetcher, OwnerCache& owners) {
  absl::Duration timeout = absl::Seconds(12);
  absl::Status last;
  // The cache's clock stands still but for its gaps, which a single call need not keep.
  for (absl::Duration now; timeout > absl::ZeroDuration(); now += owners.gap()) {
    const auto request = owners.Next(now);
    if (!request || request->retry) return;
    const absl::Duration began = SystemClock().Steady();
    auto owner = fetcher.FetchOwner(*request);
    if (!owner.ok()) timeout -= SystemClock().Steady() - began;
    LogOwnerIfNew(owner.status(), last);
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
                             CountRequest(response.code, state.health);
                             return response;
                           },
                           [](absl::Duration duration) {
                             absl::SleepFor(duration);
                             return true;
                           }});
  const absl::Duration asked_at = SystemClock().Steady();
  auto cluster = fetcher.FetchPods();
  LogApiError(cluster.ok() ? LeftOut(cluster->left_out) : cluster.status());
  if (!cluster.ok()) return state;
  cluster->read_at = asked_at;
  const auto node = fetcher.FetchNode(false);
  LogApiError(node.status());
  if (node.ok()) cluster->nodes[config.node_name] = *node;
  ClusterUpdate read;
  OwnerCache owners(absl::InfiniteDuration(), read);
  if (config.owners) owners.WantOnly(cluster->pods, [&](const Pod& pod) { return !pod.finished && wanted(pod); });
  FetchOwnersOnce(fetcher, owners);
  for (auto& [key, owner] : read.owners) {
    if (owner) cluster->owners[key] = *std::move(owner);
  }
  state.cluster = std::make_shared<Cluster>(*std::move(cluster));
  state.health.up = true;
  state.health.last_success = absl::Now();
  return state;
}

}  // namespace cpulens
