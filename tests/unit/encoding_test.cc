#include "model/encoding.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <limits>

#include "reader/messages.h"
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
  EXPECT_EQ(DecodeResult(text, DecodeDetails).value().process_facts, RayResult().process_facts);
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_FALSE(DecodeResult(text.substr(0, size), DecodeDetails).ok());
}

TEST(Encoding, EveryRuntimesDetailsSurviveTheTrip) {
  for (const char* words :
       {"jvm@17.0.8 arg=-XX:+UseZGC arg=-XX:-UseContainerSupport arg=-Xint arg=-XX:ParallelGCThreads=3",
        "openj9@0.43.0 arg=-XX:+UseContainerSupport",
        "go@1.25.1 build=go.mod=1.24 build=automaxprocs=1.6.0 env=GOMAXPROCS=", "erlang@27.3.4 arg=+S4:-1 arg=+SP50",
        "openmp env=OMP_PLACES=cores", "openblas@0.3.28 build=max_threads=4"}) {
    const Runtime runtime = Foretell(words).runtimes[0].runtime;
    ASSERT_GT(runtime.details.CountKnown(), 1U) << words;
    const auto result =
        DecodeResult(EncodeResult({.process_facts = {.detected_runtimes = {{runtime}}}}), DecodeDetails);
    EXPECT_EQ(result.value().process_facts.detected_runtimes.at(0).runtime, runtime) << words;
  }
}

TEST(Encoding, AMissingKeyGivesTheDefaultAndAnUnknownOneIsSkipped) {
  const auto result = DecodeResult(
      R"({"later": 1, "process_facts": {"detected_runtimes": [{"runtime": {"name": "go"}}]}})", DecodeDetails);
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
    EXPECT_FALSE(DecodeResult(absl::StrReplaceAll(text, {{honest, forged}}), DecodeDetails).ok())
        << forged.substr(0, 40);
  }
}

TEST(Encoding, ARequestWithANumberThatDoesNotFitIsRefused) {
  EXPECT_TRUE(DecodeRequests("[[1,[[7]],false,false,false,false]]", DecodeDetails).ok());
  for (const char* numbers : {"1e80,[[7]]", "-1,[[7]]", "1,[[1e80]]", "1,[[7.5]]", "1,[[4294967303]]"})
    EXPECT_FALSE(DecodeRequests(absl::StrCat("[[", numbers, ",false,false,false,false]]"), DecodeDetails).ok())
        << numbers;
}

TEST(Encoding, ARequestWhosePidsAreNotInArraysIsRefused) {
  for (const char* groups : {"null", "7", "[7]", "[null]", R"({"a":[7]})"})
    EXPECT_FALSE(DecodeRequests(absl::StrCat("[[1,", groups, ",false,false,false,false]]"), DecodeDetails).ok())
        << groups;
}

TEST(Encoding, TheLargestRequestFitsItsBoundAndAMessage) {
  const std::vector<std::vector<int>> groups(kMaxProcesses, {std::numeric_limits<int>::max()});
  const ReadRequest request{std::numeric_limits<uint64_t>::max(), groups};
  const std::string text = EncodeRequests({request});
  EXPECT_LE(text.size(), MostEncodedBytes(request) + 2);
  EXPECT_LT(MostEncodedBytes(request) + 4, kMaxMessageBytes);
  EXPECT_THAT(DecodeRequests(text, DecodeDetails).value(), ElementsAre(request));
}

}  // namespace
}  // namespace cpulens::test
