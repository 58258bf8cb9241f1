// The steps and phrases that the rules share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtimes/runtime.h"
#include "runtimes/traits.h"

namespace cpulens {

// A number, what decided it, and the reason in words.
struct Answer {
  std::optional<int> cpus;
  Basis basis = Basis::kUnknown;
  std::string reason;
};

enum class Timing { kEveryCall, kAtStart };

// A prediction whose one call gives `answer`.
Prediction Conclude(const char* rule, const char* call, Timing timing, Answer answer);

// `cause` is a sentence without its full stop, or empty: "This version does not read cgroups".
Answer CountAffinity(const Settings& settings, string_view cause);
Answer CountNode(const Settings& settings, string_view cause);

// sysconf(_SC_NPROCESSORS_ONLN): the node's CPUs under glibc, the affinity mask under musl.
Answer CountLikeLibc(const Runtime& runtime, const Settings& settings, string_view cause);

// `cpus` came from `quota` by `rounding` ("up", "down"); the affinity mask caps it.
Answer CountQuota(const Settings& settings, const Quota& quota, int cpus, string_view rounding);

// For a runtime that looks for a quota and finds none; the reason says if there is one that it cannot see.
Answer CountWithoutQuota(const Settings& settings);

// The answer if an override is set or cannot be ruled out.
std::optional<Answer> CountOverride(const Runtime& runtime);

// Keeps what all `answers` agree on. `doubt` completes "It is not known ...". REQUIRES: at least one answer.
Prediction Consensus(const std::vector<Prediction>& answers, string_view doubt);

// A positive decimal number and nothing else.
std::optional<int> ParseCount(std::optional<string_view> text);

// The number that `text` starts with, as atoi reads it: "500m" is 500.
std::optional<int> ParseLeadingCount(std::optional<string_view> text);

// Sets the override from a variable if it holds a count, and says whether it did.
bool OverrideFromEnv(const Launch& launch, const char* variable, Runtime& runtime);

std::string Counted(double number, string_view noun);  // "1 CPU", "2.5 CPUs".
inline std::string Cpus(double cpus) { return Counted(cpus, "CPU"); }
std::string DescribeShare(const Limits& limits);  // "cpu.shares 1024".

// A fix that sets a variable in the container's spec.
std::string SetEnvFix(string_view name, string_view value);

}  // namespace cpulens
