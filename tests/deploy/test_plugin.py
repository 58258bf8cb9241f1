"""kubectl-cpulens on one pod, with a fake kubectl and bash as the only programs on its PATH."""

from plugin_case import FORBIDDEN, PluginCase, lines
from shipped import ROOT


def agent(name="cpulens-a", home="monitoring", phase="Running", leaving="", ready="True"):
    return f"{home}|{phase}|{leaving}|{ready}|n1|{name}|"


class Plugin(PluginCase):
    programs = []
    answers = {"pod": lines("shop|n1|Running|app||"), "agents": lines(agent()), "exec": ("report", "", 0)}

    def test_inspects_in_the_agent_on_the_pods_node(self):
        self.assertEqual(self.plugin("-n shop ignite-0"), (0, "report"))
        pod, agents, run = self.calls()
        self.assertEqual(pod[:4], ["get", "pod", "ignite-0", "-n=shop"])
        self.assertEqual(agents[:-1], ["get", "pods", "-A", "-l=app.kubernetes.io/name=cpulens",
                                       "--field-selector=spec.nodeName=n1"])
        self.assertEqual(run, ["exec", "-n=monitoring", "--container=cpulens", "cpulens-a", "--", "/usr/bin/cpulens",
                               "--output=text", "--inspect=shop/ignite-0"])

    def test_ways_to_name_the_pod(self):
        for line in ["ignite-0 -n shop", "-nshop ignite-0", "-n=shop ignite-0", "--namespace=shop ignite-0",
                     "--namespace shop pod/ignite-0", "shop/ignite-0", "-n shop shop/ignite-0"]:
            self.plugin(line)
            self.assertEqual(self.calls()[0][:4], ["get", "pod", "ignite-0", "-n=shop"], line)

    def test_a_pod_wins_over_a_workload_of_the_same_spelling(self):
        for line in ["jobs/x", "-n jobs jobs/x", "jobs/pod/x", "-n jobs Pod/x", "-n jobs pod x"]:
            self.assertEqual(self.plugin(line, pod=lines("jobs|n1|Running")), (0, "report"))
            pod, _, run = self.calls()
            self.assertEqual((pod[:4], run[-1]), (["get", "pod", "x", "-n=jobs"], "--inspect=jobs/x"), line)

    def test_status_3_is_an_answer_only_with_strict(self):
        unknown = ("report", "command terminated with exit code 3", 3)
        self.assertEqual((self.plugin("x --strict", exec=unknown)[0], self.calls()[2][-2]), (3, "--strict"))
        self.assertEqual(self.plugin("x", exec=unknown)[0], 2)

    def test_the_namespace_defaults_to_the_contexts(self):
        self.plugin("ignite-0")
        pod, _, run = self.calls()
        self.assertEqual((pod[:-1], run[-1]),
                         (["get", "pod", "ignite-0", "--ignore-not-found"], "--inspect=shop/ignite-0"))

    def test_options_reach_kubectl_and_the_agent(self):
        self.plugin("--context eu '--kubeconfig=/a b/config' -ojson --what-if=request=2,limit=none -c app ignite-0")
        self.assertEqual([call[:2] for call in self.calls()], 3 * [["--context=eu", "--kubeconfig=/a b/config"]])
        self.assertEqual(self.calls()[2][-4:-1], ["--what-if=request=2,limit=none", "--container=app", "--output=json"])

    def test_the_agents_namespace_can_be_given(self):
        self.plugin("x --agent-namespace sre")
        self.assertIn("-n=sre", self.calls()[1])
        self.environment = {"CPULENS_NAMESPACE": "ops"}
        self.plugin("x")
        self.assertIn("-n=ops", self.calls()[1])

    def test_the_agents_status_and_messages_pass_through_without_kubectls_remark(self):
        for status in (1, 2):
            messages = f"cpulens: a\ncommand terminated with exit code {status}"
            result = self.plugin("x", exec=("report", messages, status))
            self.assertEqual((result, self.stderr), ((status, "report"), "cpulens: a\n"))

    def test_in_a_rollout_it_prefers_a_ready_agent_that_is_staying(self):
        leaving, starting = agent("old", leaving="2026-01-05T10:00:00Z"), agent("new", ready="False")
        for agents, expected in [([leaving, agent()], "cpulens-a"), ([starting, agent(), leaving], "cpulens-a"),
                                 ([starting, leaving], "old"), ([agent(phase="Pending", ready=""), starting], "new")]:
            self.plugin("x", agents=lines(*agents))
            self.assertEqual(self.calls()[2][3], expected)

    def test_failures_are_explained_and_never_look_like_a_warning(self):
        for message, answers in {
            "Unable to connect": {"pod": ("", "Unable to connect to the server", 1)},
            "no pod x; for what has ended, add --since 24h": {"pod": lines()},
            "shop/x is not on a node yet": {"pod": lines("shop||Pending")},
            "shop/x has ended (Succeeded); for what": {"pod": lines("shop|n1|Succeeded")},
            "--agent-namespace": {"agents": FORBIDDEN},
            "no cpulens agent runs on node n1": {"agents": lines(agent(phase="Pending"))},
            "in monitoring and tenant": {"agents": lines(agent(), agent(home="tenant"))},
            "pods/exec": {"exec": FORBIDDEN},
            "exit code 137": {"exec": ("", "command terminated with exit code 137", 137)},
        }.items():
            with self.subTest(message):
                self.assert_error(self.plugin("x", user=lines(), **answers), message)
        self.kubectl = None
        self.assert_error(self.plugin("x"), "kubectl is not on the PATH")

    def test_usage_errors_call_nothing(self):
        for line, message in {"": "name a pod", "shop/": "expected [NAMESPACE/]POD", "a b": "expected one pod",
                              "x -n": "-n needs a value", "x --output=": "--output needs a value",
                              "--list": "unknown option --list", "-n web shop/x": "contradicts",
                              "-c app": "name a pod", "-n shop ''": "name a pod", "-A=false": "name a pod",
                              "-n web shop/deploy/x": "contradicts", "a/b/c/d": "expected [NAMESPACE/]POD",
                              "-A x": "cannot go with --all-namespaces", "-l a=b x": "or --selector",
                              "-A -o yaml": "other than yaml", "-A --parallel 0": "other than 0",
                              "-A --timeout 1h": "other than 1h", "x --save d": "go with an audit",
                              "x --baseline .": "go with an audit", "-A --since '1h&x=y'": "--since needs a value",
                              "-A --since 24": "--since needs a value", "-n shop --sample 10s": "go with one pod",
                              "-n shop Deployment/x --sample 10s": "go with one pod",
                              "-A --debug --image=i": "go with one pod", "x --debug": "--image or CPULENS_DEBUG_IMAGE",
                              "x --sample 10s --debug": "use --debug-node in place of --debug",
                              "-A --strict=yes": "true or false"}.items():
            with self.subTest(line):
                self.assert_error(self.plugin(line), message)
                self.assertEqual(self.calls(), [])

    def test_help(self):
        self.kubectl = None
        status, text = self.plugin("--help")
        self.assertEqual(status, 0)
        for words in "Usage: kubectl cpulens", "--sample TIME", "--baseline PATH":
            self.assertIn(words, text)

    def test_it_stays_small(self):
        script = (ROOT / "deploy/kubectl-cpulens").read_text().splitlines()
        self.assertLessEqual(len(script), 400)
        self.assertLessEqual(max(map(len, script)), 120)
