"""kubectl-cpulens on one pod, with a fake kubectl and bash as the only programs on its PATH."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from shipped import ROOT

AGENT = "monitoring|cpulens-a|Running||True"
ANSWERS = {"pod": ("shop|n1|Running", "", 0), "agents": (AGENT, "", 0), "exec": ("report", "", 0)}


def write_answers(folder, answers):
    """An answer is a fake's (stdout, stderr, status)."""
    for call, answer in answers.items():
        for suffix, content in zip(("stdout", "stderr", "status"), answer):
            (folder / f"{call}.{suffix}").write_text(str(content))


def plugin(*arguments, env=None, kubectl=True, **answers):
    """Runs it. The result's `calls` holds kubectl's arguments."""
    with tempfile.TemporaryDirectory() as name:
        fake = Path(name)
        (fake / "bash").symlink_to(shutil.which("bash"))
        if kubectl:
            (fake / "kubectl").symlink_to(Path(__file__).resolve().with_name("fake-kubectl"))
        (fake / "calls").touch()
        write_answers(fake, ANSWERS | answers)
        result = subprocess.run([ROOT / "deploy/kubectl-cpulens", *arguments], capture_output=True, text=True,
                                env={"PATH": name, "FAKE": name, **(env or {})}, timeout=30, check=False)
        result.calls = [line.split("\t") for line in (fake / "calls").read_text().splitlines()]
        return result


class Plugin(unittest.TestCase):
    def assert_error(self, result, message):
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(message, result.stderr)

    def test_inspects_in_the_agent_on_the_pods_node(self):
        result = plugin("-n", "shop", "ignite-0")
        self.assertEqual((result.returncode, result.stdout), (0, "report"))
        pod, agents, run = result.calls
        self.assertEqual(pod[:-1], ["get", "pod", "ignite-0", "--namespace=shop"])
        self.assertEqual(agents[:-1], ["get", "pods", "--all-namespaces", "--selector=app.kubernetes.io/name=cpulens",
                                       "--field-selector=spec.nodeName=n1"])
        self.assertEqual(run, ["exec", "--namespace=monitoring", "cpulens-a", "--container=cpulens", "--",
                               "/usr/bin/cpulens", "--inspect=shop/ignite-0"])

    def test_ways_to_name_the_pod(self):
        for line in ["ignite-0 -n shop", "-nshop ignite-0", "-n=shop ignite-0", "--namespace=shop ignite-0",
                     "--namespace shop pod/ignite-0", "shop/ignite-0", "-n shop shop/ignite-0"]:
            self.assertEqual(plugin(*line.split()).calls[0][:-1], ["get", "pod", "ignite-0", "--namespace=shop"], line)

    def test_a_pod_wins_over_a_workload_of_the_same_spelling(self):
        for line in ["jobs/x", "-n jobs jobs/x", "jobs/pod/x", "-n jobs Pod/x", "-n jobs pod x"]:
            result = plugin(*line.split(), pod=("jobs|n1|Running", "", 0))
            pod, _, run = result.calls
            self.assertEqual((pod[:-1], run[-1]), (["get", "pod", "x", "--namespace=jobs"], "--inspect=jobs/x"), line)
            self.assertEqual((result.returncode, result.stdout), (0, "report"))
        result = plugin("jobs/x", pod=("", "Unable to connect to the server", 1))
        self.assert_error(result, "Unable to connect")
        self.assertEqual(len(result.calls), 1)

    def test_status_3_is_an_answer_only_with_strict(self):
        unknown = ("report", "command terminated with exit code 3", 3)
        result = plugin("x", "--strict", exec=unknown)
        self.assertEqual((result.returncode, result.calls[2][-2]), (3, "--strict"))
        self.assertEqual(plugin("x", exec=unknown).returncode, 2)

    def test_the_namespace_defaults_to_the_contexts(self):
        pod, _, run = plugin("ignite-0").calls
        self.assertEqual(pod[:-1], ["get", "pod", "ignite-0"])
        self.assertEqual(run[-1], "--inspect=shop/ignite-0")

    def test_options_reach_kubectl_and_the_agent(self):
        calls = plugin("--context", "eu", "--kubeconfig=/a b/config", "-ojson", "--what-if=request=2,limit=none",
                       "-c", "app", "ignite-0").calls
        self.assertEqual([call[:2] for call in calls], 3 * [["--context=eu", "--kubeconfig=/a b/config"]])
        self.assertEqual(calls[2][-4:-1], ["--output=json", "--what-if=request=2,limit=none", "--container=app"])

    def test_the_agents_namespace_can_be_given(self):
        self.assertIn("--namespace=sre", plugin("x", "--agent-namespace", "sre").calls[1])
        self.assertIn("--namespace=sre", plugin("x", env={"CPULENS_NAMESPACE": "sre"}).calls[1])

    def test_the_agents_status_and_messages_pass_through_without_kubectls_remark(self):
        for status in (1, 2):
            result = plugin("x", exec=("report", f"note\ncommand terminated with exit code {status}", status))
            self.assertEqual((result.returncode, result.stdout, result.stderr.strip()), (status, "report", "note"))

    def test_in_a_rollout_it_prefers_a_ready_agent_that_is_staying(self):
        leaving, starting = "monitoring|old|Running|2026-01-05T10:00:00Z|True", "monitoring|new|Running||False"
        for agents, expected in [([leaving, AGENT], "cpulens-a"), ([AGENT, leaving], "cpulens-a"),
                                 ([starting, leaving], "old"), (["monitoring|next|Pending||", starting], "new")]:
            self.assertEqual(plugin("x", agents=("\n".join(agents), "", 0)).calls[2][2], expected)

    def test_failures_are_explained_and_never_look_like_a_warning(self):
        for message, answers in {
            'pods "x" not found': {"pod": ("", 'Error from server (NotFound): pods "x" not found', 1)},
            "shop/x is not on a node yet": {"pod": ("shop||Pending", "", 0)},
            "shop/x has ended (Succeeded)": {"pod": ("shop|n1|Succeeded", "", 0)},
            "pass --agent-namespace": {"agents": ("", "Error from server (Forbidden)", 1)},
            "no cpulens agent on node n1": {"agents": ("", "", 0)},
            "monitoring/cpulens-a on node n1 is Pending": {"agents": ("monitoring|cpulens-a|Pending||False", "", 0)},
            "in both monitoring and tenant": {"agents": (AGENT + "\ntenant|lookalike|Running||True", "", 0)},
            "pods/exec": {"exec": ("", "Error from server (Forbidden)", 1)},
            "ended with status 137": {"exec": ("", "command terminated with exit code 137", 137)},
        }.items():
            with self.subTest(message):
                self.assert_error(plugin("x", **answers), message)
        self.assert_error(plugin("x", kubectl=False), "kubectl is not on the PATH")

    def test_usage_errors_call_nothing(self):
        for line, message in {"": "name a pod", "shop/": "name a pod", "a b": "expected one pod",
                              "x -n": "-n needs a value", "x --output=": "--output needs a value",
                              "--list": "unknown option --list", "-n web shop/x": "contradicts",
                              "-c app": "name a pod", "-n shop shop/": "name a pod", "-A=false": "name a pod",
                              "-n web shop/deploy/x": "contradicts", "a/b/c/d": "expected [NAMESPACE/]POD",
                              "-A x": "cannot go with --all-namespaces", "-l a=b x": "cannot go with --selector",
                              "-A -o yaml": "--output takes", "-A --parallel 0": "--parallel takes",
                              "-A --timeout 1h": "--timeout takes", "x --save d": "--save goes with an audit",
                              "x --baseline .": "--baseline goes with an audit",
                              "-A --baseline=. --what-if limit=2": "--baseline cannot go with --what-if",
                              "-A --baseline . --baseline no/such": "cannot read the baseline no/such",
                              "-n shop --sample 10s": "--sample goes with one pod",
                              "Deployment/x --sample 10s": "--sample goes with one pod",
                              "x --sample 10s --debug": "use --debug-node in place of --debug",
                              "-A --strict=yes": "true or false"}.items():
            with self.subTest(line):
                result = plugin(*line.split())
                self.assert_error(result, message)
                self.assertEqual(result.calls, [])

    def test_help(self):
        result = plugin("--help", kubectl=False)
        self.assertEqual(result.returncode, 0)
        for words in "Usage: kubectl cpulens", "--sample TIME", "--baseline PATH":
            self.assertIn(words, result.stdout)
