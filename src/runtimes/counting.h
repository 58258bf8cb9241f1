// The steps that the rules share.
#pragma once

#include <optional>
#include <string>

#include "model/limits.h"
#include "model/phrases.h"
#include "model/runtime.h"

namespace cpulens {

// A number, what decided it, and the reason in words.
struct Answer {
  std::optional<int> cpus;
  Cause cause = Cause::kUnknown;
  std::string reason;
};

enum class Timing { kEveryCall, kAtStart };

// A prediction whose one call gives `answer`.
Prediction Conclude(const char* rule, const char* call, Timing timing, Answer answer);

// `cause` is a sentence without its full stop, or empty: "This version does not read cgroups".
Answer CountAffinity(const Settings& settings, string_view cause);

// The node's CPUs as the process finds them in the online list, and in /proc/stat.
Answer CountNode(const Settings& settings, string_view cause);
Answer CountProcStat(const Settings& settings, string_view cause);

// For a runtime that counts no more than the online list has, which only a mount can make fewer than the mask.
Answer CapByOnlineList(const Settings& settings, Answer answer);

// sysconf(_SC_NPROCESSORS_ONLN): the node's CPUs under glibc, the affinity mask under musl.
Answer CountLikeLibc(const Runtime& runtime, const Settings& settings, string_view cause);

// `cpus` came from `quota` by `rounding` ("up", "down"); the affinity mask caps it.
Answer CountQuota(const Settings& settings, const Quota& quota, int cpus, string_view rounding);

// For a runtime that looks for a quota and finds none; the reason says if there is one that it cannot see.
Answer CountWithoutQuota(const Settings& settings);

// For a runtime that takes the last mount of the hierarchy. Nothing if that leads to its own cgroup.
std::optional<Answer> CountByLastMount(const Settings& settings);

// The answer if an override is set or cannot be ruled out.
std::optional<Answer> CountOverride(const Runtime& runtime);

// A quota rounded down, but to no less than 1.
Answer CountQuotaDown(const Settings& settings, const Quota& quota);

}  // namespace cpulens
