
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <limits>

#include "model/facts_fields.h"
#include "reader/messages.h"
#include "runtimes/java/options.h"
#include "runtimes/kinds.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

ReadResult RayResult() {
  DetectedRuntime ray{
      Foretell("ray@2.52.1 arg=--head arg=--num-cpus=3").runtimes[0].runtime, {1, 2, 3}, 0, {}, 4, {4, 5}, 6, {9, 8}};
  ray.runtime.resources = {{"runtime", 0.5}};
  return {9,
          1,
          {.first_start_ticks = 10,
           .detected_runtimes = {ray},
           .pools = {{.name = "pub-#N", .size = 36, .owners = {{"ray", 1}}}},
           .problems = {{"io", "text"}}}};
}

TEST(Encoding, AResultSurvivesTheTripAndNoPartOfOneIsAccepted) {
  const std::string text = EncodeResult(RayResult());
  EXPECT_EQ(DecodeResult(text).value().process_facts, RayResult().process_facts);
  for (size_t size = 0; size < text.size(); ++size) EXPECT_FALSE(DecodeResult(text.substr(0, size)).ok());
}

TEST(Encoding, EveryRuntimesDetailsSurviveTheTrip) {
  for (const char* words :
       {"jvm@17.0.8 arg=-XX:+UseZGC arg=-XX:-UseContainerSupport arg=-Xint arg=-XX:ParallelGCThreads=3",
        "openj9@0.43.0 arg=-XX:+UseContainerSupport",
        "go@1.25.1 build=go.mod=1.24 build=automaxprocs=1.6.0 env=GOMAXPROCS=", "erlang@27.3.4 arg=+S4:-1 arg=+SP50",
        "openmp env=OMP_PLACES=cores", "openblas@0.3.28 build=max_threads=4"}) {
    const Runtime runtime = Foretell(words).runtimes[0].runtime;
    ASSERT_GT(runtime.details.CountKnown(), 1U) << words;
    const auto result = DecodeResult(EncodeResult({.process_facts = {.detected_runtimes = {{runtime}}}}));
    EXPECT_EQ(result.value().process_facts.detected_runtimes.at(0).runtime, runtime) << words;
  }
}

TEST(Encoding, AMissingKeyGivesTheDefaultAndAnUnknownOneIsSkipped) {
  const auto result =
      DecodeResult(R"({"later": 1, "process_facts": {"detected_runtimes": [{"runtime": {"name": "go"}}]}})");
  EXPECT_THAT(result.value().process_facts.detected_runtimes, ElementsAre(DetectedRuntime{{"go"}}));
}

TEST(Encoding, WhatAReaderCouldNotHaveFoundIsRefused) {
  const std::string text = EncodeResult(RayResult());
  const std::vector<std::pair<std::string, std::string>> forgeries = {
      {R"("name":"ray")", R"("name":"cobol")"},
      {R"("reason":"io")", R"("reason":"new")"},
      {R"("text":"text")", R"("text":"\u001b[2J")"},
      {R"("runtime":0.5)", R"("\u001b[2J":0.5)"},
      {R"("text":"text")", R"("text":")" + std::string(300, 'x') + "\""},
      {R"("cpus":3)", R"("cpus":2000000000)"},
      {R"("cpus":3)", R"("cpus":1e300)"},
      {R"("head":true)", R"("head":"yes")"},
      {R"("cpus":9)", R"("cpus":-1)"},
      {R"("size":36)", R"("size":2000000000)"},
      {R"("name":"pub-#N")", R"("name":"\u001b[2J")"},
      {R"("affinity_cpus":4)", R"("affinity_cpus":0)"},
      {R"("head":true)", R"("deep":)" + std::string(40000, '[') + std::string(40000, ']')}};
  for (const auto& [honest, forged] : forgeries) {
    ASSERT_THAT(text, HasSubstr(honest));
    EXPECT_FALSE(DecodeResult(absl::StrReplaceAll(text, {{honest, forged}})).ok()) << forged.substr(0, 40);
  }
}

TEST(Encoding, ARequestWithANumberThatDoesNotFitIsRefused) {
  EXPECT_TRUE(DecodeRequests(R"([{"key":1,"groups":[[7]]}])").ok());
  for (const char* member :
       {R"("key":1e80)", R"("key":-1)", R"("groups":[[1e80]])", R"("groups":[[7.5]])", R"("groups":[[4294967303]])"})
    EXPECT_FALSE(DecodeRequests(absl::StrCat("[{", member, "}]")).ok()) << member;
}

TEST(Encoding, ARequestWhosePidsAreNotInArraysIsRefused) {
  for (const char* groups : {"null", "7", "[7]", "[null]", R"({"a":[7]})"})
    EXPECT_FALSE(DecodeRequests(absl::StrCat(R"([{"key":1,"groups":)", groups, "}]")).ok()) << groups;
}

TEST(Encoding, TheLargestRequestFitsAMessage) {
  const std::vector<std::vector<int>> groups(kMaxProcesses, {std::numeric_limits<int>::max()});
  const ReadRequest request{std::numeric_limits<uint64_t>::max(), groups, true, true, true, true, std::string(64, 'f')};
  const std::string text = "[" + EncodeRequest(request) + "]";
  EXPECT_LT(text.size() + sizeof "P,", kMaxMessageBytes);
  EXPECT_THAT(DecodeRequests(text).value(), ElementsAre(request));
}

TEST(Encoding, WhatIsKnownTravelsWithARequest) {
  const ReadRequest request{.key = 1, .known = std::make_shared<const ProcessFacts>(RayResult().process_facts)};
  EXPECT_EQ(*DecodeRequests("[" + EncodeRequest(request) + "]").value().at(0).known, *request.known);
}

template <typename T>
std::string StoredNames() {
  return absl::StrJoin(NamesOf(T{}), " ", [](std::string* out, const auto& named) { *out += named.second; });
}

// Recordings hold these, so a value that is renamed in the code would make them unreadable.
TEST(Encoding, EnumValuesKeepTheirStoredNames) {
  EXPECT_EQ(StoredNames<CgroupVersion>(), "v1 v2");
  EXPECT_EQ(StoredNames<FromResources::Amount>(), "limit request");
  EXPECT_EQ(StoredNames<Rewriter>(), "unknown limit_ranger vpa autopilot");
  EXPECT_EQ(StoredNames<EnvSource>(), "value config_map secret field file resources");
  EXPECT_EQ(StoredNames<Obstacle>(),
            "none no_api bare_pod static_pod running_job custom_resource operator injected owner_unknown");
  EXPECT_EQ(StoredNames<ContainerKind>(), "app init sidecar");
  EXPECT_EQ(StoredNames<RayCpus>(), "not_kuberay resources stated unknown");
  EXPECT_EQ(StoredNames<RayCountPlace>(), "start_params group_resources command");
  EXPECT_EQ(StoredNames<Deployer::Tool>(), "helm argo_cd flux_helm flux_kustomize");
  EXPECT_EQ(StoredNames<State>(), "ok denied timeout opaque unreadable");
  EXPECT_EQ(StoredNames<Qos>(), "guaranteed burstable best_effort");
  EXPECT_EQ(StoredNames<View::Access>(), "mounted none unknown");
  EXPECT_EQ(StoredNames<View::LastMount>(), "own_cgroup no_quota unknown");
  EXPECT_EQ(StoredNames<Pool::Kind>(), "threads processes");
  EXPECT_EQ(StoredNames<Platform::Kind>(), "pod container docker podman service nomad lxc cgroup");
  EXPECT_EQ(StoredNames<ProcessFacts::Kind>(), "running starting pause opaque gone");
  EXPECT_EQ(StoredNames<Recording::Scope>(), "node namespaces workloads");
  EXPECT_EQ(StoredNames<Collector>(), "serial parallel g1 cms z shenandoah");
  for (const char* writer : {"unknown", "ingress", "kong", "apisix"})
    EXPECT_NO_THROW(DetailsOf("nginx", absl::StrCat(R"({"writer":")", writer, R"("})"))) << writer;
}

}  // namespace
}  // namespace cpulens::test
