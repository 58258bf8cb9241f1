"""What reports.enabled adds to the chart, and what it refuses."""

import unittest

from shipped import Rejected, render
from support.agent import call
from test_chart import PROXY, grants, pod

ON = {"reports": {"enabled": True}}
READS = {"get", "list", "watch"}


def job_pod(objects):
    return objects["reports CronJob"]["spec"]["jobTemplate"]["spec"]["template"]


class Reports(unittest.TestCase):
    def test_the_job_writes_nothing_but_reports_and_the_agent_nothing(self):
        objects = render(ON)
        granted = grants(objects, "reports ClusterRole")
        self.assertEqual({(group, resource) for verb, group, resource in granted if verb not in READS},
                         {("cpulens.io", "cpureports")})
        self.assertEqual([resource for _, _, resource in granted if "/" in resource or resource == "secrets"], [])
        self.assertEqual(grants(objects, "reports Role"), {("get", "", "pods/proxy")})
        self.assertEqual((grants(objects), objects["DaemonSet"]), (grants(render()), render()["DaemonSet"]))
        for binding in "reports ClusterRoleBinding", "reports RoleBinding":
            self.assertEqual(objects[binding]["subjects"],
                             [{"kind": "ServiceAccount", "name": "cpulens-reports", "namespace": "monitoring"}])

    def test_the_role_view_may_read_them(self):
        objects = render(ON)
        labels = objects["reader ClusterRole"]["metadata"]["labels"]
        self.assertEqual(labels["rbac.authorization.k8s.io/aggregate-to-view"], "true")
        reads = {(verb, "cpulens.io", "cpureports") for verb in READS}
        self.assertEqual(grants(objects, "reader ClusterRole"), reads)
        self.assertLess(reads, grants(objects, "viewer ClusterRole"))

    def test_its_pod_has_nothing_of_the_host_and_cannot_pass_for_an_agent(self):
        name = "app.kubernetes.io/name"
        objects = render({"reports": {"enabled": True, "podLabels": {name: "cpulens"}}, "fullnameOverride": 63 * "a"})
        spec = job_pod(objects)["spec"]
        self.assertEqual([key for key in spec if key.startswith("host") or key == "volumes"], [])
        self.assertTrue(spec["securityContext"]["runAsNonRoot"])
        self.assertEqual(spec["containers"][0]["securityContext"]["capabilities"], {"drop": ["ALL"]})
        self.assertNotEqual(spec["serviceAccountName"], pod(objects)["spec"]["serviceAccountName"])
        self.assertEqual(job_pod(objects)["metadata"]["labels"][name], "cpulens-reports")
        self.assertLessEqual(len(objects["reports CronJob"]["metadata"]["name"]), 52)

    def test_cpulens_takes_its_arguments(self):
        [container] = job_pod(render({"reports": {"enabled": True, "extraArgs": ["--qps=50"]}}))["spec"]["containers"]
        self.assertIn("--cluster needs kubectl on the PATH, a pod's service account", call(*container["args"]).stderr)

    def test_a_network_policy_lets_it_reach_what_the_agents_reach(self):
        objects = render(ON | {"networkPolicy": {"enabled": True}})
        policy = objects["reports NetworkPolicy"]["spec"]
        self.assertEqual(policy["egress"], objects["NetworkPolicy"]["spec"]["egress"])
        self.assertLess(policy["podSelector"]["matchLabels"].items(), job_pod(objects)["metadata"]["labels"].items())

    def test_what_cannot_work_is_refused_with_the_cause(self):
        for values, cause in [({"serveFacts": False}, "needs serveFacts"),
                              ({"extraArgs": ["--no-facts"]}, "serveFacts"),
                              ({"kubeRBACProxy": PROXY}, "passes on no token"),
                              ({"networkPolicy": {"enabled": True, "egress": []}}, "networkPolicy.egress"),
                              ({"reports": {"enabled": True, "serviceAccount": {"name": "cpulens"}}}, "must differ"),
                              ({"reports": {"enabled": True, "serviceAccount": {"create": False}}}, "is required")]:
            with self.assertRaisesRegex(Rejected, cause):
                render(ON | values)
