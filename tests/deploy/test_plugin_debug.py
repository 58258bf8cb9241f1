"""kubectl-cpulens where no agent runs: what it offers, and what --debug and --debug-node do."""

import json
import re
import subprocess

from plugin_case import FORBIDDEN, HANG, PluginCase, lines
from support.processes import eventually

SILENT = lines()
NODE_POD = "node-debugger-n1-x7k2p"
CREATING = f"Creating debugging pod {NODE_POD} with container c on node n1.\n"
DELETION = ["delete", "pod", NODE_POD, "--ignore-not-found", "--wait=false"]
POD_SECURITY = 'Error from server (Forbidden): pods "x" is forbidden: violates PodSecurity "baseline:latest"'
DENIED = {"state": lines("0|Running|Completed|101:102"), "logs": lines("denied")}


def user(running="2026-01-05T10:00:00Z", **fields):
    order = ["uid", "gid", "own_uid", "pod_uid", "own_gid", "pod_gid", "own_non_root", "pod_non_root"]
    return lines("|".join([running, *(str(fields.get(name, "")) for name in order), ""]))


def ended(status):
    return lines(f"{status}|Running|{'Error' if status else 'Completed'}|")


ANSWERS = {"pod": lines("shop|n1|Running|app||"), "agents": SILENT, "user": user(),
           "general": SILENT, "debug": (CREATING, "", 0), "state": ended(0), "logs": lines("report"), "delete": SILENT}


class DebugCase(PluginCase):
    answers = ANSWERS

    def debug(self, line, **answers):
        return self.plugin(f"shop/x --image=r.example/cpulens:1 {line}", **answers)

    def requests(self):
        """The profile of each kubectl debug, and the users that their custom profiles name."""
        contexts = [json.loads(line)["securityContext"] for line in self.read("input").split()]
        return ([re.findall(r"--profile=(\w+)", " ".join(call))[-1] for call in self.calls("debug")],
                [(context["runAsUser"], context["runAsGroup"], context["runAsNonRoot"]) for context in contexts])


class Offer(DebugCase):
    def paste(self, **environment):
        """Runs the offered commands in a shell, and returns kubectl's arguments."""
        commands = "\n".join(line for line in self.stderr.splitlines() if line.startswith("  "))
        subprocess.run(["bash", "-c", commands], stdin=subprocess.DEVNULL, capture_output=True, check=False,
                       env={"PATH": f"{self.fake}/bin:/usr/bin:/bin", "FAKE": self.fake, **environment})
        return self.calls("debug")

    def test_nothing_is_created_without_a_flag(self):
        for agents in SILENT, FORBIDDEN, lines("sre|Pending||False|n1|a1|"):
            self.assert_error(self.debug("", agents=agents), "--debug for a container that stays")
            self.assertEqual({call.split("\t")[0] for call in self.read("calls").splitlines()}, {"get"})

    def test_the_commands_can_be_pasted(self):
        self.debug("--context 'a $(b)' --what-if 'env=A=b; c'", user=user(own_uid=7, pod_gid=8))
        context, image, what_if = "--context=a $(b)", "--image=r.example/cpulens:1", "--what-if=env=A=b; c"
        run = ["--attach", "--", "/usr/bin/cpulens"]
        in_pod, on_node = self.paste()
        name = in_pod[in_pod.index("-c") + 1]
        self.assertEqual(in_pod, [context, "debug", "-n=shop", "x", "--target=app", "--profile=restricted",
                                  "--custom=/dev/stdin", image, "-c", name, *run, "--list", what_if, "--output=text"])
        self.assertEqual(on_node, [context, "debug", "node/n1", "--profile=sysadmin", image, *run, "--inspect=shop/x",
                                   what_if, "--output=text"])
        self.assertEqual(self.calls("logs") + self.calls("delete"), [
            [context, "logs", "-n=shop", "x", "-c", name], [context, "logs", NODE_POD],
            [context, "delete", "pod", NODE_POD]])
        self.assertEqual(self.requests()[1], [(7, 8, True)])

    def test_there_is_no_default_image(self):
        self.assert_error(self.plugin("shop/x"), "--image or CPULENS_DEBUG_IMAGE")
        self.assertEqual(self.paste(), [])
        self.assertEqual(["--image=mine" in call for call in self.paste(CPULENS_DEBUG_IMAGE="mine")], [True, True])

    def test_an_audit_points_to_one_pod(self):
        self.assert_error(self.plugin("-A"), "kubectl cpulens NAMESPACE/POD")


class EphemeralContainer(DebugCase):
    def test_stdout_is_the_report_and_the_status_is_the_containers(self):
        log = lines("cpulens: a note", "{", '  "a": "\\n"', "}")
        result = self.debug("--debug -ojson", logs=log, state=lines("|Running|ContainerCreating|"),
                            **{"state.next": ended(1)})
        self.assertEqual(result, (1, '{\n  "a": "\\n"\n}\n'))
        self.assertRegex(self.stderr, "stays in the spec of shop/x\ncpulens: a note\n")
        [request], [logs] = self.calls("debug"), self.calls("logs")
        self.assertEqual(request, ["debug", "-n=shop", "x", "--target=app", "--profile=general", "--custom=/dev/stdin",
                                   "--image=r.example/cpulens:1", logs[-1],
                                   "--env=CPULENS_DENIED_USER_FILE=/dev/termination-log", "--", "/usr/bin/cpulens",
                                   "--list", "--output=json"])
        self.assertEqual(self.debug("--debug --strict", state=ended(3)), (3, "report\n"))

    def test_the_target_is_chosen_as_kubectl_exec_does(self):
        for option, annotation, target in [("", "", "app"), ("", "db", "db"), ("", "app db", "app"), ("", "*", "app"),
                                           ("-c mesh", "db", "mesh")]:
            self.debug(f"--debug {option}", pod=lines(f"shop|n1|Running|app db|mesh|{annotation}"))
            [request] = self.calls("debug")
            self.assertEqual((request[3], f"--container={target}" in request[-2:]), (f"--target={target}", True))
            self.assertEqual("-c chooses among: app db mesh" in self.stderr, not option)

    def test_it_runs_as_the_targets_user(self):
        for fields, profile, custom in [
            (dict(pod_uid=7, pod_gid=8), "restricted", [(7, 8, True)]),
            (dict(pod_uid=7, own_uid=9), "restricted", [(9, 9, True)]),
            (dict(pod_uid=7, uid=7, gid=0), "restricted", [(7, 0, True)]),
            (dict(own_non_root="true"), "restricted", [(65534, 65534, True)]),
            (dict(pod_non_root="true", own_non_root="false"), "general", [(0, 0, False)]),
            (dict(pod_uid=7, own_uid=0), "general", [(0, 0, False)]),
        ]:
            self.debug("--debug", user=user(**fields))
            self.assertEqual(self.requests(), ([profile], custom), fields)

    def test_a_refused_capability_and_a_wrong_guess_are_each_tried_again_once(self):
        result = self.debug("--debug", general=("", POD_SECURITY, 1), **DENIED, **{"logs.next": lines("report")})
        profiles, users = self.requests()
        self.assertEqual((result, profiles, users[-1]),
                         ((0, "report\n"), ["general", "baseline", "restricted"], (101, 102, True)))
        self.assertEqual(self.debug("--debug", user=user(pod_uid=7, pod_gid=8), **DENIED), (0, "denied\n"))
        self.assertEqual(len(self.calls("debug")), 1)

    def test_failures_never_look_like_a_warning(self):
        for option, answers, message, requests in [
            ("-c db", {}, "has no container db, only: app", 0),
            ("--debug-node", {}, "cannot go with", 0),
            ("", {"user": user(running="")}, "container app of shop/x is not running", 0),
            ("", {"general": FORBIDDEN, "debug": ("", POD_SECURITY, 1)}, "violates PodSecurity", 2),
            ("", {"state": lines("|Running|ErrImagePull|not \x1bfound")}, "cannot start: ErrImagePull: not ?found", 1),
            ("", {"state": ended(2), "logs": lines("Unknown flag")}, "Unknown flag", 1),
            ("", {"state": ended(3)}, "status 3", 1),
            ("", {"state": ended(1), "logs": lines("exec /usr/bin/cpulens: exec format error")}, "format error", 1),
            ("", {"state": ended(1), "logs": FORBIDDEN}, "cannot get the log", 1),
        ]:
            with self.subTest(message):
                self.assert_error(self.debug(f"--debug {option}", **answers), message)
                self.assertEqual(len(self.calls("debug")), requests)


class NodePod(DebugCase):
    def test_it_inspects_the_pod_and_is_deleted(self):
        self.assertEqual(self.debug("--debug-node --agent-namespace=sre -c db", state=ended(1)), (1, "report\n"))
        [request], [logs] = self.calls("debug"), self.calls("logs")
        self.assertEqual(request, ["debug", "-n=sre", "node/n1", "--profile=sysadmin",
                                   "--image=r.example/cpulens:1", logs[-1], "--", "/usr/bin/cpulens",
                                   "--inspect=shop/x", "--container=db", "--output=text"])
        self.assertEqual(logs[:-1], ["logs", NODE_POD, "-n=sre"])
        self.assertEqual(self.calls("delete"), [[*DELETION[:3], "-n=sre", *DELETION[3:]]])

    def test_it_is_deleted_after_a_failure(self):
        for answers, message in [({"state": lines("|Pending|ImagePullBackOff|no")}, "ImagePullBackOff"),
                                 ({"state": lines("|Failed|OutOfpods|full")}, "has ended: OutOfpods full"),
                                 ({"state": lines("|Pending|ContainerCreating|")}, "not ended in time"),
                                 ({"debug": (CREATING, "connection reset", 1)}, "connection reset")]:
            with self.subTest(message):
                timeout = "1s" if message == "not ended in time" else "1m"
                self.assert_error(self.debug(f"--debug-node --timeout={timeout}", **answers), message)
                self.assertEqual(self.calls("delete"), [DELETION])

    def test_it_is_deleted_on_ctrl_c(self):
        process = self.start("shop/x --debug-node --image=i", {"state": HANG})
        eventually(lambda: self.assertTrue(self.read("hanging")), 30, 0.02)
        self.assertEqual((self.press_ctrl_c(process), self.calls("delete")), ((130, ""), [DELETION]))

    def test_refusals_say_what_to_do(self):
        self.assert_error(self.debug("--debug-node", debug=(CREATING, POD_SECURITY, 1)), "--agent-namespace chooses")
        self.assertEqual(self.calls("delete"), [])
        self.assertEqual(self.debug("--debug-node", delete=FORBIDDEN), (0, "report\n"))
        self.assertIn(f"run: kubectl delete pod {NODE_POD}\n", self.stderr)
