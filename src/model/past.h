// What an agent remembers of the last day.
#pragma once

#include <optional>
#include <vector>

#include "model/load_history.h"

namespace cpulens {

inline constexpr size_t kEndedPerWorkload = 5;  // And container name.

// For so long after its end, a container still gets what the API tells of its pod and its owner.
inline constexpr absl::Duration kLateManifestWait = absl::Minutes(10);

// Of one container.
struct Past {
  std::optional<absl::Time> started;
  std::optional<absl::Time> ended;
  LoadHistory load_history;

  bool EndedBefore(absl::Time time) const { return ended && ended < time; }
};

// How much of a node's past is known.
struct Coverage {
  std::vector<Interval> watched;            // Oldest first.
  std::optional<absl::Time> dropped_until;  // The latest end of a container that had to make room for another.

  // A pause of up to one step is no gap, since the counters bridge it.
  void AddWatched(Interval interval);
  void DropBefore(absl::Time time);
  Coverage Shifted(absl::Duration by) const;

  bool BeginsBy(absl::Time time) const { return !watched.empty() && watched.front().from < time + absl::Seconds(1); }
  std::vector<Interval> GapsUntil(absl::Time time) const;  // After its beginning.
};

}  // namespace cpulens
