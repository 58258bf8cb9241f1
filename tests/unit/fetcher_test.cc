#include "kube/fetcher.h"

#include <deque>

#include "diagnosis/node_account.h"
#include "kube/documents.h"
#include "kube/pacer.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

std::string PodNamed(const std::string& name, const std::string& more_spec = "") {
  return R"({"metadata":{"name":")" + name + R"("},"spec":{"nodeName":"n1","containers":[{"name":"app"}])" + more_spec +
         "}}";
}

std::string PodList(const std::string& items, const std::string& next_page = "") {
  return R"({"kind":"PodList","metadata":{"continue":")" + next_page + R"("},"items":[)" + items + "]}";
}

std::string Repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

class ScriptedApi : public ::testing::Test {
 protected:
  absl::StatusOr<Cluster> List(const std::string& body) {
    answers_ = {{200, body}};
    return fetcher_.FetchPods();
  }

  std::deque<ApiResponse> answers_;
  std::vector<std::string> asked_;
  std::vector<absl::Duration> timeouts_;
  absl::Duration slept_;
  const ApiConfig config_{.node_name = "n1"};
  Fetcher fetcher_{config_,
                   {[this](const ApiRequest& request) {
                      asked_.push_back(request.path_and_query);
                      timeouts_.push_back(request.timeout);
                      ApiResponse answer = answers_.at(0);
                      answers_.pop_front();
                      return answer;
                    },
                    [this](absl::Duration duration) {
                      slept_ += duration;
                      return true;
                    }}};
};

TEST_F(ScriptedApi, ListsThisNodesPodsFromTheCachePageByPage) {
  answers_ = {{200, PodList(PodNamed("a"), "x=y")}, {200, PodList(PodNamed("b"))}};
  EXPECT_EQ(fetcher_.FetchPods().value().pods.size(), 2U);
  EXPECT_THAT(asked_, ElementsAre("/api/v1/pods?limit=500&fieldSelector=spec.nodeName%3Dn1&resourceVersion=0",
                                  "/api/v1/pods?limit=500&fieldSelector=spec.nodeName%3Dn1&continue=x%3Dy"));
}

TEST_F(ScriptedApi, AListIsWholeOrAnErrorWithItsCause) {
  answers_ = {{200, PodList(PodNamed("b"), "x")}, {410}, {200, "<html>"}, {200, "{}"}, {0, "", "timed out"}, {403}};
  for (const char* cause : {"410", "not valid JSON", "no list of pods", "timed out", "RBAC"})
    EXPECT_THAT(fetcher_.FetchPods().status().ToString(), HasSubstr(cause));
}

TEST_F(ScriptedApi, RetriesOnceAfter401AndObeysRetryAfter) {
  answers_ = {{401}, {429, "", "", absl::Seconds(3)}, {200, PodList("")}, {429, "", "", absl::Seconds(120)}, {401},
              {401}};
  EXPECT_TRUE(fetcher_.FetchPods().ok());
  EXPECT_EQ(slept_, absl::Seconds(3));
  EXPECT_FALSE(fetcher_.FetchPods().ok());
  EXPECT_EQ(fetcher_.retry_after(), absl::Seconds(120));
  EXPECT_TRUE(absl::IsUnauthenticated(fetcher_.FetchPods().status()));
}

TEST_F(ScriptedApi, APodThatCannotBeUnderstoodCostsOnlyItselfAndTheNodesSums) {
  for (const std::string& odd :
       {PodNamed("odd", R"(,"overhead":{"cpu":"lots"})"), std::string("7"), std::string("[[]]"), PodNamed(""),
        PodNamed("odd", R"(,"initContainers":[)" + Repeated("{},", 1000) + "{}]"),
        PodNamed("odd", R"(,"items":[)" + Repeated("0,", kMaxKeptValues) + "0]")}) {
    const Cluster cluster = List(PodList(PodNamed("a") + "," + odd + "," + PodNamed("b"))).value();
    ASSERT_EQ(cluster.pods.size(), 2U) << odd.substr(0, 100);
    EXPECT_EQ(cluster.pods.back().name, "b");
    EXPECT_EQ(AccountForNode({.name = "n1", .cluster = &cluster}).requested, std::nullopt);
  }
}

TEST_F(ScriptedApi, AnAnswerPastABoundIsRefusedByName) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {Repeated("[", 100'000), "not valid JSON"},
           {R"({"x":)" + Repeated("[", 100'000) + "}", "not valid JSON"},
           {std::string(kMaxJsonMarks, '[') + "]", "more than 12000000 brackets"},
           {R"({"kind":")" + std::string(kMaxJsonTokenBytes + 1, 'a') + R"("})", "value of over 4 MiB"},
           {PodList("") + "\n{}", "not valid JSON"},
           {R"({"spec":[)" + Repeated("0,", kMaxKeptValues) + "0]}", "more than 200000 values"},
           {PodList(Repeated(PodNamed("a", R"(,"initContainers":[)" + Repeated("{},", 900) + "{}]") + ",", 40) + "0"),
            "more than 30000 containers"}}) {
    EXPECT_THAT(List(body).status().ToString(), HasSubstr(cause));
  }
}

TEST_F(ScriptedApi, WhatIsNotNeededMayBeDeepAndLarge) {
  const std::string deep = Repeated("[", 9000) + Repeated("]", 9000);
  const std::string large = "[" + Repeated("0,", 2 * kMaxKeptValues) + "0]";
  const auto cluster =
      List(PodList(PodNamed("a", R"(,"volumes":)" + large + R"(,"x":)" + deep + R"(,"items":)" + deep)));
  EXPECT_EQ(cluster.value().pods.front().containers.at(0).name, "app");
}

TEST_F(ScriptedApi, AnOwnerMustBeTheOneThatWasAskedForAndGetsMoreTimeOnARetry) {
  const ApiResponse owner{200, R"({"metadata":{"name":"o","namespace":"n","uid":"u"}})"};
  answers_ = {owner, owner};
  EXPECT_EQ(fetcher_.FetchOwner({.key = "Job/n/o", .kind = "Job", .uid = "u"}).value().self.uid, "u");
  EXPECT_FALSE(fetcher_.FetchOwner({.key = "Job/n/other", .kind = "Job", .retry = true}).ok());
  EXPECT_THAT(timeouts_, ElementsAre(absl::Seconds(5), absl::Seconds(15)));
}

TEST_F(ScriptedApi, AnOwnerComesFromTheCacheUnlessThatLagsOrItsTemplateCanChange) {
  const auto owner = [](const std::string& uid) {
    return ApiResponse{200, R"({"metadata":{"name":"o","namespace":"n","uid":")" + uid + "\"}}"};
  };
  OwnerRequest request{.key = "Job/n/o", .kind = "Job", .path = "o", .uid = "new"};
  answers_ = {owner("new"), {404}, owner("new"), owner("old"), owner("new"), owner("new")};
  for (const bool template_changes : {false, false, false, true}) {
    request.template_changes = template_changes;
    EXPECT_EQ(fetcher_.FetchOwner(request).value().self.uid, "new");
  }
  const std::string cached = "o?resourceVersion=0";
  EXPECT_THAT(asked_, ElementsAre(cached, cached, "o", cached, "o", "o"));
}

TEST(ApiAddress, IsBracketedForIpv6AndNeverPlainOverANetwork) {
  EXPECT_EQ(InClusterUrl("fd00::1", "443"), "https://[fd00::1]:443");
  EXPECT_TRUE(CheckApiUrl("https://[fd00::1]:443").ok());
  EXPECT_TRUE(CheckApiUrl("http://127.0.0.1:8001").ok());
  for (const char* url : {"http://api.invalid", "http://localhost@api.invalid", "file:///etc/passwd", "api"})
    EXPECT_FALSE(CheckApiUrl(url).ok()) << url;
}

// Lists in one hour, with a change on the node every second or none at all.
int ListsPerHour(bool churn, bool failing) {
  Pacer pacer(absl::Minutes(5));
  int lists = 0;
  for (absl::Duration now = absl::ZeroDuration(); now < absl::Hours(1); now += absl::Seconds(1)) {
    if (churn) pacer.NoteChange(now);
    if (now < pacer.next()) continue;
    ++lists;
    pacer.NoteStart(now);
    failing ? pacer.NoteFailure(now, absl::ZeroDuration(), 0.5) : pacer.NoteSuccess(now, 0.5);
  }
  return lists;
}

TEST(Pacing, StaysWithinTheDocumentedRates) {
  EXPECT_EQ(ListsPerHour(false, false), 12);
  EXPECT_NEAR(ListsPerHour(true, false), 120, 4);
  EXPECT_LE(ListsPerHour(true, true), 20);
}

}  // namespace
}  // namespace cpulens::test
