#include "runtimes/java_options.h"

#include "runtimes/rules.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

std::string Apc(int cpus) { return "-XX:ActiveProcessorCount=" + std::to_string(cpus); }

// 0 for no override, -1 for unknown.
int OverrideOf(Launch launch, const std::map<std::string, std::string>& files = {}, const char* version = "17.0.8") {
  launch.read_file = [&](string_view path) {
    const auto found = files.find(std::string(path));
    return found == files.end() ? std::nullopt : std::optional(found->second);
  };
  Runtime runtime{"jvm", version};
  Configure(launch, runtime);
  if (runtime.overrides_unknown) return -1;
  return runtime.override ? runtime.override->cpus : 0;
}

TEST(JavaOptions, EndAtTheMainClassJarOrModule) {
  EXPECT_EQ(OverrideOf({{"-jar", "app.jar", Apc(3)}}), 0);
  EXPECT_EQ(OverrideOf({{"-jar", Apc(3), "app.jar"}}), 3);
  EXPECT_EQ(OverrideOf({{"-cp", "lib", Apc(3), "Main", Apc(4)}}), 3);
  EXPECT_EQ(OverrideOf({{"--add-opens", "java.base/java.lang=ALL-UNNAMED", Apc(3), "-m", "app/Main", Apc(4)}}), 3);
}

TEST(JavaOptions, FilesExpandWhereTheyStand) {
  const std::map<std::string, std::string> files = {{"args", "# " + Apc(9) + "\n\"-Dx=a b\" " + Apc(3) + "\n"},
                                                    {"vm", Apc(4)},
                                                    {"flags", "ActiveProcessorCount=5\n"},
                                                    {"main", "Main"}};
  EXPECT_EQ(OverrideOf({{Apc(2), "@args"}}, files), 3);
  EXPECT_EQ(OverrideOf({{"@args", Apc(2)}}, files), 2);
  EXPECT_EQ(OverrideOf({{"@main", Apc(2)}}, files), 0);
  EXPECT_EQ(OverrideOf({{Apc(2), "-XX:VMOptionsFile=vm"}}, files), 4);
  EXPECT_EQ(OverrideOf({{"-XX:Flags=flags"}}, files), 5);
  EXPECT_EQ(OverrideOf({{"-XX:Flags=flags"}, {"JAVA_TOOL_OPTIONS=" + Apc(6)}}, files), 6);
  EXPECT_EQ(OverrideOf({{"Main", "@missing"}}), 0);
  EXPECT_EQ(OverrideOf({{"@missing"}}), -1);
}

TEST(JavaOptions, QuotesGroupAndZeroIsAutomatic) {
  EXPECT_EQ(OverrideOf({{}, {"JAVA_TOOL_OPTIONS=-Dchild='-Xmx1g " + Apc(3) + "'"}}), 0);
  EXPECT_EQ(OverrideOf({{Apc(3), Apc(-1)}}), 0);
  EXPECT_EQ(OverrideOf({{"-XX:ActiveProcessorCount=0x10"}}), 16);
}

TEST(JavaOptions, TheJvmsOwnRecordFillsInWhatCannotBeRead) {
  Launch launch{{"-Dchild=a " + Apc(3)}, {"A=b"}, true, {{kRecordedOptions, "-Dchild=a " + Apc(3)}}};
  EXPECT_EQ(OverrideOf(launch), 0);
  launch = {{}, {}, false, {{kRecordedOptions, Apc(4)}}};
  EXPECT_EQ(OverrideOf(launch), 4);
  launch.build.clear();
  EXPECT_EQ(OverrideOf(launch), -1);
}

TEST(JavaOptions, AnEmbeddedJvmHasNoLauncher) {
  EXPECT_EQ(OverrideOf({{Apc(3)}, {"JDK_JAVA_OPTIONS=" + Apc(4)}, true, {{kJavaLauncher, "none"}}}), 0);
  EXPECT_EQ(OverrideOf({{}, {"JAVA_TOOL_OPTIONS=" + Apc(4)}, true, {{kJavaLauncher, "none"}}}), 4);
}

TEST(JavaOptions, TheFixGoesWhereItWins) {
  EXPECT_THAT(Foretell("jvm@17.0.8 limit=1 env=_JAVA_OPTIONS=" + Apc(8)).findings.at(0).fix,
              HasSubstr("In _JAVA_OPTIONS, replace"));
  EXPECT_THAT(Foretell("jvm@11.0.15 limit=1 env=JAVA_TOOL_OPTIONS=-Xmx1g").findings.at(0).fix, HasSubstr("Append to"));
  EXPECT_THAT(Foretell("jvm@8u144 limit=1").findings.at(0).fix, HasSubstr("-XX:ParallelGCThreads=1"));
}

}  // namespace
}  // namespace cpulens::test
