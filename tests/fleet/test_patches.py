"""The patch of a pod that runs has to suit its template."""

import json
import tempfile
import unittest
from pathlib import Path

import yaml

from fleet.made_up import audit, recording, replica, resized
from support.agent import call
from support.recordings import node_flags, unpack_node
from support.workloads import variables

JVM = "jvm@21.0.9"
FOUR = {"request": 1000, "limit": 4000}


def patched(*replicas):
    """The pod's part of each patch."""
    text = call("--audit", "-", "-opatch", stdin=recording("n1", *replicas)).stdout
    return [patch["spec"]["template"]["spec"] for patch in yaml.safe_load_all(text)]


def fix(one):
    return " ".join(audit(stdin=recording("n1", one))["workloads"][0]["findings"][0]["fix"].split())


class Templates(unittest.TestCase):
    def test_a_pod_that_was_resized_down_pins_only_by_hand(self):
        for template in FOUR, {"request": 1000, "limit": 1000}, None:
            one = resized(replica("a", runtime=JVM, limit=1, from_template=template, may_be_resized=True), was=4)
            self.assertEqual(patched(one), [], template)
            self.assertRegex(fix(one), "^Restart the pod. Only if .* CPU boost.*ActiveProcessorCount=1")
            self.assertEqual("its template says request 1, limit 4" in fix(one), template == FOUR)

    def test_the_downward_api_suits_both_the_pod_and_its_template(self):
        [pod] = patched(resized(replica("a", limit=1, from_template=FOUR, may_be_resized=True), was=4))
        self.assertEqual(pod["containers"][0]["env"][0]["valueFrom"]["resourceFieldRef"]["resource"], "limits.cpu")

    def test_a_number_is_patched_only_if_the_next_pod_needs_the_same(self):
        def under_a_parents_quota(**manifest):
            one = replica("a", limit=None, in_template={}, **manifest)
            one["facts"]["limits"]["quotas"].append({"quota_us": 200000, "period_us": 100000})
            return one
        [pod] = patched(under_a_parents_quota())
        self.assertEqual(pod["containers"][0]["env"], variables(GOMAXPROCS="2"))
        self.assertEqual(patched(under_a_parents_quota(newer_template=FOUR)), [])

    def test_a_request_that_the_next_pod_lacks_is_not_followed(self):
        def on_v1(**manifest):
            one = replica("a", runtime="jvm@11.0.15", limit=None, **manifest)
            one["facts"]["limits"].update(cgroup="v1", share=1024)
            return one
        self.assertEqual([len(patched(on_v1())), len(patched(on_v1(newer_template={})))], [1, 0])

    def test_an_init_container_gets_no_patch_from_a_recording_without_their_order(self):
        self.assertEqual(patched(replica("a", kind="sidecar", earlier_containers=None)), [])
        [pod] = patched(replica("a", kind="sidecar", earlier_containers=["wait"]))
        self.assertEqual([one["name"] for one in pod["initContainers"]], ["wait", "app"])

    def test_an_ignored_finding_sets_no_status_and_gets_no_patch(self):
        ignored = replica("a", ignored_kinds=["exceeds_limit"], throttled=9)
        for mode in "--audit -", "--replay=- --list", "--replay=- --inspect=a-0", "--replay=- --once":
            self.assertEqual(call(*mode.split(), stdin=recording("n1", ignored)).returncode, 0, mode)
        self.assertEqual([len(patched(ignored)), len(patched(ignored, replica("a", "a-1")))], [0, 1])


class Objects(unittest.TestCase):
    """node-b's Deployment `search`, as the agent sees it: by its pod and its ReplicaSet."""

    def setUp(self):
        self.node = unpack_node("node-b", Path(self.enterContext(tempfile.TemporaryDirectory())))
        (self.node / "api/deployments.json").unlink()

    def edit(self, file, change):
        document = json.loads((self.node / "api" / file).read_text())
        for one in document.get("items", [document]):
            if file == "node.json" or one["metadata"]["name"].startswith("search"):
                change(one)
        (self.node / "api" / file).write_text(json.dumps(document))

    def manifest(self):
        [one] = json.loads(call(*node_flags(self.node), "--record=-", "-n=staging").stdout)["containers"]
        return one["facts"]["manifest"]

    def test_the_order_and_the_release_come_from_the_owner(self):
        def change(owner):
            owner["metadata"]["annotations"] = {"meta.helm.sh/release-name": "finder"}
            spec = owner["spec"]["template"]["spec"]
            spec["containers"][0]["env"] = variables(JAVA_TOOL_OPTIONS="", OWN="", GOMAXPROCS="") + variables(OWN="")
            spec.update(initContainers=[{"name": "wait"}],
                        containers=[{"name": "z"}, {"name": "a"}, *spec["containers"]])
        self.edit("replicasets.json", change)
        manifest = self.manifest()
        self.assertEqual((manifest["earlier_containers"], manifest["deployer"]),
                         (["z", "a"], {"tool": "helm", "name": "finder"}))
        self.assertEqual((manifest["in_template"]["env_order"], manifest["in_template"]["repeats_variable"]),
                         (["JAVA_TOOL_OPTIONS", "GOMAXPROCS"], True))

    def test_the_downward_api_has_a_pods_limit_from_kubelet_1_34(self):
        def change(pod):
            pod["spec"]["resources"] = {"limits": {"cpu": "3"}}
        self.edit("pods.json", change)
        for version, count in {"v1.33.2": "2", "v1.34.0-eks-1": "3", "": "2"}.items():
            self.edit("node.json", lambda node: node["status"]["nodeInfo"].update(kubeletVersion=version))
            manifest = self.manifest() | {"followers": [{"variable": "GOMAXPROCS"}], "node_allocatable": 2000}
            one = replica("a", limit=3)
            one["facts"]["manifest"] = manifest
            one["facts"]["runtimes"][0]["sighting"]["runtime"].update(
                override={"cpus": 2, "setting": "GOMAXPROCS"}, inputs={"variables": {"GOMAXPROCS": ["2"]}})
            listed = json.loads(call("--replay=-", "--list", "-ojson", stdin=recording("n1", one)).stdout)
            self.assertEqual(str(listed["containers"][0]["runtimes"][0]["cpus_if_restarted"]), count, version)
