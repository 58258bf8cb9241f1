#include "kube/owner_cache.h"

#include <absl/strings/str_cat.h>

#include "agent/stored.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

class PodOwners : public ::testing::Test {
 protected:
  void AddPod(const std::string& uid, const std::string& kind, const std::string& owner) {
    pods_.push_back({.pod_namespace = "n", .uid = uid, .owner = ObjectName{kind, owner, "u"}});
    cache_->Want(pods_.back());
  }
  void ListAgain() {
    cache_->WantOnly(pods_, [](const Pod&) { return true; });
  }
  void Restart(const std::string& last_release) {
    auto stored = DecodeOwners(EncodeOwners(Known()));
    for (auto& [key, owner] : stored) owner.read_by = last_release;
    index_ = {};
    cache_ = std::make_unique<OwnerCache>(absl::Minutes(5), update_, stored);
    ListAgain();
  }

  // The names that are asked for within `span`. An error takes five seconds.
  std::vector<std::string> AskedWithin(absl::Duration span) {
    std::vector<std::string> names;
    const absl::Duration end = now_ + span;
    while ((now_ = std::min(end, std::max(now_, cache_->next_time()))) < end) {
      const OwnerRequest request = cache_->Next(now_).value();
      const std::string& name = names.emplace_back(BaseName(request.path));
      const absl::Status& error = errors_[name];
      if (!error.ok()) now_ += absl::Seconds(5);
      const Owner owner{.self = {request.kind, name, "u"}, .nodes = request.kind == "DaemonSet" ? nodes_ : 0};
      cache_->Note(request, error.ok() ? absl::StatusOr<Owner>(owner) : error, retry_after_, now_);
    }
    return names;
  }

  const Owners& Known() {
    index_.Apply(std::exchange(update_, {}));
    return index_.owners();
  }

  std::list<Pod> pods_;
  std::map<std::string, absl::Status> errors_;
  absl::Duration retry_after_;
  absl::Duration now_;
  int nodes_ = 0;
  ClusterUpdate update_;
  ClusterIndex index_;
  std::unique_ptr<OwnerCache> cache_ = std::make_unique<OwnerCache>(absl::Minutes(5), update_);
};

TEST_F(PodOwners, AreReadOnceUnlessTheirTemplateCanChange) {
  AddPod("a", "ReplicaSet", "rs");
  AddPod("b", "StatefulSet", "sts");
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), ElementsAre("rs", "sts"));
  AddPod("c", "ReplicaSet", "rs");
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), IsEmpty());
  AddPod("d", "StatefulSet", "sts");
  EXPECT_EQ(Known().at("ReplicaSet/n/rs").older_pods, std::nullopt);
  EXPECT_THAT(Known().at("StatefulSet/n/sts").older_pods, testing::Optional(ElementsAre("b")));
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), ElementsAre("sts"));
  EXPECT_THAT(Known().at("StatefulSet/n/sts").older_pods, testing::Optional(ElementsAre("b", "d")));
  pods_.resize(1);
  ListAgain();
  EXPECT_EQ(Known().size(), 1U);
  cache_->Forget("a");
  EXPECT_THAT(Known(), IsEmpty());
}

TEST_F(PodOwners, OutliveTheAgent) {
  nodes_ = 5000;
  AddPod("a", "ReplicaSet", "rs");
  AddPod("b", "StatefulSet", "sts");
  AddPod("c", "DaemonSet", "agents");
  AddPod("d", "Job", "over");
  AskedWithin(absl::Minutes(1));
  pods_.pop_back();
  pods_.back().uid = "the-new-agent";
  Restart(CPULENS_VERSION);
  EXPECT_EQ(Known().size(), 3U);
  EXPECT_EQ(cache_->gap(), absl::Seconds(10));
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), ElementsAre("agents"));
}

TEST_F(PodOwners, OfAnotherReleaseServeUntilTheyAreReadAgainAfterTheUnknownOnes) {
  AddPod("a", "ReplicaSet", "known");
  AskedWithin(absl::Minutes(1));
  AddPod("b", "ReplicaSet", "unknown");
  Restart("0.0.1");
  EXPECT_EQ(Known().at("ReplicaSet/n/known").read_by, "0.0.1");
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), ElementsAre("unknown", "known"));
  EXPECT_EQ(Known().at("ReplicaSet/n/known").read_by, CPULENS_VERSION);
}

TEST_F(PodOwners, APodThatComesDuringTheRequestGetsAnotherOne) {
  AddPod("a", "RayCluster", "ray");
  const OwnerRequest request = cache_->Next(now_).value();
  EXPECT_EQ(request.path, "/apis/ray.io/v1/namespaces/n/rayclusters/ray");
  AddPod("b", "RayCluster", "ray");
  cache_->Note(request, Owner(), absl::ZeroDuration(), now_);
  EXPECT_THAT(AskedWithin(absl::Minutes(1)), ElementsAre("ray"));
}

TEST_F(PodOwners, ThatFailCostOnlyThemselves) {
  for (const std::string name : {"ray1", "ray2", "ray3", "rs1"}) errors_[name] = absl::UnavailableError("500");
  for (const std::string name : {"ray1", "ray2", "ray3"}) AddPod(name, "RayCluster", name);
  for (const std::string name : {"sts1", "sts2"}) AddPod(name, "StatefulSet", name);
  for (const std::string name : {"rs1", "rs2"}) AddPod(name, "ReplicaSet", name);
  EXPECT_THAT(AskedWithin(absl::Seconds(11)), ElementsAre("ray1", "rs1", "sts1", "sts2", "ray2"));
  AskedWithin(absl::Minutes(1));
  EXPECT_EQ(Known().size(), 3U);
  errors_.clear();
  AskedWithin(absl::Minutes(6));
  EXPECT_EQ(Known().size(), 7U);
}

TEST_F(PodOwners, ThatGoOnFailingAreTriedOnceInARefresh) {
  errors_["o"] = absl::UnavailableError("500");
  AddPod("a", "Job", "o");
  AskedWithin(absl::Hours(1));
  EXPECT_NEAR(AskedWithin(absl::Hours(1)).size(), 12, 1);
}

TEST_F(PodOwners, ARefusedKindOrAMissingOwnerIsLeftAloneForThreeRefreshes) {
  errors_ = {{"ray1", absl::PermissionDeniedError("403")}, {"rs1", absl::NotFoundError("404")}};
  for (const std::string name : {"ray1", "ray2"}) AddPod(name, "RayCluster", name);
  for (const std::string name : {"rs1", "rs2"}) AddPod(name, "ReplicaSet", name);
  EXPECT_THAT(AskedWithin(absl::Minutes(15)), ElementsAre("ray1", "rs1", "rs2"));
  errors_.clear();
  EXPECT_EQ(AskedWithin(absl::Minutes(1)).size(), 3U);
}

TEST_F(PodOwners, AreAskedForMoreSlowlyInALargerCluster) {
  for (const auto& [nodes, in_ten_seconds] : {std::pair{3, 50}, {100, 50}, {1000, 5}, {5000, 1}}) {
    nodes_ = nodes;
    pods_.clear();
    ListAgain();
    for (int i = 0; i < 60; ++i) AddPod(absl::StrCat(nodes, "-", i), "Job", absl::StrCat(nodes, "-", i));
    AddPod(absl::StrCat(nodes), "DaemonSet", "agents");
    EXPECT_EQ(std::ssize(AskedWithin(absl::Seconds(10))), in_ten_seconds) << nodes;
  }
}

TEST_F(PodOwners, AreNotStarvedByNewerOnes) {
  nodes_ = 5000;
  errors_["failed"] = absl::UnavailableError("500");
  AddPod("agent", "DaemonSet", "agents");
  AddPod("a", "StatefulSet", "failed");
  ASSERT_THAT(AskedWithin(absl::Seconds(11)), ElementsAre("agents", "failed"));
  errors_.clear();
  AddPod("b", "ReplicaSet", "new");
  AddPod("c", "StatefulSet", "of-a-failing-kind");
  std::vector<std::string> asked;
  for (int job = 0; job < 40; ++job) {
    AddPod(absl::StrCat(job), "Job", absl::StrCat("job", job));
    for (const std::string& name : AskedWithin(absl::Seconds(6))) asked.push_back(name);
  }
  EXPECT_THAT(asked, testing::IsSupersetOf({"new", "of-a-failing-kind", "failed"}));
}

TEST_F(PodOwners, AllWaitAfterA429) {
  errors_["a"] = absl::ResourceExhaustedError("429");
  retry_after_ = absl::Seconds(60);
  for (const std::string name : {"a", "b"}) AddPod(name, "Job", name);
  EXPECT_THAT(AskedWithin(absl::Seconds(60)), ElementsAre("a"));
}

}  // namespace
}  // namespace cpulens::test
