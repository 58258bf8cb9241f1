// The detectors, on processes that a test describes and on recorded binaries.
#include <filesystem>
#include <set>

#include "fuzz/made_up_process.h"
#include "host/dir.h"
#include "process/binary_cache.h"
#include "runtimes/go/build_info.h"
#include "runtimes/kinds.h"
#include "support/files.h"
#include "support/process.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

MadeUpProcess Running(const std::string& executable, const std::vector<std::string>& libraries = {}) {
  MadeUpProcess process;
  process.executable = {executable};
  for (const std::string& library : libraries) process.mappings.push_back({library});
  return process;
}

std::vector<std::string> Detected(MadeUpProcess process) {
  std::vector<std::string> titles;
  for (const Detections::Found& found : Detect(process).found) titles.push_back(Describe(found.runtime));
  return titles;
}

File OpenBinary(const std::string& path) { return *Dir::Open("/")->OpenUntrusted(path); }

TEST(Kinds, EachHasWhatIsRequiredAndNamesOfItsOwn) {
  std::set<std::string> names;
  for (const RuntimeKind& kind : AllKinds()) {
    SCOPED_TRACE(kind.names.id);
    EXPECT_TRUE(kind.detect != nullptr && kind.predict != nullptr && kind.advise != nullptr);
    EXPECT_TRUE(names.insert(kind.names.id).second);
    for (const char* alias : kind.names.aliases) EXPECT_TRUE(names.insert(alias).second) << alias;
    ASSERT_THAT(kind.releases.stretches, Not(IsEmpty()));
    EXPECT_TRUE(std::is_sorted(kind.releases.stretches.begin(), kind.releases.stretches.end()));
    ASSERT_THAT(kind.releases.examples, Not(IsEmpty()));
    for (const std::string example : kind.releases.examples)
      EXPECT_TRUE(ParseRuntime(kind.names.id + ("@" + example)).ok());
    for (const BuildKey& key : kind.build_keys) EXPECT_TRUE(key.accepts(key.example)) << key.name;
  }
}

TEST(Kinds, EachIsInTheHelpAndInTheDocs) {
  const std::string help = RunCpulens({"--help"}).out;
  const std::string page = ReadFile(DataPath("../../docs/runtimes.md"));
  for (const RuntimeKind& kind : AllKinds()) {
    EXPECT_THAT(help, ::testing::ContainsRegex(std::string(" ") + kind.names.id + "[,\n]"));
    EXPECT_THAT(page, HasSubstr(std::string("| [`") + kind.names.id + "`]"));
  }
}

TEST(Kinds, ReplicasAreComparedForThoseThatSizeTheirOwnPools) {
  const std::string rules = ReadFile(DataPath("../../deploy/helm/cpulens/files/alerts.yaml"));
  const std::string marker = "runtime=~\"";
  const size_t begin = rules.find(marker, rules.find("record: cpulens:replica:cpus")) + marker.size();
  const std::set<std::string> compared = absl::StrSplit(rules.substr(begin, rules.find('"', begin) - begin), '|');
  for (const RuntimeKind& kind : AllKinds()) {
    EXPECT_EQ(compared.contains(kind.names.id), kind.sizing == Sizing::kOwnPools && !kind.processes.run_others)
        << kind.names.id;
  }
}

TEST(Detectors, GoByLibrariesAndTheirPaths) {
  EXPECT_THAT(Detected(Running("/bin/dotnet", {"/shared/Microsoft.NETCore.App/8.0.15/libcoreclr.so"})),
              ElementsAre(".NET 8.0.15"));
  EXPECT_THAT(
      Detected(Running("/bin/uwsgi", {"/lib/libopenblasp-r0.3.21.so", "/lib/libgomp.so.1", "/lib/libpython3.11.so"})),
      ElementsAre("Python 3.11", "OpenMP", "OpenBLAS 0.3.21"));
  EXPECT_THAT(Detected(Running("/bin/sleep", {"/lib/libc.so.6"})), IsEmpty());
}

TEST(Detectors, OpenJ9IsNoHotspotAlthoughItHasALibjvm) {
  MadeUpProcess process = Running("/jdk/bin/java", {"/jdk/lib/j9vm/libjvm.so", "/jdk/lib/default/libj9vm29.so"});
  process.files["/jdk/release"] = "JAVA_VERSION=\"17.0.10\"\nJVM_VERSION=\"openj9-0.43.0\"\n";
  EXPECT_THAT(Detected(process), ElementsAre("OpenJ9 0.43.0"));
}

TEST(Detectors, InAnOwnedExecutableOnlyThoseThatSearchEverywhereLook) {
  MadeUpProcess process = Running("/sbin/nginx", {"/lib/libpython3.11.so", "/lib/libgomp.so.1"});
  process.title = "nginx: worker process";
  EXPECT_THAT(Detected(process), ElementsAre("OpenMP"));
  process.title = "nginx: master process nginx";
  EXPECT_THAT(Detected(process), ElementsAre("nginx", "OpenMP"));
  process.title = "nginx";
  EXPECT_TRUE(Detect(process).still_starting);
}

TEST(Observers, CountNginxsWorkersAndARayletsCpus) {
  MadeUpProcess process;
  EXPECT_EQ(KindOf("nginx").observe(process), std::nullopt);
  EXPECT_EQ(KindOf("ray").observe(process), std::nullopt);
  process.child_titles = {"nginx: worker process", "nginx: worker process is shutting down",
                          "nginx: cache manager process", "nginx: worker process"};
  EXPECT_EQ(KindOf("nginx").observe(process), 2);
  process.launch.args = {"--static_resource_list=memory,1000,CPU,3"};
  EXPECT_EQ(KindOf("ray").observe(process), 3);
  process.launch.args = {"--static_resource_list=memory,1000"};
  EXPECT_EQ(KindOf("ray").observe(process), 0);
}

TEST(Binaries, AStrippedGoProgramIsReadOnceAndAgainWhenItChanges) {
  const TempDir node;
  UnpackNode("node-a", node.path());
  const std::string path = node / "root/proc/1965/root/app/bin/server";
  BinaryCache cache([] {});
  const auto examine = [&] {
    Binary binary(OpenBinary(path));
    return cache.Examine(binary, Examination::Of(ReadGoBuildInfo));
  };
  const auto build_info = [&] { return std::any_cast<std::optional<GoBuildInfo>>(examine().value()).value(); };
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(build_info().version, "1.25.10");
    EXPECT_THAT(build_info().default_godebug, HasSubstr("containermaxprocs=0"));
  }
  EXPECT_EQ(cache.files_read(), 1U);

  // Without section headers, as sstrip leaves it.
  WriteFile(path, ReadFile(path).replace(40, 8, 8, '\0') + " ");
  EXPECT_EQ(build_info().version, "1.25.10");
  std::filesystem::resize_file(path, 100000);
  EXPECT_TRUE(absl::IsDataLoss(examine().status()));
}

TEST(Binaries, AGoProgramCalledNodeIsGo) {
  const TempDir node;
  UnpackNode("node-a", node.path());
  const File file = OpenBinary(node / "root/proc/1965/root/app/bin/server");
  MadeUpProcess process = Running("/bin/node");
  process.binary = &file;
  EXPECT_THAT(Detected(process), ElementsAre("Go 1.25.10"));
}

TEST(Binaries, CpulensItselfIsNoRuntimeAlthoughItHoldsTheirMarkers) {
  const File file = OpenBinary(CpulensPath());
  MadeUpProcess process = Running("/bin/cpulens");
  process.binary = &file;
  EXPECT_THAT(Detected(process), IsEmpty());
}

}  // namespace
}  // namespace cpulens::test
