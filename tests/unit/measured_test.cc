// The rules against what real runtimes reported.
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "diagnosis/diagnose.h"
#include "support/files.h"
#include "support/table.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

void AddWords(const std::string& text, std::vector<std::string>& words) {
  for (const absl::string_view word : absl::StrSplit(text == "-" ? "" : text, ' ', absl::SkipEmpty())) {
    const bool build =
        absl::StrContains("go.mod= uv= automaxprocs= libc= max_threads=", word.substr(0, word.find('=') + 1)) &&
        absl::StrContains(word, '=');
    words.push_back((build ? "build=" : "arg=") + std::string(word));
  }
}

std::vector<std::string> WordsOf(const Row& row) {
  std::vector<std::string> words = {row.at("runtime") + "@" + row.at("version")};
  for (const char* name :
       {"cgroup", "node_cpus", "shares", "weight", "quota_us", "period_us", "parent_quota_us", "cpuset", "affinity"}) {
    if (row.at(name) != "-") words.push_back(name + ("=" + row.at(name)));
  }
  absl::string_view view = row.at("cgroupns");
  if (absl::ConsumeSuffix(&view, "+sys")) words.emplace_back("host_sys");
  if (view != "-") words.push_back("cgroupns=" + std::string(view));
  if (absl::string_view name = row.at("controllers"); absl::ConsumeSuffix(&name, "-on-v1")) {
    words.push_back("on_v1=" + std::string(name));
  }
  for (const absl::string_view pair : absl::StrSplit(row.at("env"), ';')) {
    if (pair != "-") words.push_back("env=" + std::string(pair));
  }
  AddWords(row.at("args"), words);
  return words;
}

std::optional<int> CountOf(const ContainerReport& report, const std::string& call) {
  for (const Count& count : report.runtimes.at(0).Counts()) {
    if (count.call == call) return count.cpus;
  }
  return std::nullopt;
}

int CheckTable(const std::string& name, const std::string& extra = "") {
  int checked = 0;
  for (const Row& row : ReadTable(DataPath("measured/" + name))) {
    if (row.at("runtime") == "nproc") continue;
    std::vector<std::string> words = WordsOf(row);
    if (!extra.empty()) words.push_back(extra);
    EXPECT_EQ(CountOf(Foretell(words), row.at("probe")), std::stoi(row.at("observed"))) << absl::StrJoin(words, " ");
    ++checked;
  }
  return checked;
}

TEST(Measured, EveryObservedRow) { EXPECT_EQ(CheckTable("observed.tsv"), 2255); }
TEST(Measured, EveryExtendedRow) { EXPECT_GE(CheckTable("extended.tsv"), 1400); }
TEST(Measured, KernelWithoutCpuset) { EXPECT_EQ(CheckTable("cpuset-disabled.tsv", "missing=cpuset"), 13); }

TEST(Measured, MuslsCountIsWhatPythonAndNginxGet) {
  const auto rows = ReadTable(DataPath("measured/musl-sysconf.tsv"));
  ASSERT_THAT(rows, Not(IsEmpty()));
  for (Row row : rows) {
    row["args"] = "libc=musl";
    for (const auto& [runtime, version] : {std::pair{"python", "3.12.1"}, std::pair{"nginx", "1.27.3"}}) {
      row["runtime"] = runtime;
      row["version"] = version;
      EXPECT_EQ(Foretell(WordsOf(row)).runtimes[0].cpus(), std::stoi(row.at("observed")));
    }
  }
}

TEST(Measured, RefusedFlagsArePointedOut) {
  for (const Row& row : ReadTable(DataPath("measured/refused-flags.tsv"))) {
    const std::string& flag = row.at("flag");
    const std::string option = flag == "ActiveProcessorCount" ? "-XX:" + flag + "=2" : "-XX:+" + flag;
    EXPECT_THAT(Foretell("jvm@" + row.at("jvm_version") + " arg=" + option).runtimes[0].by_rule.notes,
                ElementsAre(HasSubstr("no flag " + flag)))
        << row.at("jvm_version");
  }
}

// Each process started with a quota of 4 on 12 CPUs, and then saw five changes.
TEST(Measured, ValuesFollowChangesOrStayFixed) {
  const auto rows = ReadTable(DataPath("measured/over-time.tsv"));
  ASSERT_EQ(rows.size() % 5, 0U);
  RuntimeFacts facts;
  RuntimeStart start;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    Limits& limits = facts.settings.limits;
    if (i % 5 == 0) {
      std::vector<std::string> words = {row.at("runtime") + "@" + row.at("version"), "cgroup=" + row.at("cgroup"),
                                        "node_cpus=12", "limit=4"};
      for (const absl::string_view word : absl::StrSplit(row.at("setting"), ' ')) {
        if (word != "-") words.push_back((absl::StartsWith(word, "GO") ? "env=" : "build=") + std::string(word));
      }
      const ContainerReport first = Foretell(words);
      facts = {};
      facts.detected.runtime = first.runtimes[0].runtime;
      facts.settings.view.bind_mounted = row.at("cgroup") == "v1";
      limits = *first.limits;
      limits.share = row.at("cgroup") == "v1" ? kDefaultShares : kDefaultWeight;
      start.limits = limits;
    }
    EXPECT_EQ(EvaluateRuntime(facts, &start, {}).cpus(), std::stoi(row.at("before"))) << "line " << i + 2;
    const std::pair<std::string, std::string> change = absl::StrSplit(row.at("change"), ' ');
    if (change.first == "cpuset.cpus") {
      limits.cpuset_cpus = std::stoi(change.second.substr(2)) + 1;
    } else {
      const bool none = change.second == "max" || change.second == "-1";
      limits.quotas[0] = none ? std::nullopt : std::optional(Quota{std::stoi(change.second), 100000});
    }
    EXPECT_EQ(EvaluateRuntime(facts, &start, {}).cpus(), std::stoi(row.at("after"))) << "line " << i + 2;
  }
}

}  // namespace
}  // namespace cpulens::test
