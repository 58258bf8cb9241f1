#include "live/fixture.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include <filesystem>

namespace cpulens::test {
namespace {

std::string ProgramSource(const std::string& name) { return DataPath("../live/programs/" + name); }

}  // namespace

bool Exists(const std::string& path) { return std::filesystem::exists(path); }

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void LiveTest::SetUp() {
  if (const std::string why = WhyNoCgroups(); !why.empty()) GTEST_SKIP() << why;
  node_ = std::make_unique<LiveNode>();
}

std::string LiveTest::Script(const std::string& source) {
  std::string path = node().work() + "/" + source;
  WriteFile(path, ReadFile(ProgramSource(source)));
  return path;
}

std::string LiveTest::Build(const std::string& source, Command compiler, const std::string& output) {
  namespace fs = std::filesystem;
  const std::string text = ReadFile(ProgramSource(source));
  const size_t key = std::hash<std::string>()(
      absl::StrCat(text, absl::StrJoin(compiler, " "), fs::last_write_time(compiler[0]).time_since_epoch().count()));
  const fs::path kept = fs::read_symlink("/proc/self/exe").parent_path() / "live-programs" / absl::StrCat(key);
  if (!fs::exists(kept)) {
    const TempDir scratch;
    WriteFile(scratch / source, text);
    compiler.push_back(source);
    const Launching how{{"HOME=" + scratch.path(), "GOCACHE=" CPULENS_TEST_CACHE},
                        [&] { fs::current_path(scratch.path()); }};
    // With an empty cache, Go compiles its standard library too, which takes minutes in an emulated guest.
    const Finished built = test::Run(compiler, how, 4 * kTimeout);
    if (built.status != 0) {
      throw std::runtime_error(
          absl::StrCat("cannot build ", source, ", status ", built.status, ":\n", built.out, built.err));
    }
    const std::string draft = absl::StrCat(kept.string(), ".", ::getpid());
    fs::create_directories(kept.parent_path());
    fs::copy_file(scratch / output, draft, fs::copy_options::overwrite_existing);
    fs::rename(draft, kept);
  }
  std::string path = node().work() + "/" + output;
  fs::copy_file(kept, path, fs::copy_options::skip_existing);
  return path;
}

std::string LiveTest::BuildC(const std::string& source, const Command& options) {
  const std::string output = source.substr(0, source.find('.'));
  Command compiler = {"/usr/bin/gcc", "-Wall", "-Wextra", "-Werror", "-o", output};
  compiler.insert(compiler.end(), options.begin(), options.end());
  return Build(source, compiler, output);
}

std::string LiveTest::BuildGo(const std::string& output, const std::string& option) {
  return Build("count.go", {"/usr/bin/go", "build", "-o", output, option}, output);
}

json LiveTest::Inspect(const LiveContainer& container, Flags flags) {
  flags.insert({{"--inspect", "shop/" + container.pod()}, {"--output", "json"}});
  const Finished call = Call(flags);
  if (call.status != 0 && call.status != 1)
    throw std::runtime_error(absl::StrCat("--inspect gave ", call.status, ": ", call.err));
  const json containers = json::parse(call.out).at("containers");
  EXPECT_EQ(containers.size(), 1) << call.out;
  return containers.at(0);
}

testing::AssertionResult LiveTest::InspectUntil(const LiveContainer& container,
                                                const std::function<bool(json&)>& holds) {
  json last;
  if (Eventually([&] { return holds(last = Inspect(container)); })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << last.dump(1);
}

void LiveJvmTest::SetUp() {
  NEEDS("/usr/bin/javac", "default-jdk-headless");
  LiveTest::SetUp();
  if (!IsSkipped()) class_file_ = Build("Count.java", {"/usr/bin/javac", "-J-XX:TieredStopAtLevel=1"}, "Count.class");
}

void WatchedJvmTest::SetUp() {
  LiveJvmTest::SetUp();
  if (!IsSkipped()) node().AddFlags({{"--no-read-memory", ""}});
}

Command LiveJvmTest::Java(const Command& options) {
  Command command = {"/usr/bin/java", "-cp", std::filesystem::path(class_file_).parent_path()};
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("Count");
  return command;
}

Belief LiveJvmTest::StartJvm(LiveContainer& container, const Command& options, const std::vector<std::string>& env) {
  container.Start(Java(options), env);
  return container.Says("jvm");
}

Labels RuntimeIn(const LiveContainer& container, const std::string& runtime, const Labels& more) {
  Labels labels = more;
  labels.insert({{"namespace", "shop"}, {"pod", container.pod()}, {"container", "app"}, {"runtime", runtime}});
  return labels;
}

}  // namespace cpulens::test
