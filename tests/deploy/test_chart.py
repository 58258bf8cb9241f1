"""What the chart grants, and what its values do."""

import functools
import json
import shutil
import tempfile
import unittest
from pathlib import Path

import yaml

import shipped
from shipped import render

PROXY = {"enabled": True, "image": {"registry": "registry.test"}}
SCRAPE_CREDENTIALS = {"authorization": {"credentials": {"name": "scraper", "key": "token"}},
                      "tlsConfig": {"serverName": "cpulens"}}
VIEWER_ROLES = ["viewer ClusterRole", "viewer Role"]
SUBJECTS = [{"kind": "Group", "name": "sre"}, {"kind": "ServiceAccount", "name": "audit", "namespace": "ci"}]
ALL_OPTIONS = {"kubeRBACProxy": PROXY, "networkPolicy": {"enabled": True}, "grafana": {"dashboard": {"enabled": True}},
               "prometheus": {"podMonitor": {"enabled": True, **SCRAPE_CREDENTIALS}, "rules": {"enabled": True}},
               "rbac": {"viewer": {"subjects": SUBJECTS}}}


def pod(objects):
    return objects["DaemonSet"]["spec"]["template"]


def agent(objects):
    return pod(objects)["spec"]["containers"][0]


def environment(objects):
    return {item["name"]: item.get("value") for item in agent(objects)["env"]}


def grants(objects, role="ClusterRole"):
    return {(verb, group, resource) for rule in objects[role]["rules"]
            for verb in rule["verbs"] for group in rule["apiGroups"] for resource in rule["resources"]}


class Privileges(unittest.TestCase):
    OWN_NODE = {("list", "", "pods"), ("watch", "", "pods"), ("get", "", "nodes")}

    def test_no_option_widens_access_to_the_host(self):
        for name, values in {"default": {}, "basic": {"tier": "basic"}, "all options": ALL_OPTIONS}.items():
            with self.subTest(name):
                spec = pod(render(values))["spec"]
                self.assertEqual([key for key in spec if key.startswith("host")], ["hostPID"])
                self.assertEqual(spec["securityContext"]["seccompProfile"], {"type": "RuntimeDefault"})
                paths = {volume["name"]: volume["hostPath"]["path"] for volume in spec["volumes"]}
                self.assertCountEqual(paths.values(), ["/proc", "/sys/fs/cgroup", "/sys/devices/system/cpu",
                                                       "/var/log/containers", "/run/cpulens"])
                for container in spec["containers"]:
                    context = container["securityContext"]
                    self.assertIs(context["privileged"], False)
                    self.assertIs(context["allowPrivilegeEscalation"], False)
                    self.assertIs(context["readOnlyRootFilesystem"], True)
                    self.assertEqual(context["capabilities"]["drop"], ["ALL"])
                    self.assertFalse([port for port in container.get("ports", []) if "hostPort" in port])
                for mount in spec["containers"][0]["volumeMounts"]:
                    expected = ("/run/cpulens", None) if mount["name"] == "state" else (
                        "/host" + paths[mount["name"]], True)
                    self.assertEqual((mount["mountPath"], mount.get("readOnly")), expected)

    def test_tiers(self):
        for tier, added in {"full": ["SYS_PTRACE", "DAC_READ_SEARCH"], "basic": None}.items():
            context = agent(render({"tier": tier}))["securityContext"]
            self.assertEqual((context["runAsUser"], context["capabilities"].get("add")), (0, added))

    def test_submounts_are_read_only_where_the_api_knows_how(self):
        for version, expected in {"1.20.3": None, "1.30.9": None, "v1.31.2-eks-7f9249a": "IfPossible"}.items():
            mounts = agent(render(kube_version=version))["volumeMounts"]
            self.assertEqual({m.get("recursiveReadOnly") for m in mounts if m.get("readOnly")}, {expected}, version)

    def test_default_role(self):
        self.assertEqual(grants(render()), self.OWN_NODE | {
            ("get", "apps", "replicasets"), ("get", "apps", "statefulsets"), ("get", "apps", "daemonsets"),
            ("get", "batch", "jobs"), ("get", "ray.io", "rayclusters")})

    def test_without_owner_lookups_the_agent_neither_may_nor_tries(self):
        objects = render({"rbac": {"ownerLookups": False}})
        self.assertEqual(grants(objects), self.OWN_NODE)
        self.assertEqual(environment(objects)["CPULENS_NO_KUBE_OWNERS"], "true")

    def test_memory_is_read_unless_that_is_turned_off_for_the_agent_and_the_plugin(self):
        self.assertNotIn("CPULENS_NO_READ_MEMORY", environment(render()))
        self.assertEqual(environment(render({"readMemory": False}))["CPULENS_NO_READ_MEMORY"], "true")

    def test_without_a_token_there_is_no_role_and_no_egress(self):
        objects = render({"serviceAccount": {"automountServiceAccountToken": False},
                          "networkPolicy": {"enabled": True}})
        self.assertCountEqual(objects, ["DaemonSet", "ServiceAccount", "NetworkPolicy", *VIEWER_ROLES])
        self.assertIs(pod(objects)["spec"]["automountServiceAccountToken"], False)
        self.assertIn("Egress", objects["NetworkPolicy"]["spec"]["policyTypes"])
        self.assertNotIn("egress", objects["NetworkPolicy"]["spec"])

    def test_the_api_can_be_found_by_name(self):
        def ports(**policy):
            rules = render({"networkPolicy": {"enabled": True, **policy}})["NetworkPolicy"]["spec"]["egress"]
            return [f"{port['port']}/{port['protocol']}" for rule in rules for port in rule["ports"]]

        own = [{"ports": [{"port": 8443, "protocol": "TCP"}]}]
        self.assertEqual(ports(), ["443/TCP", "6443/TCP", "53/UDP", "53/TCP"])
        self.assertEqual(ports(egress=own, dns=None), ["8443/TCP", "53/UDP", "53/TCP"])
        self.assertEqual(ports(egress=own, dns=False), ["8443/TCP"])


class Viewer(unittest.TestCase):
    def test_it_reads_workloads_everywhere_and_uses_the_proxy_only_beside_the_agents(self):
        objects = render()
        self.assertEqual(grants(objects, "viewer ClusterRole"), {
            ("get", "", "pods"), ("list", "", "pods"), ("list", "", "nodes"), ("get", "", "replicationcontrollers"),
            *(("get", "apps", name) for name in ("deployments", "statefulsets", "daemonsets", "replicasets")),
            ("get", "batch", "jobs"), ("get", "batch", "cronjobs")})
        self.assertEqual(grants(objects, "viewer Role"), {("get", "", "pods/proxy")})
        self.assertEqual(objects["viewer Role"]["metadata"]["namespace"], "monitoring")
        self.assertEqual([kind for kind in objects if kind.endswith("ClusterRole")],
                         ["ClusterRole", "viewer ClusterRole"])

    def test_subjects_get_both_roles(self):
        objects = render(ALL_OPTIONS)
        for kind in "ClusterRole", "Role":
            binding = objects[f"viewer {kind}Binding"]
            self.assertEqual(binding["subjects"], SUBJECTS)
            self.assertEqual(binding["roleRef"],
                             {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": "cpulens-viewer"})

    def test_turning_it_off(self):
        self.assertCountEqual(render({"rbac": {"viewer": {"create": False, "subjects": SUBJECTS}}}),
                              ["DaemonSet", "ServiceAccount", "ClusterRole", "ClusterRoleBinding"])
        self.assertCountEqual(render({"rbac": {"create": False, "viewer": {"subjects": SUBJECTS}}}),
                              ["DaemonSet", "ServiceAccount"])


class RunbookUrl(unittest.TestCase):
    def links(self, rules):
        return [alert["annotations"]["runbook_url"] for alert in shipped.alerts_of(rules).values()
                if "runbook_url" in alert["annotations"]]

    def test_there_is_none_without_a_url(self):
        self.assertEqual(self.links(shipped.RULES), [])
        # The last was once the default, so an upgrade with --reuse-values carries it.
        for value in "", None, "https://", "wiki.test/?from=https://a.test", "docs/alerts.md":
            self.assertEqual(self.links(shipped.rules_with({"runbookUrl": value})), [], value)

    def test_the_notes_say_when_the_value_is_not_used(self):
        chart = Path(self.enterContext(tempfile.TemporaryDirectory())) / "cpulens"
        shutil.copytree(shipped.CHART, chart)
        (chart / "templates/notes.yaml").write_text(
            '{kind: Notes, metadata: {name: notes}, text: {{ include "cpulens/templates/NOTES.txt" . | toJson }} }')
        for value, said in {"": False, "http://wiki.test": False, "wiki.test/alerts": True}.items():
            notes = render({"prometheus": {"rules": {"enabled": True, "runbookUrl": value}}}, chart=chart)["Notes"]
            self.assertEqual("The alerts have no runbook_url" in notes["text"], said, value)


class ReusedValues(unittest.TestCase):
    """helm upgrade --reuse-values puts the earlier chart's values in the place of values.yaml."""

    def test_what_is_unset_has_its_default(self):
        values = yaml.safe_load((shipped.CHART / "values.yaml").read_text())
        for path in ("global", "readMemory", "serveFacts", "rbac.viewer", "networkPolicy.dns", "reports",
                     "prometheus.rules.thresholds", "prometheus.rules.durations", "prometheus.rules.for"):
            *parents, name = path.split(".")
            del functools.reduce(dict.get, parents, values)[name]
        chart = Path(self.enterContext(tempfile.TemporaryDirectory())) / "cpulens"
        shutil.copytree(shipped.CHART, chart)
        (chart / "values.yaml").write_text(json.dumps(values))
        one_threshold = {"prometheus": {"rules": {"enabled": True, "thresholds": {"throttledShare": 0}}}}
        for given in {}, ALL_OPTIONS, one_threshold, {"reports": {"enabled": True}}:
            self.assertEqual(render(given, chart=chart), render(given))


class Options(unittest.TestCase):
    def test_defaults_need_no_custom_resource(self):
        objects = render()
        self.assertCountEqual(objects, ["DaemonSet", "ServiceAccount", "ClusterRole", "ClusterRoleBinding",
                                        *VIEWER_ROLES])
        self.assertEqual(agent(objects)["name"], "cpulens")
        self.assertEqual(agent(objects)["image"], f"cpulens:{shipped.VERSION}")
        self.assertEqual(agent(objects)["ports"], [{"name": "metrics", "containerPort": 9977}])
        self.assertNotIn("cpu", agent(objects)["resources"]["limits"])
        self.assertEqual(environment(objects),
                         {"NODE_NAME": None, "CPULENS_ROOT": "/host", "CPULENS_STATE_DIR": "/run/cpulens"})
        self.assertEqual(pod(objects)["metadata"]["annotations"]["prometheus.io/port"], "9977")
        affinity = pod(objects)["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        [term] = affinity["nodeSelectorTerms"]
        self.assertEqual([(item["operator"], *item["values"]) for item in term["matchExpressions"]],
                         [("NotIn", "fargate"), ("NotIn", "virtual-kubelet")])

    def test_image(self):
        digest = "sha256:" + "a" * 64
        container = agent(render({"image": {"registry": "registry.test:5000", "repository": "sre/cpulens", "tag": "x",
                                            "digest": digest, "pullPolicy": "Never"}}))
        self.assertEqual(container["image"], f"registry.test:5000/sre/cpulens:x@{digest}")
        self.assertEqual(container["imagePullPolicy"], "Never")

    def test_the_global_registry_serves_each_image_that_names_none(self):
        def images(**values):
            objects = render({"global": {"imageRegistry": "mirror.test", "ofAnotherChart": 1}, **values})
            return [container["image"].split(":")[0] for container in pod(objects)["spec"]["containers"]]
        self.assertEqual(images(kubeRBACProxy=PROXY), ["mirror.test/cpulens", "registry.test/brancz/kube-rbac-proxy"])
        self.assertEqual(images(image={"registry": "own.test"}, kubeRBACProxy={"enabled": True}),
                         ["own.test/cpulens", "mirror.test/brancz/kube-rbac-proxy"])

    def test_facts_are_served_unless_that_is_turned_off(self):
        self.assertNotIn("--no-facts", agent(render())["args"])
        self.assertIn("--no-facts", agent(render({"serveFacts": False}))["args"])

    def test_agent_settings(self):
        objects = render({"interval": "1m", "maxSeries": 2000000, "findingsOnly": True, "cgroupRoot": "/kubelet.slice",
                          "namespaces": {"include": ["*-prod", "shop"], "exclude": ["kube-*"]},
                          "extraArgs": ["--kube-refresh=10m"], "env": {"CPULENS_READ_TIMEOUT": "5s"}})
        self.assertEqual(agent(objects)["args"], [
            "--web.listen-address=:9977", "--web.health-address=:9978", "--interval=1m", "--max-series=2000000",
            "--namespace-include=*-prod", "--namespace-include=shop", "--namespace-exclude=kube-*", "--findings-only",
            "--kube-refresh=10m"])
        self.assertEqual(environment(objects)["CPULENS_CGROUP_ROOT"], "/kubelet.slice")
        self.assertEqual(environment(objects)["CPULENS_READ_TIMEOUT"], "5s")

    def test_pod_settings(self):
        placement = {"priorityClassName": "system-node-critical", "imagePullSecrets": [{"name": "pull"}],
                     "tolerations": [{"operator": "Exists"}]}
        objects = render({**placement, "updateStrategy": {"type": "OnDelete"}, "state": {"hostPath": ""},
                          "containerSecurityContext": {"seLinuxOptions": {"type": "spc_t"}}})
        spec = pod(objects)["spec"]
        self.assertEqual({key: spec[key] for key in placement}, placement)
        self.assertEqual(objects["DaemonSet"]["spec"]["updateStrategy"], {"type": "OnDelete"})
        self.assertIn({"name": "state", "emptyDir": {}}, spec["volumes"])
        self.assertEqual(agent(objects)["securityContext"]["seLinuxOptions"], {"type": "spc_t"})

    def test_renaming_keeps_references_and_the_label_that_the_plugin_needs(self):
        objects = render({**ALL_OPTIONS, "nameOverride": "lens", "namespaceOverride": "agents",
                          "commonLabels": {"team": "sre"}, "podLabels": {"app.kubernetes.io/name": "lens"}}, "prod")
        labels = pod(objects)["metadata"]["labels"]
        self.assertEqual(labels["app.kubernetes.io/name"], "cpulens")
        for kind, key in [("DaemonSet", "selector"), ("PodMonitor", "selector"), ("NetworkPolicy", "podSelector")]:
            self.assertLess(objects[kind]["spec"][key]["matchLabels"].items(), labels.items())
        for kind, item in objects.items():
            self.assertEqual(item["metadata"].get("namespace"), None if "Cluster" in kind else "agents")
            suffix = {"ConfigMap": "-dashboard", "viewer": "-viewer"}.get(kind.split()[0], "")
            self.assertEqual(item["metadata"]["name"], "prod-lens" + suffix)
            self.assertEqual(item["metadata"]["labels"]["team"], "sre")
        self.assertEqual(objects["ClusterRoleBinding"]["subjects"],
                         [{"kind": "ServiceAccount", "name": "prod-lens", "namespace": "agents"}])
        self.assertEqual(pod(objects)["spec"]["serviceAccountName"], "prod-lens")
        self.assertEqual(objects["PodMonitor"]["spec"]["namespaceSelector"], {"matchNames": ["agents"]})

    def test_pod_monitor_keeps_the_agents_labels_and_is_the_only_scrape(self):
        objects = render({"prometheus": {"podMonitor": {"enabled": True, "interval": "30s",
                                                        "relabelings": [{"action": "labeldrop", "regex": "x"}]}}})
        [endpoint] = objects["PodMonitor"]["spec"]["podMetricsEndpoints"]
        self.assertEqual([endpoint[key] for key in ("port", "honorLabels", "interval")], ["metrics", True, "30s"])
        self.assertEqual([item["action"] for item in endpoint["relabelings"]], ["replace", "labeldrop"])
        self.assertNotIn("prometheus.io/scrape", pod(objects)["metadata"]["annotations"])

    def test_the_probes_have_a_port_of_their_own(self):
        for values, port in ({}, 9978), ({"kubeRBACProxy": {**PROXY, "port": 9978}}, 9979):
            cpulens = agent(render(values))
            self.assertIn(f"--web.health-address=:{port}", cpulens["args"])
            for probe in "startupProbe", "livenessProbe", "readinessProbe":
                self.assertEqual(cpulens[probe]["httpGet"]["port"], port)

    def test_the_proxy_is_the_only_way_in(self):
        peers = [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]
        objects = render({**ALL_OPTIONS, "kubeRBACProxy": {**PROXY, "tlsSecretName": "tls"},
                          "networkPolicy": {"enabled": True, "from": peers}})
        cpulens, proxy = pod(objects)["spec"]["containers"]
        self.assertIn("--web.listen-address=127.0.0.1:9977", cpulens["args"])
        self.assertNotIn("ports", cpulens)
        self.assertEqual(cpulens["livenessProbe"]["httpGet"], {"path": "/healthz", "port": 9978, "scheme": "HTTP"})
        # With no --config-file it authorizes each path apart, so that the right to /metrics does not open /facts.
        self.assertEqual([argument for argument in proxy["args"] if not argument.startswith("--tls-")], [
            "--secure-listen-address=:8443", "--upstream=http://127.0.0.1:9977/", "--ignore-paths=/healthz,/readyz"])
        self.assertEqual(proxy["ports"], [{"name": "metrics", "containerPort": 8443}])
        self.assertEqual([mount["name"] for mount in proxy["volumeMounts"]], ["proxy-tls"])
        self.assertIn({"name": "proxy-tls", "secret": {"secretName": "tls"}}, pod(objects)["spec"]["volumes"])
        self.assertIs(proxy["securityContext"]["runAsNonRoot"], True)
        self.assertIn(("create", "authentication.k8s.io", "tokenreviews"), grants(objects))
        self.assertIn(("create", "authorization.k8s.io", "subjectaccessreviews"), grants(objects))
        self.assertEqual(objects["NetworkPolicy"]["spec"]["ingress"],
                         [{"ports": [{"port": port, "protocol": "TCP"} for port in (8443, 9978)], "from": peers}])
        [endpoint] = objects["PodMonitor"]["spec"]["podMetricsEndpoints"]
        self.assertLess({"scheme": "https", **SCRAPE_CREDENTIALS}.items(), endpoint.items())

    def test_rules_and_dashboard_are_the_plain_files(self):
        objects = render(ALL_OPTIONS)
        self.assertEqual(objects["PrometheusRule"]["spec"], shipped.RULES)
        self.assertEqual(json.loads(objects["ConfigMap"]["data"]["cpulens.json"]), shipped.DASHBOARD)
        self.assertEqual(objects["ConfigMap"]["metadata"]["labels"]["grafana_dashboard"], "1")

    def test_rule_settings(self):
        alerts = shipped.alerts_of(render({"tier": "basic", "prometheus": {"rules": {
            "enabled": True, "runbookUrl": "https://wiki.test/cpulens", "disabled": ["CpulensReplicasDisagree"],
            "additionalRuleLabels": {"team": "sre"}}}})["PrometheusRule"]["spec"])
        self.assertEqual(shipped.alerts_of(shipped.RULES).keys() - alerts.keys(),
                         {"CpulensReplicasDisagree", "CpulensAgentDenied"})
        for name, alert in alerts.items():
            self.assertEqual(alert["annotations"]["runbook_url"], f"https://wiki.test/cpulens#{name.lower()}")
            self.assertCountEqual(alert["labels"], ["severity", "team"])

    def test_mistakes_are_refused_by_name(self):
        for named, values in [
            ("tier", {"tier": "privileged"}),
            ("findingOnly", {"findingOnly": True}),
            ("hostNetwork", {"hostNetwork": True}),
            ("privileged", {"containerSecurityContext": {"privileged": True}}),
            ("capabilities", {"containerSecurityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}}),
            ("hostPath", {"state": {"hostPath": "/"}}),
            ("hostPath", {"state": {"hostPath": "/run"}}),
            ("digest", {"image": {"digest": "abc"}}),
            ("pullPolicy", {"image": {"pullPolicy": "Sometimes"}}),
            ("interval", {"interval": "10"}),
            ("maxSeries", {"maxSeries": -1}),
            ("extraArgs", {"extraArgs": "--findings-only"}),
            ("serviceAccount.name", {"serviceAccount": {"create": False}}),
            ("kubeRBACProxy.image.registry", {"kubeRBACProxy": {"enabled": True}}),
            ("port", {"kubeRBACProxy": {**PROXY, "port": 9977}}),
            ("automount", {"kubeRBACProxy": PROXY, "serviceAccount": {"automountServiceAccountToken": False}}),
            ("authorization", {"kubeRBACProxy": PROXY, "prometheus": {"podMonitor": {"enabled": True}}}),
            ("namespace", {"rbac": {"viewer": {"subjects": [{"kind": "ServiceAccount", "name": "audit"}]}}}),
            ("throttledShare", {"prometheus": {"rules": {"thresholds": {"throttledShare": 25}}}}),
            ("busyShare", {"prometheus": {"rules": {"thresholds": {"busyShare": "1.5"}}}}),
            ("usedCpus", {"prometheus": {"rules": {"thresholds": {"usedCpus": "20m"}}}}),
            ("stalledShare", {"prometheus": {"rules": {"thresholds": {"stalledShare": 5}}}}),
            ("replicaFactor", {"prometheus": {"rules": {"thresholds": {"replicaFactor": "1.0"}}}}),
            ("resolveAfter", {"prometheus": {"rules": {"durations": {"resolveAfter": "0m"}}}}),
            ("CpulensAbsent", {"prometheus": {"rules": {"for": {"CpulensAbsent": "30"}}}}),
            ("CpulensTypo", {"prometheus": {"rules": {"for": {"CpulensTypo": "30m"}}}}),
            ("no alert Typo", {"prometheus": {"rules": {"enabled": True, "disabled": ["Typo"]}}}),
        ]:
            with self.subTest(values), self.assertRaisesRegex(shipped.Rejected, named):
                render(values)
