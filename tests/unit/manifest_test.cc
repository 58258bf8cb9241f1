// From the API's JSON to findings and to the node's account.
#include "kube/manifest.h"

#include <nlohmann/json.hpp>

#include "diagnosis/diagnose.h"
#include "diagnosis/node_account.h"
#include "findings/rules.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

using nlohmann::json;

json CpuContainer(const char* name, const json& request, const json& limit = nullptr) {
  return {{"name", name}, {"resources", {{"requests", {{"cpu", request}}}, {"limits", {{"cpu", limit}}}}}};
}

Cluster ClusterOf(const json& items) {
  Cluster cluster{&KnownNames()};
  const auto status = ParseObjects(json{{"kind", "List"}, {"items", items}}.dump(), cluster);
  if (!status.ok()) throw std::invalid_argument(status.ToString());
  return cluster;
}

// A pod that was admitted with a request of 664m, from a template that says 2.
class Admission : public ::testing::Test {
 protected:
  void OwnedBy(const char* kind) {
    owner_["kind"] = kind;
    pod_["metadata"]["ownerReferences"] = {
        {{"kind", kind}, {"name", "search-abc"}, {"uid", "o"}, {"controller", true}}};
  }
  void SetUp() override { OwnedBy("ReplicaSet"); }

  ContainerReport Report(const Limits& limits = PodLimits(0), Qos qos = Qos::kBurstable) {
    const Cluster cluster = ClusterOf({pod_, owner_});
    ContainerFacts facts;
    facts.qos = qos;
    facts.limits = limits;
    facts.manifest = ResolveManifest(cluster, cluster.pods.front(), "app", absl::ZeroDuration());
    return Diagnose(facts);
  }
  std::vector<std::string> Kinds(const Limits& limits = PodLimits(0), Qos qos = Qos::kBurstable) {
    return KindsOf(Report(limits, qos).findings);
  }
  void Containers(const json& written, const json& admitted) {
    owner_["spec"]["template"]["spec"]["containers"] = json::array({written});
    pod_["spec"]["containers"] = json::array({admitted});
  }

  json pod_ = {
      {"kind", "Pod"},
      {"metadata", {{"name", "p"}, {"namespace", "n"}, {"uid", "u"}, {"creationTimestamp", "2026-01-05T10:00:00Z"}}},
      {"spec", {{"containers", json::array({CpuContainer("app", "664m")})}}}};
  json owner_ = {{"metadata", {{"name", "search-abc"}, {"namespace", "n"}, {"uid", "o"}}},
                 {"spec", {{"template", {{"spec", {{"containers", json::array({CpuContainer("app", "2")})}}}}}}}};
};

TEST_F(Admission, EveryKindOfOwnerIsCompared) {
  for (const char* kind : {"ReplicaSet", "StatefulSet", "DaemonSet", "Job"}) {
    OwnedBy(kind);
    ASSERT_THAT(Kinds(), ElementsAre("rewritten_on_admission!")) << kind;
    EXPECT_THAT(Report().findings[0].why,
                HasSubstr("says request 2, no limit, but the pod was admitted with request 664m"));
    EXPECT_EQ(Report().manifest.workload.Label(), kind + std::string("/search-abc"));
  }
}

TEST_F(Admission, ARayClusterIsComparedByGroup) {
  OwnedBy("RayCluster");
  const json two = owner_["spec"];
  const json same = {{"groupName", "small"},
                     {"template", {{"spec", {{"containers", json::array({CpuContainer("app", 0.664)})}}}}}};
  owner_["spec"] = {{"headGroupSpec", two}, {"workerGroupSpecs", json::array({same})}};
  pod_["metadata"]["labels"] = {{"ray.io/node-type", "worker"}, {"ray.io/group", "small"}};
  EXPECT_THAT(Kinds(), IsEmpty());
  pod_["metadata"]["labels"] = {{"ray.io/node-type", "head"}, {"ray.io/group", "headgroup"}};
  EXPECT_THAT(Kinds(), ElementsAre("rewritten_on_admission!"));

  // KubeRay leaves running pods alone when the template is edited.
  owner_["metadata"]["generation"] = 2;
  owner_["metadata"]["managedFields"] = {
      {{"time", "2026-01-05T11:00:00Z"}, {"fieldsV1", {{"f:spec", {{"f:headGroupSpec", json::object()}}}}}}};
  EXPECT_THAT(Kinds(), IsEmpty());
}

TEST_F(Admission, DefaultingAndInjectionAreNoRewrites) {
  Containers(CpuContainer("app", nullptr, "2"), CpuContainer("app", "2000m", "2"));
  EXPECT_THAT(Kinds(PodLimits(2)), IsEmpty());
  Containers(CpuContainer("main", "2"), CpuContainer("app", "100m"));
  EXPECT_THAT(Kinds(), IsEmpty());
}

TEST_F(Admission, ARolloutIsNoRewrite) {
  OwnedBy("StatefulSet");
  pod_["metadata"]["labels"] = {{"controller-revision-hash", "old"}, {"pod-template-generation", "1"}};
  owner_["status"]["updateRevision"] = "new";
  EXPECT_THAT(Kinds(), IsEmpty());
  owner_["status"]["updateRevision"] = "old";
  EXPECT_THAT(Kinds(), Not(IsEmpty()));
  OwnedBy("DaemonSet");
  owner_["metadata"]["annotations"]["deprecated.daemonset.template.generation"] = "2";
  EXPECT_THAT(Kinds(), IsEmpty());
}

TEST_F(Admission, AResizeAndANamesakeAreNoRewrites) {
  pod_["metadata"]["generation"] = 2;
  EXPECT_THAT(Kinds(), IsEmpty());
  pod_["metadata"]["generation"] = 1;
  owner_["metadata"]["uid"] = "another";
  EXPECT_THAT(Kinds(), IsEmpty());
}

TEST_F(Admission, AnnotationsNameTheAuthor) {
  pod_["metadata"]["annotations"] = {
      {"vpaUpdates", "Pod resources updated by v: container 0: memory request, cpu request"}};
  EXPECT_THAT(Report().findings.at(0).why, HasSubstr("VPA"));
  EXPECT_THAT(Kinds(), ElementsAre("rewritten_on_admission")) << "its owner asked for that";
  Containers(CpuContainer("app", nullptr), CpuContainer("app", "100m", "1"));
  pod_["metadata"]["annotations"] = {
      {"kubernetes.io/limit-ranger",
       "LimitRanger plugin set: cpu request for container app; cpu limit for container app"}};
  EXPECT_THAT(Report(PodLimits(1)).findings.at(0).why, HasSubstr("LimitRanger"));
}

TEST_F(Admission, AutopilotsNoteHasWhatTheOwnerWrote) {
  const auto side = [](const char* request, const char* limit) {
    return json{{"containers",
                 json::array({{{"name", "app"}, {"requests", {{"cpu", request}}}, {"limits", {{"cpu", limit}}}}})}};
  };
  owner_["metadata"]["annotations"]["autopilot.gke.io/resource-adjustment"] =
      json{{"input", side("50m", "2")}, {"output", side("250m", "250m")}}.dump();
  Containers(CpuContainer("app", "250m", "250m"), CpuContainer("app", "250m", "250m"));
  ASSERT_THAT(Kinds(PodLimits(0.25)), ElementsAre("rewritten_on_admission!"));
  EXPECT_THAT(Report(PodLimits(0.25)).findings[0].why, ::testing::AllOf(HasSubstr("limit 2,"), HasSubstr("Autopilot")));
  Containers(CpuContainer("app", "1", "1"), CpuContainer("app", "1", "1"));
  EXPECT_THAT(Kinds(PodLimits(1)), IsEmpty()) << "the note is of earlier numbers";
}

TEST_F(Admission, APatchNeedsAnOwnerThatItCanChange) {
  const auto obstacle = [&] { return Report().manifest.obstacle; };
  const std::vector<std::pair<const char*, Obstacle>> kinds = {{"StatefulSet", Obstacle::kNone},
                                                               {"Job", Obstacle::kRunningJob},
                                                               {"RayCluster", Obstacle::kCustomResource},
                                                               {"Node", Obstacle::kStaticPod},
                                                               {"ReplicaSet", Obstacle::kNone}};
  for (const auto& [kind, expected] : kinds) {
    OwnedBy(kind);
    EXPECT_EQ(obstacle(), expected) << kind;
  }
  const auto owned_by = [](const char* version, const char* kind) {
    return json::array({{{"apiVersion", version}, {"kind", kind}, {"name", "top"}, {"controller", true}}});
  };
  owner_["metadata"]["ownerReferences"] = owned_by("argoproj.io/v1alpha1", "Rollout");
  EXPECT_EQ(obstacle(), Obstacle::kCustomResource);
  OwnedBy("StatefulSet");
  EXPECT_EQ(obstacle(), Obstacle::kOperator);
  OwnedBy("Job");
  owner_["metadata"]["ownerReferences"] = owned_by("batch/v1", "CronJob");
  EXPECT_EQ(obstacle(), Obstacle::kNone);
  Containers(CpuContainer("main", "2"), CpuContainer("app", "100m"));
  EXPECT_EQ(obstacle(), Obstacle::kInjected);
  pod_["metadata"].erase("ownerReferences");
  EXPECT_EQ(obstacle(), Obstacle::kBarePod);
}

TEST_F(Admission, OfEnvOnlyTheNamesThatRuntimesReadAreKept) {
  pod_["spec"]["containers"][0].update(json::parse(R"json({"args": ["--concurrency", "$(CPUS)"], "env": [
      {"name": "CPUS", "valueFrom": {"resourceFieldRef": {"resource": "requests.cpu", "divisor": "1m"}}},
      {"name": "GOMAXPROCS", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "containerName": "other"}}},
      {"name": "ERL_FLAGS", "value": "+S $(CPUS):$(CPUS) +SDcpu 1"}, {"name": "PASSWORD", "value": "hunter2"}]})json"));
  const Manifest manifest = Report().manifest;
  const FromResources from{FromResources::Amount::kRequest, 1};
  EXPECT_THAT(manifest.followers, ElementsAre(Follower{"ERL_FLAGS", "+S", from}, Follower{"", "--concurrency", from}));
  EXPECT_EQ(manifest.in_pod.env, (std::map<std::string, EnvSource>{{"ERL_FLAGS", EnvSource::kValue},
                                                                   {"GOMAXPROCS", EnvSource::kResources}}));
}

TEST_F(Admission, GettingMoreIsOnlyInformation) {
  Containers(CpuContainer("app", "1"), CpuContainer("app", "2"));
  EXPECT_THAT(Kinds(), ElementsAre("rewritten_on_admission"));
}

TEST_F(Admission, ADeploymentIsNamedWithoutOwnerLookUps) {
  pod_["metadata"]["labels"] = {{"pod-template-hash", "abc"}};
  owner_["kind"] = "ConfigMap";
  EXPECT_EQ(Report().manifest.workload.Label(), "Deployment/search");
}

TEST_F(Admission, TheKernelMustHoldTheSpecsLimit) {
  Containers(CpuContainer("app", "1", "1505m"), CpuContainer("app", "1", "1505m"));
  EXPECT_THAT(Kinds(PodLimits(1.51)), IsEmpty());
  EXPECT_THAT(Kinds(PodLimits(1.52)), ElementsAre("spec_not_enforced!"));
  EXPECT_THAT(Kinds(PodLimits(0)), ElementsAre("spec_not_enforced!"));
  pod_["status"]["containerStatuses"] = json::array({CpuContainer("app", "1", "1")});
  EXPECT_THAT(Kinds(PodLimits(1)), IsEmpty());
  pod_["status"].clear();
  pod_["status"]["conditions"] = {{{"type", "PodResizePending"}, {"status", "True"}}};
  EXPECT_THAT(Kinds(PodLimits(1)), IsEmpty());
}

TEST_F(Admission, ExclusiveCpusAndPodLevelLimitsAreEnforcement) {
  Containers(CpuContainer("app", "2", "2"), CpuContainer("app", "2", "2"));
  EXPECT_THAT(Kinds(PodLimits(0, 79, CgroupVersion::kV2, 2), Qos::kGuaranteed), IsEmpty());
  EXPECT_THAT(Kinds(PodLimits(0), Qos::kGuaranteed), ElementsAre("spec_not_enforced!"));
  Containers(CpuContainer("app", "1"), CpuContainer("app", "1"));
  EXPECT_THAT(Kinds(PodLimits(3)), ElementsAre("spec_not_enforced!"));
  pod_["spec"]["resources"] = {{"limits", {{"cpu", "3"}}}};
  EXPECT_THAT(Kinds(PodLimits(3)), IsEmpty());
}

TEST_F(Admission, APodLevelRequestIsNoContainersOwn) {
  pod_["spec"]["resources"] = {{"requests", {{"cpu", "4"}}}};
  Containers(CpuContainer("app", "1"), CpuContainer("app", "1"));
  EXPECT_EQ(Report(PodLimits(0), Qos::kBurstable).request, 1000);
  Containers({{"name", "app"}}, {{"name", "app"}});
  EXPECT_EQ(Report(PodLimits(0), Qos::kBurstable).request, std::nullopt);
}

TEST_F(Admission, RequestsAreSummedAsTheSchedulerDoes) {
  const auto request = [&] { return PodRequest(ClusterOf(json::array({pod_})).pods.front()); };
  json sidecar = CpuContainer("proxy", "100m");
  sidecar["restartPolicy"] = "Always";
  pod_["spec"]["initContainers"] = {CpuContainer("first", "700m"), sidecar};
  EXPECT_EQ(request(), 764);
  pod_["spec"]["initContainers"] = {sidecar, CpuContainer("second", "700m")};
  EXPECT_EQ(request(), 800);
  pod_["status"]["containerStatuses"] = json::array({CpuContainer("app", "2")});
  EXPECT_EQ(request(), 2100);
  pod_["spec"]["overhead"] = {{"cpu", "250m"}};
  pod_["spec"]["resources"] = {{"requests", {{"cpu", "3"}}}};
  EXPECT_EQ(request(), 3250);
}

TEST_F(Admission, TheNodeCountsItsOwnUnfinishedPods) {
  pod_["spec"]["nodeName"] = "n1";
  json elsewhere = pod_;
  elsewhere["spec"]["nodeName"] = "n2";
  json finished = pod_;
  finished["status"]["phase"] = "Succeeded";
  const json node = {{"kind", "Node"},
                     {"metadata", {{"name", "n1"}}},
                     {"status", {{"capacity", {{"cpu", "16"}}}, {"allocatable", {{"cpu", "7500m"}}}}}};
  const Cluster cluster = ClusterOf({pod_, elsewhere, finished, node});
  const NodeReport report = DiagnoseNode(AccountForNode({.name = "n1", .online_cpus = 8, .cluster = &cluster}), 2000);
  EXPECT_EQ(report.requested, 664);
  EXPECT_EQ(report.slots, 3);
  EXPECT_EQ(report.free_slots, 3);
  EXPECT_THAT(KindsOf(report.findings), ElementsAre("capacity_mismatch!"));
}

TEST_F(Admission, AnErrorNeverQuotesTheInput) {
  Cluster cluster;
  const absl::Status status = ParseObjects(R"({"kind": "Pod", "value": "hunter2)", cluster);
  EXPECT_THAT(status.ToString(), HasSubstr("line 1"));
  EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace cpulens::test
