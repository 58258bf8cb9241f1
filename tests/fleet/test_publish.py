"""--cluster --publish against a stand-in for the API server. tests/apiserver has it against a real one."""

import copy
import json

import yaml

from fleet.made_up import audit, day_recording, replica, with_past
from fleet.test_cluster import DROPPED, ClusterCase
from support.mock_cluster import refusal

LONG_AGO = "2020-01-01T00:00:00Z"


def running(workload, pod="", usage=1, **more):
    return with_past(replica(workload, pod, **more), [usage, usage])


def ended(workload, pod="", **more):
    return with_past(replica(workload, pod, **more), [1], ended_hours_ago=2)


def fixed(workload, pod=""):
    return running(workload, pod, runtime="go@1.25.1", pinned=2, image="new")


class Publishing(ClusterCase):
    def place(self, **nodes):
        for node, containers in nodes.items():
            self.cluster.add_agent(node, DROPPED if containers is None else day_recording(node, *containers))

    def publish(self, *flags, status=0):
        """Returns its writes."""
        self.cluster.calls.clear()
        self.done = self.call("--publish", *flags)
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        return [f"{one.verb} {one.name}" for one in self.cluster.writes()]

    def stored(self, name, namespace="shop"):
        return self.cluster.objects["cpureports"][namespace, name]

    def age(self, name):
        report = self.stored(name)["report"]
        report["updated"] = report["containers"][0]["findings"][0]["first_seen"] = LONG_AGO

    def findings(self, name):
        return {row["container"]: [one["kind"] for one in row["findings"]]
                for row in self.stored(name)["report"]["containers"]}

    def test_a_report_has_the_audits_row_its_reason_and_its_patch(self):
        owner = self.cluster.add("Deployment", "shop", "api")
        containers = [running("api"), running("api", container="proxy", limit=1), fixed("healthy"),
                      running("db", namespace="data", owner="StatefulSet")]
        self.place(n1=containers, n2=None)
        self.assertEqual((self.publish(), self.done.stdout), (["create statefulset-db", "create deployment-api"], ""))
        self.assertIn("node n2: agent-n2 by the pod proxy", self.done.stderr)
        stored = copy.deepcopy(self.stored("deployment-api"))
        report = stored["report"]
        self.assertEqual(stored["metadata"]["ownerReferences"], [
            {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api", "uid": owner["metadata"]["uid"]}])
        self.assertEqual((stored["metadata"]["labels"]["cpulens.io/severity"], report["workload"]),
                         ("warning", "Deployment/api"))
        self.assertLessEqual({"container": "proxy; app", "count": "16; 16", "limit": "1; 2"}.items(),
                             report["columns"].items())
        for row in report["containers"]:
            [finding] = row["findings"]
            self.assertEqual((finding.pop("first_seen"), finding.pop("nodes")), (report["first_seen"], ["n1"]))
            self.assertIn(f"{finding['why']}\nFix: {finding['fix']}", report["reason"])
        flags = ["--since=24h", "--workload=deploy/api"]
        self.assertEqual(report["containers"], audit(*flags, stdin=day_recording("n1", *containers))["workloads"])
        self.assertEqual(yaml.safe_load(report["patch"]), yaml.safe_load(self.call(*flags, "-o", "patch").stdout))
        self.assertNotRegex(json.dumps(stored), r"\b(n2|db|data)\b")

    def test_a_changed_load_waits_for_an_hour_and_a_changed_limit_does_not(self):
        self.place(n1=[running("api")])
        self.publish()
        self.assertEqual(self.publish(), [])
        self.place(n1=[running("api", "api-new", usage=1.5), ended("api")])
        self.assertEqual(self.publish(), [])
        self.age("deployment-api")
        self.stored("deployment-api")["metadata"]["labels"]["team"] = "a"
        self.assertEqual(self.publish(), ["update deployment-api"])
        stored = self.stored("deployment-api")
        self.assertEqual((stored["report"]["first_seen"], stored["metadata"]["labels"]["team"]), (LONG_AGO, "a"))
        self.age("deployment-api")
        self.assertEqual(self.publish(), [])
        self.place(n1=[running("api", limit=3)])
        self.assertEqual(self.publish(), ["update deployment-api"])
        self.place(n1=[running("api", limit=4)])
        self.assertEqual(self.publish(), ["update deployment-api"])

    def test_a_report_goes_with_its_finding_though_the_day_remembers_it(self):
        self.place(n1=[running("api")])
        self.publish()
        self.place(n1=[fixed("api", "api-new"), ended("api")])
        self.assertEqual(self.publish(), ["delete deployment-api"])

    def test_a_report_goes_with_its_workload_and_stays_between_a_jobs_runs(self):
        kinds = {"api": "Deployment", "nightly": "CronJob", "train": "RayCluster"}
        for name, kind in kinds.items():
            self.cluster.add(kind, "shop", name)
        self.cluster.add_pod("shop", "train-head", "n1", "Failed", owner="RayCluster/train")
        self.cluster.add_pod("shop", "bare", "n1")
        self.place(n1=[ended("", "bare"), *(ended(name, owner=kind) for name, kind in kinds.items())])
        self.assertEqual(len(self.publish()), 4)
        self.cluster.objects["deployments"].clear()
        self.cluster.objects["pods"] = {key: pod for key, pod in self.cluster.objects["pods"].items() if "sre" in key}
        self.assertEqual(self.publish(), ["delete deployment-api", "delete pod-bare", "delete raycluster-train"])
        self.assertEqual(self.publish(), [])
        self.refuse(resource="cronjobs")
        self.assertEqual(self.publish(), [])

    def test_a_cron_jobs_report_outlasts_its_node_by_a_day(self):
        self.cluster.add("CronJob", "shop", "nightly")
        self.place(n1=[], n2=[ended("nightly", owner="CronJob")])
        self.publish()
        del self.cluster.objects["nodes"]["", "n2"], self.cluster.objects["pods"]["sre", "agent-n2"]
        self.assertEqual(self.publish(), [])
        self.age("cronjob-nightly")
        self.assertEqual(self.publish(), ["delete cronjob-nightly"])

    def test_a_report_stays_while_its_node_does_not_answer(self):
        self.place(n1=[running("api"), running("web", "web-1"), running("old")],
                   n2=[running("db"), running("web", "web-2"), running("api", "api-2", container="proxy")])
        self.publish()
        self.place(n1=[running("api"), running("web", "web-1")], n2=None)
        self.assertEqual(self.publish(), ["delete deployment-old"])
        self.assertIn("2 kept for lack of an answer", self.done.stderr)
        del self.cluster.objects["pods"]["sre", "agent-n2"]
        self.assertEqual(self.publish(), [])
        self.place(n1=[running("api"), running("api", container="new"), fixed("web", "web-1")])
        self.assertEqual(self.publish(), ["update deployment-api"])
        self.assertEqual(set(self.findings("deployment-api")), {"app", "new", "proxy"})
        del self.cluster.objects["nodes"]["", "n2"]
        self.assertEqual(self.publish(), ["update deployment-api", "delete deployment-db", "delete deployment-web"])

    def test_the_pods_tell_whether_a_silent_node_matters(self):
        self.place(n1=[running("moved")], n2=[running("evicted")], n3=[])
        self.publish()
        self.cluster.add_pod("shop", "moved-5d9-x", "n3", owner="ReplicaSet/moved-5d9")
        self.cluster.add_pod("shop", "evicted-1-x", "n2", owner="ReplicaSet/evicted-1", deletionTimestamp=LONG_AGO)
        self.cluster.add_pod("shop", "evicted-2-x", "n1", owner="ReplicaSet/evicted-2")
        self.place(n1=[fixed("evicted")], n2=None, n3=None)
        self.refuse(resource="pods", namespace="shop")
        self.assertEqual(self.publish(), [])
        self.refuse(resource="none")
        self.assertEqual(self.publish(), ["delete deployment-evicted"])

    def test_a_finding_that_is_over_does_not_return_when_the_fixed_pod_falls_silent(self):
        self.cluster.add("Deployment", "shop", "api")
        self.cluster.add_pod("shop", "api-2-x", "n2", owner="ReplicaSet/api-2")
        self.place(n1=[ended("api")], n2=None)
        self.assertEqual(self.publish(), [])
        del self.cluster.objects["pods"]["shop", "api-2-x"]
        self.assertEqual(self.publish(), ["create deployment-api"])

    def test_a_report_follows_its_pod_to_another_node(self):
        self.place(n1=[running("api")], n2=[])
        self.publish()
        self.place(n1=[], n2=[running("api")])
        self.assertEqual(self.publish(), ["update deployment-api"])
        self.place(n2=None)
        self.assertEqual(self.publish(), [])

    def test_an_agent_that_cannot_tell_is_no_answer_either(self):
        self.place(n1=[running("api")])
        self.publish()
        unread = running("api")
        unread["facts"] |= {"state": "timeout", "runtimes": []}
        self.place(n1=[unread])
        self.assertEqual(self.publish(), [])
        unlisted = json.loads(day_recording("n1", running("", "api-0")))
        unlisted["health"] = {"api": {"up": False}}
        self.cluster.facts["agent-n1"] = json.dumps(unlisted)
        self.assertEqual(self.publish(), [])
        self.place(n1=None)
        self.assertEqual(self.publish(status=2), [])

    def test_only_the_namespaces_that_it_covers_are_touched(self):
        self.place(n1=[running("api"), running("db", namespace="data")])
        self.publish()
        self.place(n1=[])
        self.assertEqual(self.publish("--namespace-exclude=shop"), ["delete deployment-db"])
        self.assertEqual(self.publish("-n", "data"), [])
        self.assertEqual(self.publish("-n", "shop"), ["delete deployment-api"])

    def test_any_workload_gets_a_valid_name_of_its_own(self):
        self.place(n1=[running("", "etcd-n1", obstacle="static_pod"), running(253 * "a"), running(252 * "a"),
                       running("x", owner="Foo"), running("x", owner="FOO"), running("../A_b", owner="?")])
        written = [write.split()[1] for write in self.publish()]
        self.assertEqual(len(set(written)), 6)
        for name in written:
            self.assertRegex(name, "^[a-z0-9][-a-z0-9]{0,251}[a-z0-9]$")
        self.assertEqual(self.publish(), [])

    def test_a_write_that_fails_costs_no_other(self):
        self.place(n1=[*(running(f"w{number}", namespace="full") for number in range(12)), running("api")])
        self.refuse(refusal(403, "Forbidden", "exceeded quota"), namespace="full")
        self.publish(status=2)
        self.assertEqual(list(self.cluster.objects["cpureports"]), [("shop", "deployment-api")])
        self.assertRegex(self.done.stderr, r"(?s)full/deployment-w0: exceeded quota.*12 reports could not be written")
        self.refuse(refusal(404, "NotFound"), namespace="full")
        self.publish()

    def test_writes_are_paced_and_obey_429(self):
        self.place(n1=[running(f"w{number}") for number in range(6)])
        self.cluster.intercept = lambda one: (refusal(429, "TooManyRequests", Retry_After="1")
                                              if one.verb == "create" and len(self.cluster.writes()) == 1 else None)
        self.assertEqual(len(self.publish("--qps=100")), 7)
        moments = [one.moment for one in self.cluster.writes()]
        self.assertGreaterEqual(moments[1] - moments[0], 1)
        self.assertGreaterEqual(moments[-1] - moments[0], 1.5)

    def test_without_the_kind_or_the_nodes_no_agent_is_asked(self):
        self.place(n1=[running("api")])
        self.refuse(resource="nodes")
        self.publish(status=2)
        del self.cluster.objects["cpureports"]
        self.publish(status=2)
        self.assertEqual(self.cluster.asked(), [])
        self.assertIn("reports.enabled", self.done.stderr)
