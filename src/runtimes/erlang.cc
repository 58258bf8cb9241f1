// Erlang/OTP: erts/emulator/beam/erl_init.c and erts/lib_src/common/erl_misc_utils.c. Versions are OTP's.
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

constexpr int kMostSchedulers = 1024;
constexpr Version kSmallQuotaFixed{23, 1};
constexpr Version kErlangWithV2{23, 3};
constexpr Version kMountinfoFixed{26, 1};
// These two releases began to look for their own cgroup on v2, and swapped quota and period.
constexpr Version kSwapped25{25, 3, 2, 11};
constexpr Version kSwapped26{26, 2, 4};

void SetSchedulerPair(string_view value, const char* total, const char* online, Runtime& runtime) {
  const std::pair<string_view, string_view> parts = absl::StrSplit(value, absl::MaxSplits(':', 1));
  for (const auto& [text, key] : {std::pair{parts.first, total}, std::pair{parts.second, online}}) {
    int number = 0;
    if (absl::SimpleAtoi(text, &number)) runtime.traits[key] = std::clamp(number, -kMostSchedulers, kMostSchedulers);
  }
}

// erl takes "+S 3:3" and hands it to beam as "-S 3:3", ahead of "--".
void ConfigureErlang(const Launch& launch, Runtime& runtime) {
  std::vector<std::string> words;
  const auto add_variable = [&](const char* name) {
    for (const auto word : absl::StrSplit(launch.Env(name).value_or(""), ' ', absl::SkipEmpty()))
      words.emplace_back(word);
  };
  add_variable("ERL_AFLAGS");
  words.insert(words.end(), launch.args.begin(), std::find(launch.args.begin(), launch.args.end(), "--"));
  add_variable("ERL_FLAGS");
  add_variable("ERL_ZFLAGS");
  for (size_t i = 0; i < words.size(); ++i) {
    string_view value = words[i];
    if (!absl::ConsumePrefix(&value, "+S") && !absl::ConsumePrefix(&value, "-S")) continue;
    const bool percent = absl::ConsumePrefix(&value, "P");
    if (absl::StartsWith(value, "D")) continue;  // Dirty schedulers.
    if (value.empty() && i + 1 < words.size()) value = words[++i];
    if (percent) {
      SetSchedulerPair(value, trait::kSchedulersPercent, trait::kOnlinePercent, runtime);
    } else {
      SetSchedulerPair(value, trait::kSchedulers, trait::kSchedulersOnline, runtime);
    }
  }
}

Answer CountErlangDefault(const Runtime& runtime, const Version& version, const Settings& settings) {
  if (version < Version(23)) return CountAffinity(settings, "Erlang/OTP before 23 does not read cgroups");
  if (!settings.OwnQuota()) return CountWithoutQuota(settings);
  const bool v2 = settings.limits.cgroup == CgroupVersion::kV2;
  if (v2 && version < kErlangWithV2) return CountAffinity(settings, "This version does not know cgroup v2");
  const auto has = [&](const char* mark, const Version& since) {
    return runtime.Trait(mark) ? runtime.Has(mark)
                               : version >= since || (version.line() == 25 && version >= kSwapped25);
  };
  const auto quota =
      settings.limits.QuotaAt(v2 && !has(trait::kMarkOwnV2Path, kSwapped26) ? settings.view.visible_ancestors : 0);
  if (!quota) return CountAffinity(settings, "This version looks for its quota only at the root of the cgroup mount");
  if (!has(trait::kMarkPlainMountinfo, kMountinfoFixed) && !settings.view.has_optional_field) {
    if (!runtime.Trait(trait::kMarkPlainMountinfo) && version.line() == 25 && version > Version(25, 3, 2)) {
      return {std::nullopt, Basis::kUnknown, "It is not known whether this patch release finds its quota."};
    }
    return CountAffinity(settings,
                         "This version misses its quota when the cgroup's mountinfo line has no optional "
                         "field, as is usual on cgroup v2");
  }
  if (runtime.Trait(trait::kSwapsQuota).value_or(version == kSwapped25 || version == kSwapped26 ? 1 : 0) != 0) {
    if (quota->RoundedDown() == 0) return {std::nullopt, Basis::kUnknown, "This release misreads a quota below 1 CPU."};
    return {1, Basis::kQuota, "This release swaps quota and period, so any quota gives it 1 scheduler."};
  }
  if (quota->RoundedDown() == 0 && version < kSmallQuotaFixed) {
    return CountAffinity(settings, "This version ignores a quota below 1 CPU");
  }
  return CountQuota(settings, *quota, std::max(1, quota->RoundedDown()), quota->RoundedDown() == 0 ? "up" : "down");
}

Prediction PredictErlang(const Runtime& runtime, const Version& version, const Settings& settings) {
  Answer answer = CountErlangDefault(runtime, version, settings);
  const int usual = answer.cpus.value_or(1);
  // Zero and negative numbers are relative to the default.
  const auto relative = [](int given, int base) { return given > 0 ? given : base + given; };
  int total = relative(runtime.Trait(trait::kSchedulers).value_or(0), settings.limits.online_cpus);
  int online = relative(runtime.Trait(trait::kSchedulersOnline).value_or(0), usual);
  const int total_percent = runtime.Trait(trait::kSchedulersPercent).value_or(100);
  total = std::clamp(total * total_percent / 100, 1, kMostSchedulers);
  online =
      std::clamp(online * runtime.Trait(trait::kOnlinePercent).value_or(std::min(total_percent, 100)) / 100, 1, total);

  if ((answer.cpus && online != usual) || runtime.Trait(trait::kSchedulersOnline) > 0) {
    answer = {online, Basis::kOverride,
              absl::StrCat("+S or +SP in the emulator's flags puts ", Counted(online, "scheduler"), " online.")};
  }
  Prediction prediction = Conclude(version < Version(23) ? "erlang-affinity" : "erlang-quota", "schedulers_online",
                                   Timing::kAtStart, answer);
  prediction.counts.push_back({"schedulers", total, true});
  return prediction;
}

}  // namespace

Rule ErlangRule() {
  return {
      .name = "erlang",
      .title = "Erlang/OTP",
      .example_version = "27.3.4",
      .pools = Pools::kAlways,
      .idle_threads = 0,
      .newest_tested = 29,
      .stretches = {22,
                    23,
                    kSmallQuotaFixed,
                    kErlangWithV2,
                    kSwapped25,
                    {25, 3, 2, 12},
                    26,
                    kMountinfoFixed,
                    kSwapped26,
                    {26, 2, 5}},
      .configure = ConfigureErlang,
      .predict = PredictErlang,
      .advise =
          [](const Runtime&, int cpus) {
            return Advice{SetEnvFix("ERL_ZFLAGS", absl::StrCat("+S ", cpus, ":", cpus)),
                          "erl -noshell -eval 'erlang:display(erlang:system_info(schedulers_online)), halt().'"};
          },
      .sized = [](const Runtime&,
                  int cpus) { return std::vector<std::string>{absl::StrCat(Counted(cpus, "scheduler"), " online")}; }};
}

}  // namespace cpulens
