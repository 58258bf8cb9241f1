#include "agent/ended_containers.h"

#include <random>

#include "unit/forecasts.h"
#include "unit/test_clock.h"

namespace cpulens::test {
namespace {

class Ended : public ::testing::Test {
 protected:
  void End(const std::string& pod, const Workload& workload = {}, const std::string& pod_uid = "") {
    Recording::Container container{PodWith("go", "1.24.1", PodLimits(1))};
    container.facts.identity = {namespace_, pod, "app"};
    // It cannot be compressed, so that few containers reach the bound.
    for (int i = 0; i < 6000; ++i) container.facts.cgroup_path += static_cast<char>('0' + random_() % 64);
    container.facts.manifest.workload = workload;
    container.past.ended = At(++seconds_);
    ended_.Add({1, std::move(container)}, pod_uid);
  }

  std::string Generated(const std::string& alphabet, int length) {
    std::string word;
    while (std::ssize(word) < length) word += alphabet[random_() % alphabet.size()];
    return word;
  }

  std::vector<std::string> Pods() const {
    std::vector<std::string> pods;
    for (const Recording::Container& container : ended_.Unpack()) pods.push_back(container.facts.identity.pod);
    return pods;
  }

  EndedContainers ended_;
  std::string namespace_ = "ci";
  std::mt19937 random_{28};
  int seconds_ = 0;
};

TEST_F(Ended, AreTheLatestFewOfEachWorkloadForADay) {
  End("orders-a", {"Deployment", "orders"});
  for (int run = 1; run <= 7; ++run) End(absl::StrCat("report-", run), {"CronJob", "report"});
  EXPECT_THAT(Pods(), ElementsAre("orders-a", "report-3", "report-4", "report-5", "report-6", "report-7"));
  EXPECT_EQ(ended_.dropped_until(), At(3));
  ended_.Expire(At(7.5) + kRetention);
  EXPECT_THAT(Pods(), ElementsAre("report-7"));
}

TEST_F(Ended, OfAStreamOfJobsPushOutOnlyTheirOwn) {
  const std::vector<std::string> others = {"nightly", "build-docs"};
  for (const std::string& pod : others) End(pod);
  std::string last;
  for (int job = 0; job < 500; ++job) {
    const std::array names = {absl::StrCat("build-", job), absl::StrCat("job", job),
                              "runner-" + Generated("abcdefghijklmnopqrstuvwxyz", 8),
                              "test-" + Generated("bcdfghjklmnpqrstvwxz", 5)};
    End(last = names.at(job % names.size()));
  }
  const std::vector<std::string> pods = Pods();
  EXPECT_THAT(pods, testing::IsSupersetOf({others[0], others[1], last}));
  EXPECT_LT(pods.size(), 250U);
  size_t bytes = 0;
  for (const auto& entry : ended_.entries()) bytes += entry.bytes();
  EXPECT_LE(bytes, kMaxEndedBytes);
}

TEST_F(Ended, OfJobsThatEachHaveANamespacePushOutOnlyTheirOwn) {
  namespace_ = "shop";
  for (const char* pod : {"orders-a", "orders-b"}) End(pod, {"Deployment", "orders"});
  for (int job = 0; job < 300; ++job) {
    namespace_ = absl::StrCat("preview-", job);
    End("tests");
  }
  EXPECT_TRUE(ended_.dropped_until());
  EXPECT_THAT(Pods(), testing::IsSupersetOf({"orders-a", "orders-b"}));
}

TEST_F(Ended, ThatCannotBeReadBackCostNoOther) {
  End("before");
  ended_.Add({2, {.past = {.ended = At(5)}}});  // It has no name.
  EXPECT_THAT(Pods(), ElementsAre("before"));
}

// As ResolveManifest gives them: from the pod alone, and then with its owner.
TEST_F(Ended, GetWhatTheApiTellsOfTheirPodAndThenOfItsOwner) {
  const Manifest job{.workload = {"Job", "report-1"}, .obstacle = Obstacle::kRunningJob};
  const Manifest deployment{.workload = {"Deployment", "web"}, .obstacle = Obstacle::kNone};
  const auto with = [](Manifest manifest, Obstacle obstacle, const char* kind) {
    manifest.workload.kind = kind;
    manifest.obstacle = obstacle;
    if (obstacle == Obstacle::kNone) manifest.in_template.emplace();
    return manifest;
  };
  for (const auto& [from_pod, from_owner] :
       {std::pair(job, with(job, Obstacle::kNone, "CronJob")),
        std::pair(job, with(job, Obstacle::kInjected, "CronJob")),
        std::pair(deployment, with(deployment, Obstacle::kNone, "Deployment")),
        std::pair(deployment, with(deployment, Obstacle::kOperator, "Deployment"))}) {
    ended_ = {};
    End("pod", {}, "uid");
    for (const Manifest& known : {from_pod, from_owner}) {
      const auto resolve = [&](const std::string& uid, const std::string& name) {
        return uid + name == "uidapp" ? known : Manifest();
      };
      EXPECT_TRUE(ended_.CompleteManifests(resolve));
      EXPECT_FALSE(ended_.CompleteManifests(resolve));
      EXPECT_FALSE(ended_.CompleteManifests([](const auto& /*uid*/, const auto& /*name*/) { return Manifest(); }));
      ASSERT_EQ(ended_.entries().size(), 1U);
      EXPECT_EQ(ended_.Unpack()[0].facts.manifest, known);
    }
  }
}

TEST_F(Ended, ThatAreDroppedAwaitNoManifest) {
  for (int run = 0; run < 50; ++run) End(absl::StrCat("report-", run), {"Job", "report"}, "uid");
  size_t awaited = 0;
  ended_.CompleteManifests([&](const auto& /*uid*/, const auto& /*name*/) { return ++awaited, Manifest(); });
  EXPECT_EQ(awaited, kEndedPerWorkload);
}

}  // namespace
}  // namespace cpulens::test
