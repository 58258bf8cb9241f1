"""kubectl-cpulens --sample, on each route to one pod."""

import tempfile

from plugin_case import FORBIDDEN, HANG, lines
from support.processes import eventually
from test_plugin_debug import DELETION, DebugCase, ended

AGENT = {"agents": lines("sre|Running||True|n1|a1|"), "exec": FORBIDDEN}
RUNNING = lines("|Running||")
FIRST, SECOND = "cpulens: sampling for 10s\n", "cpulens: 5s left\n"


class Sample(DebugCase):
    def watch(self, line, answers):
        """Lets the call end only once its first message has come. Returns its status, its output and its messages."""
        messages = self.enterContext(tempfile.NamedTemporaryFile("r"))
        process = self.start(line, answers, stderr=self.enterContext(open(messages.name, "a")))
        try:
            eventually(lambda: self.assertEqual(self.read(messages.name), FIRST), 30, 0.02)
        finally:
            (self.fake / "seen").touch()
        return *self.end(process), messages.read()

    def test_the_agents_progress_shows_while_it_runs(self):
        result = self.watch("shop/x --sample 10s", AGENT | {"exec": ("report", FIRST.strip(), "until seen")})
        self.assertEqual(result, (0, "report", FIRST))
        self.assertEqual(self.calls("exec")[0][-3:], ["--sample=10s", "--output=text", "--inspect=shop/x"])

    def test_a_recording_does_not_stand_in(self):
        self.has_cpulens = True
        self.assert_error(self.debug("--sample 10s", **AGENT), "pods/exec, or --debug-node")
        self.assertEqual(self.calls()[-1][0], "exec")

    def test_with_no_agent_only_the_node_is_offered(self):
        self.assert_error(self.debug("--sample 10s"), "--inspect=shop/x --sample=10s")
        self.assertNotIn("--target", self.stderr)

    def test_a_node_pods_progress_shows_while_it_runs_and_once(self):
        # The stream ends early, so the second message comes only with the whole log.
        result = self.watch("shop/x --sample=10s --debug-node --image=i", {
            "state": RUNNING, "state.next": ended(1), "follow": (FIRST, "", "until seen"),
            "logs": (f"{FIRST}{SECOND}report\n", "", 0)})
        self.assertEqual(result, (1, "report\n", FIRST + SECOND))
        self.assertEqual((self.calls("debug")[0][-2], self.calls("delete")), ("--sample=10s", [DELETION]))

    def test_the_report_needs_no_stream(self):
        result = self.debug("--sample 1.5m --debug-node", state=RUNNING, follow=FORBIDDEN,
                            logs=(f"{FIRST}report\n", "", 0), **{"state.next": ended(0)})
        self.assertEqual((result, self.stderr), ((0, "report\n"), FIRST))

    def test_the_timeout_allows_for_the_sample(self):
        self.assert_error(self.debug("--sample 0m01s --timeout 1s --debug-node", state=RUNNING, follow=HANG),
                          "has not ended in time")
        self.assertEqual(self.calls("delete"), [DELETION])

    def test_ctrl_c_ends_the_stream_and_deletes_the_pod(self):
        process = self.start("shop/x --sample 1m --debug-node --image=i", {"state": RUNNING, "follow": HANG})
        eventually(lambda: self.assertTrue(self.read("hanging")), 30, 0.02)
        self.assertEqual((self.press_ctrl_c(process), self.calls("delete")), ((130, ""), [DELETION]))
