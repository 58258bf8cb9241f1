#include "kube/fetcher.h"

#include <deque>

#include "kube/pacer.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

std::string PodList(const std::string& name, const std::string& owner_kind, const std::string& next_page = "") {
  return R"({"kind":"PodList","metadata":{"continue":")" + next_page +
         R"("},"items":[{"metadata":{"namespace":"n","name":")" + name + R"(","uid":")" + name +
         R"(","ownerReferences":[{"controller":true,"name":"o","uid":"u","kind":")" + owner_kind +
         R"("}]},"spec":{"containers":[{"name":"app"}]}}]})";
}

class ScriptedApi : public ::testing::Test {
 protected:
  absl::Status Pods() { return fetcher_.FetchPods(hooks_, absl::ZeroDuration()); }
  absl::Status Owners(absl::Duration later = absl::ZeroDuration()) {
    return fetcher_.FetchOwners(hooks_, later, absl::ZeroDuration(), [](const Pod&) { return true; });
  }

  const ApiResponse owner_{200, R"({"metadata":{"name":"o","namespace":"n","uid":"u"}})"};
  std::deque<ApiResponse> answers_;
  std::vector<std::string> asked_;
  absl::Duration slept_;
  const ApiConfig config_{.node_name = "n1"};
  Fetcher fetcher_{config_};
  const Fetcher::Hooks hooks_{[this](string_view path) {
                                asked_.emplace_back(path);
                                ApiResponse answer = answers_.at(0);
                                answers_.pop_front();
                                return answer;
                              },
                              [this](absl::Duration duration) {
                                slept_ += duration;
                                return true;
                              }};
};

TEST_F(ScriptedApi, ListsThisNodesPodsFromTheCachePageByPage) {
  answers_ = {{200, PodList("a", "Job", "x=y")}, {200, PodList("b", "Job")}};
  ASSERT_TRUE(Pods().ok());
  EXPECT_THAT(asked_, ElementsAre("/api/v1/pods?fieldSelector=spec.nodeName%3Dn1&limit=500&resourceVersion=0",
                                  "/api/v1/pods?fieldSelector=spec.nodeName%3Dn1&limit=500&continue=x%3Dy"));
  EXPECT_EQ(fetcher_.cluster().pods.size(), 2U);
}

TEST_F(ScriptedApi, AFailedListKeepsTheLastWholeOne) {
  answers_ = {
      {200, PodList("a", "Job")}, {200, PodList("b", "Job", "x")}, {410}, {200, "<html>"}, {0, "", "timed out"}, {403}};
  ASSERT_TRUE(Pods().ok());
  for (const char* cause : {"410", "not valid JSON", "timed out", "RBAC"})
    EXPECT_THAT(Pods().ToString(), HasSubstr(cause));
  EXPECT_EQ(fetcher_.cluster().pods.at(0).name, "a");
}

TEST_F(ScriptedApi, RetriesOnceAfter401AndObeysRetryAfter) {
  answers_ = {
      {401}, {429, "", "", absl::Seconds(3)}, {200, PodList("a", "Job")}, {429, "", "", absl::Seconds(120)}, {401},
      {401}};
  EXPECT_TRUE(Pods().ok());
  EXPECT_EQ(slept_, absl::Seconds(3));
  EXPECT_FALSE(Pods().ok());
  EXPECT_EQ(fetcher_.retry_after(), absl::Seconds(120));
  EXPECT_TRUE(absl::IsUnauthenticated(Pods()));
}

TEST_F(ScriptedApi, AnOwnerIsFetchedOnceUnlessItsTemplateCanChange) {
  for (const auto& [kind, fetches] : {std::pair{"ReplicaSet", 1U}, std::pair{"StatefulSet", 2U}}) {
    size_t owner_requests = 0;
    for (const std::string pod : {"a", "a", "b"}) {
      answers_ = {{200, PodList(kind + pod, kind)}, owner_};
      ASSERT_TRUE(Pods().ok() && Owners().ok());
      owner_requests += 1 - answers_.size();
    }
    EXPECT_EQ(owner_requests, fetches) << kind;
    EXPECT_EQ(fetcher_.cluster().owners.size(), 1U);
  }
}

TEST_F(ScriptedApi, ARefusedOrMissingOwnerIsLeftAloneForAWhile) {
  answers_ = {{200, PodList("a", "RayCluster")}, {403}, {404}, owner_};
  ASSERT_TRUE(Pods().ok());
  EXPECT_TRUE(absl::IsPermissionDenied(Owners()));
  EXPECT_TRUE(Owners(absl::Minutes(5)).ok());
  EXPECT_EQ(asked_.size(), 2U);
  EXPECT_TRUE(Owners(absl::Hours(1)).ok());
  EXPECT_TRUE(Owners(absl::Hours(2)).ok());
  EXPECT_EQ(asked_.back(), "/apis/ray.io/v1/namespaces/n/rayclusters/o");
  EXPECT_EQ(fetcher_.cluster().owners.size(), 1U);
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
