#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <random>

#include "formats/fix_text.h"
#include "runtimes/inputs.h"
#include "runtimes/java/hotspot.h"
#include "runtimes/kinds.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

using Words = std::vector<std::string>;

// A ~ stands for a blank inside a word.
Words WordsOf(const std::string& text) {
  Words words = absl::StrSplit(text, ' ');
  for (std::string& word : words) word = absl::StrReplaceAll(word, {{"~", " "}});
  return words;
}

std::string FirstFix(const ContainerReport& report) { return FixText(report.findings.at(0).fix); }

// What is expected in the fix, and with a ! what is not.
void ExpectFixes(const std::vector<std::pair<std::string, Words>>& rows) {
  for (const auto& [words, parts] : rows) {
    const std::string fix = FirstFix(Foretell(WordsOf(words)));
    for (const std::string& part : parts) {
      const bool wanted = part[0] != '!';
      EXPECT_EQ(fix.find(part.substr(wanted ? 0 : 1)) != std::string::npos, wanted) << words << ": " << part << "\n"
                                                                                    << fix;
    }
  }
}

TEST(Fixes, LoseNothingAndReachTheProcess) {
  ExpectFixes(
      {{"jvm@11.0.15 limit=2 env=JAVA_TOOL_OPTIONS=-Xmx1g", {"name: JDK_JAVA_OPTIONS", "!Xmx"}},
       {"jvm@11.0.15 limit=2 env=JDK_JAVA_OPTIONS=-Xmx1g", {"name: JAVA_TOOL_OPTIONS"}},
       {"jvm@8u144 limit=1", {"-XX:ParallelGCThreads=1"}},
       {"jvm@8u212 limit=2", {"name: JAVA_TOOL_OPTIONS"}},
       {"jvm@8u212 limit=2 env=JAVA_TOOL_OPTIONS=-Xmx1g", {"name: _JAVA_OPTIONS"}},
       {"jvm@21.0.2 limit=2 arg=-XX:ActiveProcessorCount=8", {"name: _JAVA_OPTIONS", "Or replace"}},
       {"jvm@21.0.2 limit=2 env=_JAVA_OPTIONS=-XX:ActiveProcessorCount=8",
        {"Append to the container's _JAVA_OPTIONS", "!name:"}},
       {"jvm@11.0.15 limit=2 arg=org.elasticsearch.bootstrap.Elasticsearch", {"name: ES_JAVA_OPTS", "node.processors"}},
       {"jvm@11.0.15 limit=2 env=ES_JAVA_OPTS=-Xmx1g", {"Append to the container's ES_JAVA_OPTS", "!_OPTIONS"}},
       {"jvm@11.0.15 limit=2 env=LS_JAVA_OPTS=-Xmx1g env=JDK_JAVA_OPTIONS=-Xint",
        {"name: _JAVA_OPTIONS", "LS_JAVA_OPTS"}},
       {"openj9@0.30.0 limit=2", {"name: OPENJ9_JAVA_OPTIONS"}},
       {"erlang@22.3.4 limit=2", {"name: ERL_ZFLAGS", "+S 2:2.", "!+SP"}},
       {"erlang@22.3.4 limit=2 env=ERL_ZFLAGS=-setcookie~a", {"name: ERL_FLAGS", "!ZFLAGS"}},
       {"erlang@22.3.4 limit=2 arg=+SP~50:50", {"+S 2:2 +SP 100:100"}},
       {"erlang@27.3.4 limit=2 env=ERL_ZFLAGS=+S~8:8", {"Append to the container's ERL_ZFLAGS"}},
       {"erlang@27.3.4 limit=2 arg=+stbt~db", {"+stbt u"}},
       {"python@3.13.1 limit=2 arg=-E", {"-X cpu_count=2", "!PYTHON_CPU_COUNT"}},
       {"ray@2.54.0 limit=2 env=RAY_OVERRIDE_RESOURCES={\"CPU\":8}", {"In RAY_OVERRIDE_RESOURCES"}},
       {"nginx@1.27.3 limit=2", {"worker_processes 2;", "controller"}}});
}

TEST(Fixes, StayRightAndAimAtWhatIsWanted) {
  ExpectFixes({{"go@1.24.1 limit=2", {"Upgrade to Go 1.25.0", "limits.cpu", "GOMAXPROCS=2"}},
               {"go@1.24.1 limit=2 cgroup=v1", {"Upgrade to Go 1.26.0"}},
               {"go@1.25.3 limit=2 build=go.mod=1.24", {"Rebuild it with go 1.25 or later in go.mod", "!Upgrade"}},
               {"go@1.26.1 limit=2 build=go.mod=1.24", {"Rebuild it with go 1.25 or later in go.mod", "!Upgrade"}},
               {"go@1.25.3 limit=2 build=go.mod=1.24 cgroup=v1", {"Go 1.26.0 or later, with that version in go.mod"}},
               {"go@1.24.1 request=1 parent_quota_us=200000", {"value: \"2\"", "!limits.cpu", "!Upgrade"}},
               {"go@1.24.1 limit=2 env=GOMAXPROCS=8", {"!Upgrade"}},
               {"jvm@11.0.15 limit=2", {"Upgrade to JVM 11.0.16"}},
               {"jvm@8u121 limit=2", {"Upgrade to JVM 8u372", "!ActiveProcessorCount"}},
               {"jvm@8u121 limit=2 cgroup=v1", {"Upgrade to JVM 8u191"}},
               {"erlang@25.3.2 limit=2", {"Upgrade to Erlang/OTP 25.3.2.12"}},
               {"node@22.12.0 request=100m limit=4", {"Upgrade to Node 22.17.0"}},
               {"node@22.12.0 limit=2 cgroup=v1", {"!Upgrade"}},
               {"dotnet@3.1.32 limit=2", {"Upgrade to .NET 5.0.4", "!PROCESSOR_COUNT"}},
               {"dotnet@5.0.17 request=1 parent_quota_us=200000", {"Upgrade to .NET 6", "DOTNET_PROCESSOR_COUNT"}},
               {"jvm@13.0.1 cgroup=v1 node_cpus=12", {"ActiveProcessorCount=12", "!Count=1."}},
               {"jvm@11.0.15 cgroup=v1 request=2", {"requests.cpu", "ActiveProcessorCount=2", "!Upgrade"}},
               {"jvm@11.0.15 cgroup=v1 request=1", {"requests.cpu", "set a CPU limit"}},
               {"jvm@21.0.2", {"Give it a request", "!ActiveProcessorCount"}},
               {"jvm@21.0.2 limit=4 affinity=0", {"affinity mask", "!ActiveProcessorCount"}}});
}

TEST(Fixes, WarnOfSerialGcExactlyWhenTheyBringItOn) {
  ExpectFixes({{"jvm@11.0.15 limit=1", {"Serial GC; -XX:+UseG1GC"}},
               {"jvm@8u212 limit=1", {"Serial GC; -XX:+UseParallelGC"}},
               {"jvm@11.0.15 limit=2", {"!Serial"}},
               {"jvm@11.0.15 limit=1 arg=-XX:+UseG1GC", {"!Serial"}},
               {"jvm@11.0.15 limit=1 env=JAVA_TOOL_OPTIONS=-XX:+UseSerialGC", {"!Serial"}},
               {"jvm@11.0.15 limit=1 arg=-XX:+AlwaysActAsServerClassMachine", {"!Serial"}},
               {"jvm@27.0.1 limit=1 arg=-XX:ActiveProcessorCount=8", {"!Serial"}}});
  // Below 1792 MiB it has Serial GC already, if it sees that.
  ContainerFacts small = PodWith("jvm", "11.0.15", PodLimits(0, 1024, CgroupVersion::kV1));
  small.manifest.memory_limit_bytes = 1 << 30;
  EXPECT_THAT(FirstFix(WithFixes(small)), Not(HasSubstr("Serial")));
  ContainerFacts blind = PodWith("jvm", "11.0.15", PodLimits(2));
  blind.manifest.memory_limit_bytes = 1 << 30;
  EXPECT_THAT(FirstFix(WithFixes(blind)), HasSubstr("Once it sees its memory limit it changes to Serial GC"));
  ContainerFacts running = PodWith("jvm", "11.0.15", PodLimits(1));
  running.runtimes[0].detected.runtime.details = Details::Of(HotspotDetails{.collector = Collector::kSerial});
  EXPECT_THAT(FirstFix(WithFixes(running)), Not(HasSubstr("Serial")));
}

TEST(Fixes, AddNoOtherWarningAndNothingThatTheKernelCannotDo) {
  ContainerFacts ray = PodWith("ray", "2.54.0", PodLimits(0.5));
  ray.runtimes[0].detected.runtime.resources = {{"tpu", 1}};
  EXPECT_THAT(FirstFix(WithFixes(ray)), HasSubstr("num-cpus: \"2\"")) << "1 would bring ray_single_task";
  ContainerFacts jvm = PodWith("jvm", "11.0.15", PodLimits(0, 1024, CgroupVersion::kV1));
  jvm.can_have_quota = false;
  EXPECT_THAT(FirstFix(WithFixes(jvm)), Not(HasSubstr("set a CPU limit")));
}

TEST(Fixes, AvoidAVariableThatMayBeSetAndOneThatIsInjected) {
  ContainerFacts facts = PodWith("jvm", "11.0.15", PodLimits(2));
  Inputs& inputs = facts.runtimes[0].detected.runtime.inputs;
  facts.manifest.in_pod.env["JDK_JAVA_OPTIONS"] = EnvSource::kValue;
  facts.manifest.in_template.emplace();
  EXPECT_THAT(FirstFix(WithFixes(facts)), HasSubstr("name: JAVA_TOOL_OPTIONS"));
  inputs.unread = {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"};
  EXPECT_THAT(WithFixes(facts).findings.at(0).fix.Patchable(), IsEmpty());
  EXPECT_THAT(FirstFix(WithFixes(facts)), HasSubstr("A webhook injects"));
}

TEST(Fixes, OfAResizeAreWhatTheApiServerTakes) {
  const auto resized = [](double from, double to, const Manifest& manifest) {
    ContainerFacts facts = PodWith("jvm", "21.0.2", PodLimits(to));
    facts.manifest = manifest;
    facts.history.timeline = {{absl::UnixEpoch(), PodLimits(from), true},
                              {absl::FromUnixSeconds(9), PodLimits(to), true}};
    facts.history.starts = {{"jvm", facts.runtimes[0].detected.process, absl::UnixEpoch(), true, PodLimits(from)}};
    return WithFixes(facts).findings.at(0).fix;
  };
  EXPECT_THAT(resized(2, 4, {}).edits, ElementsAre(Edit(RestartOnResize())));
  EXPECT_THAT(resized(2, 4, {.in_pod = {.restarts_on_memory_resize = true}}).edits,
              ElementsAre(Edit(RestartOnResize{true})));
  EXPECT_EQ(FixText(resized(2, 4, {.never_restarts = true})), "Restart the pod.");
  EXPECT_EQ(FixText(resized(2, 4, {.kind = ContainerKind::kInit})), "Restart the pod.");
  // The downward API would give it the boosted limit again.
  const Fix down = resized(8, 2, {});
  EXPECT_THAT(down.edits, ::testing::Contains(Edit(SetEnv{"JDK_JAVA_OPTIONS", "-XX:ActiveProcessorCount=2"})));
  EXPECT_THAT(FixText(down), ::testing::StartsWith("Restart the pod. Only if it is given more CPUs at each start"));
  EXPECT_THAT(FixText(down), HasSubstr("RestartContainer"));
  EXPECT_THAT(FixText(resized(8, 2, {.never_restarts = true})), Not(HasSubstr("RestartContainer")));
}

// Seeded flags for --predict, with the settings that are in the way of a fix.
class Generator {
 public:
  Words Next() {
    const RuntimeKind& kind = Pick(AllKinds());
    const Version& release = Pick(kind.releases.range_starts);
    Words words = {absl::StrCat(kind.names.id, "@",
                                kind.releases.spell != nullptr ? kind.releases.spell(release) : release.ToString()),
                   Pick<std::string>({"cgroup=v1", "cgroup=v2"}), "node_cpus=" + Pick<std::string>({"4", "12", "64"}),
                   "formula=" + Pick<std::string>({"linear", "quadratic"})};
    for (std::string& word :
         WordsOf(Pick<std::string>({"request=100m", "request=1", "request=2", "limit=500m", "limit=1", "limit=2500m",
                                    "request=100m limit=4", "request=1 limit=8", "request=1 parent_quota_us=200000"})))
      words.push_back(std::move(word));
    const std::string id = kind.names.id;
    const Words values =
        id == "erlang" ? Words{"+S 8:8", "+SP 200:200", "+stbt db", "+S 1", "-kept"}
        : id == "jvm" || id == "openj9"
            ? Words{"-XX:ActiveProcessorCount=12", "-XX:ActiveProcessorCount=1", "-XX:-UseContainerSupport", "-kept"}
            : Words{"12", "1", "", "containermaxprocs=0"};
    for (const char* name : kind.reads.variables) {
      if (random_() % std::max<size_t>(3, kind.reads.variables.size()) == 0)
        words.push_back(absl::StrCat("env=", name, "=", Pick(values)));
    }
    if (kind.reads.option != nullptr && random_() % 3 == 0)
      words.push_back("arg=" + (values[0] == "12" ? absl::StrCat(id == "python" ? "-X" : "", kind.reads.option,
                                                                 id == "envoy" ? " " : "=", 12)
                                                  : Pick(values)));
    return words;
  }

 private:
  template <typename Item>
  const Item& Pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  std::mt19937 random_{13};
};

// Does to the flags what the kubelet would do with the fix. It shares no code with the what-if that proved it.
Words Applied(Words words, const Fix& fix, const ContainerReport& before) {
  const CpuResources spec = before.manifest.spec.value();
  std::map<std::string, std::string> references;
  for (const Edit& edit : fix.edits) {
    if (const auto* upgrade = std::get_if<Upgrade>(&edit); upgrade != nullptr && upgrade->needed)
      words[0] = absl::StrCat(upgrade->runtime, "@", upgrade->version);
    if (const auto* append = std::get_if<AppendToEnv>(&edit)) {
      for (std::string& word : words) word += word.starts_with("env=" + append->name + "=") ? " " + append->words : "";
    }
    if (const auto* argument = std::get_if<SetArgument>(&edit)) {
      std::erase_if(words, [](const std::string& word) { return word.starts_with("arg="); });
      words.push_back("arg=" + argument->argument);
    }
    const auto* set = std::get_if<SetEnv>(&edit);
    if (set == nullptr) continue;
    std::string value = absl::StrReplaceAll(set->value, references);
    if (set->from) {
      const bool limit = set->from->amount == FromResources::Amount::kLimit;
      value = absl::StrCat(WholeCpus(limit ? spec.limit.value_or(Millicpus{1000} * before.limits->online_cpus)
                                           : spec.request.value_or(0)));
    }
    references[absl::StrCat("$(", set->name, ")")] = value;
    words.push_back(absl::StrCat("env=", set->name, "=", value));
  }
  return words;
}

void ExpectCured(const Finding& finding, const ContainerReport& before, const Words& fixed) {
  const ContainerReport after = Foretell(fixed);
  const Words was = KindsOf(before.findings);
  EXPECT_TRUE(after.runtimes[0].cpus()) << absl::StrJoin(fixed, " ");
  for (const Finding& other : after.findings) {
    const bool new_warning =
        other.severity == Severity::kWarning && std::count(was.begin(), was.end(), other.name() + "!") == 0;
    EXPECT_FALSE(other.kind == finding.kind || new_warning)
        << finding.name() << " became " << other.name() << ": " << absl::StrJoin(fixed, " ");
  }
}

TEST(EveryFix, RemovesItsFindingAddsNoWarningAndLosesNothing) {
  Generator generator;
  int applied = 0;
  int upgrades = 0;
  for (int i = 0; i < 600; ++i) {
    const Words words = generator.Next();
    const ContainerReport before = Foretell(words);
    for (const Finding& finding : before.findings) {
      const Fix& fix = finding.fix;
      ASSERT_THAT(fix.edits, Not(IsEmpty())) << absl::StrJoin(words, " ");
      if (const auto* upgrade = std::get_if<Upgrade>(&fix.edits[0]); upgrade != nullptr && !upgrade->needed) {
        Words upgraded = words;
        upgraded[0] = absl::StrCat(upgrade->runtime, "@", upgrade->version);
        ExpectCured(finding, before, upgraded);
        ++upgrades;
      }
      const Words fixed = Applied(words, fix, before);
      if (fixed == words) continue;
      ExpectCured(finding, before, fixed);
      ++applied;
      for (const Edit& edit : fix.edits) {
        const auto* set = std::get_if<SetEnv>(&edit);
        const bool is_a_list = set != nullptr && set->value.find_first_of("-+") == 0;
        EXPECT_FALSE(is_a_list && before.runtimes[0].runtime.inputs.MayHave(set->name)) << absl::StrJoin(words, " ");
      }
    }
  }
  EXPECT_GT(applied, 150);
  EXPECT_GT(upgrades, 20);
}

TEST(EveryRuntime, CountsTheSameWhenStartedAgainFromWhatWasKept) {
  Generator generator;
  for (int i = 0; i < 300; ++i) {
    Words words = generator.Next();
    words.insert(words.end(), {"env=PASSWORD=hunter2", "arg=-Dpassword=hunter2"});
    const ContainerReport report = Foretell(words);
    const Runtime& runtime = report.runtimes[0].runtime;
    const Runtime again = Relaunched(runtime, runtime.inputs);
    EXPECT_TRUE(again == runtime) << absl::StrJoin(words, " ");
    std::string kept = absl::StrJoin(runtime.inputs.args, " ");
    for (const auto& [name, value] : runtime.inputs.variables) kept += absl::StrJoin(value, " ");
    EXPECT_THAT(kept, Not(::testing::AnyOf(HasSubstr("hunter2"), HasSubstr("kept"))));
  }
}

}  // namespace
}  // namespace cpulens::test
