#include "findings/pool_fit.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <array>

#include "model/phrases.h"
#include "runtimes/pool_makers.h"

namespace cpulens {
namespace {

using Source = ReferenceCount::Source;

constexpr int kHelperThreads = 4;

// How a size stands to a count.
enum class Match {
  kNone,
  kNear,
  kExact,
  kUsual,  // It is what programs of that runtime make of a count that it offers.
};

Match MatchWorkers(const Pool& pool, const ReferenceCount& reference, const RuntimeKind* kind) {
  const int size = pool.size;
  const int n = reference.cpus;
  if (kind != nullptr && reference.source <= Source::kOtherCall) {
    if (size == n || size == n + 1 || size == 2 * n + 1) return Match::kUsual;
    // Small doubles are what people pick anyway.
    if (size == 2 * n || size == 2 * n + 2) return size > 16 ? Match::kUsual : Match::kNear;
    if (size == n - 1) return n >= 8 ? Match::kUsual : Match::kNone;
  }
  if (size == n) return Match::kExact;
  return size == n + 1 ? Match::kNear : Match::kNone;
}

Match MatchThreads(const Pool& pool, const ReferenceCount& reference, const RuntimeKind* kind) {
  const int beyond = pool.size - reference.cpus;
  if (beyond < 0 || reference.cpus < 3) return Match::kNone;
  const bool own_count = reference.source == Source::kOwnCount;
  if (kind != nullptr && kind->sizing == Sizing::kLibrary) {
    // Its team shares a name with whatever else the program runs.
    return beyond <= 2 || (own_count && pool.unnamed) ? Match::kUsual : Match::kNone;
  }
  const int idle = kind != nullptr && pool.unnamed ? kind->processes.idle_threads : 0;
  const int most = !pool.unnamed ? 1 : kind != nullptr ? idle + kHelperThreads : 2;
  if (pool.size <= idle || beyond < idle - kHelperThreads || beyond > most) return Match::kNone;
  const bool parallel = kind == nullptr || !kind->processes.threads_take_turns;
  if (parallel && own_count && reference.cpus > 4) return Match::kUsual;
  return parallel && beyond <= (pool.unnamed ? 1 : 0) ? Match::kExact : Match::kNear;
}

// One that nobody picks for its own sake.
bool IsUnusual(int number) {
  constexpr std::array kRound = {20, 25, 30, 50, 100, 200};
  return number >= 12 && !std::has_single_bit(static_cast<unsigned>(number)) && !absl::c_linear_search(kRound, number);
}

bool WasTold(const Pool& pool, const RuntimeKind* kind) {
  const int others = pool.unnamed ? std::max(1, kind != nullptr ? kind->processes.idle_threads : 1) : 0;
  return pool.stated > 0 && pool.size - pool.stated <= others;
}

// A script can have worked out a number that the pool was told, so an unusual one counts all the same.
bool HasTellingSize(const Pool& pool, const ReferenceCount& reference, const RuntimeKind* kind, Match match) {
  constexpr int kLargeNode = 18;
  if (WasTold(pool, kind)) {
    const bool formula = pool.kind == Pool::Kind::kProcesses && match == Match::kUsual && pool.size % 2 == 1;
    return IsUnusual(pool.stated) && (pool.stated == reference.cpus || formula);
  }
  if (kind == nullptr && pool.piecemeal) return false;
  const bool close = match >= Match::kExact && reference.source != Source::kCores;
  return IsUnusual(reference.cpus) && (close || reference.cpus >= kLargeNode);
}

}  // namespace

std::optional<PoolFit> FitPool(const Pool& pool, const ReferenceCount& reference, const RuntimeKind* kind,
                               bool throttled) {
  const Match match = (pool.kind == Pool::Kind::kThreads ? MatchThreads : MatchWorkers)(pool, reference, kind);
  // A single child is as likely to be a launcher's.
  if (match == Match::kNone || reference.cpus < 2) return std::nullopt;
  const auto convincing = [&](std::string because) { return PoolFit{&pool, reference, true, std::move(because)}; };
  const bool told = WasTold(pool, kind);
  const PoolMaker* maker = MakerOf(pool);
  if (maker != nullptr && maker->follows_cpus && !told) {
    return convincing(absl::StrCat(maker->title, " sizes it by a count of CPUs."));
  }
  // A library's variable is its override, which the reference count already has.
  const bool told_the_count = kind != nullptr && kind->sizing == Sizing::kLibrary && pool.stated == reference.cpus &&
                              pool.size == reference.cpus;
  if (match == Match::kUsual && (!told || told_the_count)) return convincing("");
  if (HasTellingSize(pool, reference, kind, match)) return convincing("That size is too unusual for chance.");
  if (throttled && pool.busy) return convincing("Most of it runs, and the container is throttled.");
  return PoolFit{&pool, reference, false,
                 told ? "Its options or variables state that size, so this may be chance." : "That may be chance."};
}

std::string Describe(const PoolFit& fit) {
  return absl::StrCat("It runs a pool (", Describe(*fit.pool), ") that fits ", fit.reference.words, ".",
                      fit.because.empty() ? "" : " ", fit.because);
}

std::string Describe(const std::vector<PoolFit>& fits) {
  std::string text = Describe(fits.front());
  for (size_t i = 1; i < fits.size() && fits[i].convincing; ++i) {
    absl::StrAppend(&text, " Another (", Describe(*fits[i].pool), ") fits ", fits[i].reference.words, ".");
  }
  return text;
}

}  // namespace cpulens
