"""--since on recordings."""

import json
import unittest

import yaml

from fleet.made_up import audit, day_recording, names, recording, replica, with_past
from support.agent import call

FIXED = "go@1.25.1"


def run_of_job(number, hours_ago, **more):
    job = replica("report", f"report-2900000{number}-xkcdq", owner="CronJob", **more)
    return with_past(job, [2, 2], [0.5, 0.5 + number / 100], hours_ago)


def rollout():
    """Two pods that count 16 are replaced by two that count 2, six hours ago."""
    old = [with_past(replica("orders", f"orders-7f9c{i}"), [1] * 216, [0] * 100 + [0.6 - i / 10], 6) for i in (1, 2)]
    return old + [with_past(replica("orders", f"orders-5d4b{i}", runtime=FIXED), [1] * 72) for i in (1, 2)]


def patches(*arguments, stdin):
    return list(yaml.safe_load_all(call(*arguments, "--since=24h", "-o", "patch", stdin=stdin).stdout))


class Audit(unittest.TestCase):
    def test_a_jobs_runs_make_one_row_whose_figures_are_those_of_a_run(self):
        stream = day_recording("n1", run_of_job(1, 9), run_of_job(3, 1)) + day_recording("n2", run_of_job(2, 5))
        [row] = audit("--since=24h", "--workload=cj/report", stdin=stream)["workloads"]
        self.assertEqual((row["replicas"], row["ended_replicas"], row["load"]["state"]), (3, 3, "at_limit"))
        self.assertAlmostEqual(row["load"]["usage_cpus"], 2, 3)
        self.assertAlmostEqual(row["harm_cpus"], 2 * 0.51, 3)
        self.assertEqual((row["worst"]["pod"], row["worst"]["from"]),
                         ("report-29000003-xkcdq", "2026-01-05T08:55:00.000Z"))
        [patch] = patches("--audit", "-", stdin=stream)
        [container] = patch["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
        self.assertEqual([variable["name"] for variable in container["env"]], ["GOMAXPROCS"])
        self.assertEqual(audit("--since=6h", stdin=stream)["workloads"][0]["replicas"], 2)

    def test_without_it_the_past_changes_nothing_and_is_suggested(self):
        web = replica("web", throttled=1)
        plain = audit(stdin=recording("n1", web))
        stream = day_recording("n1", with_past(web, [0] * 10), run_of_job(1, 1))
        self.assertEqual(audit(stdin=stream), plain)
        for arguments in ["--audit", "-", "--workload=cj/report"], ["--replay", "-", "--inspect=shop/report"]:
            done = call(*arguments, stdin=stream)
            self.assertEqual(done.returncode, 2)
            self.assertIn("--since 24h", done.stderr)

    def test_a_rollout_shows_and_what_it_cured_gets_no_patch(self):
        stream = day_recording("n1", *rollout())
        [row] = audit("--since=24h", stdin=stream)["workloads"]
        [change] = row["count_changes"]
        self.assertEqual((change["time"], change["cpus_before"], change["cpus"]), ("2026-01-05T04:00:00.000Z", 16, 2))
        self.assertAlmostEqual(row["load"]["usage_cpus"], 2, 3)
        self.assertEqual([(one["kind"], one["superseded"]) for one in row["findings"]], [("exceeds_limit", True)])
        for arguments in ["--audit", "-"], ["--replay", "-", "--list"], ["--replay", "-", "--inspect=deploy/orders"]:
            text = call(*arguments, "--since=24h", stdin=stream).stdout
            self.assertIn("at 2026-01-05T04:00Z the count of go went from 16 to 2", text)
            self.assertIn("5m from 2026-01-04T18:20Z: bursts, stalled for 50%", text)
            self.assertEqual(patches(*arguments, stdin=stream), [])

    def test_a_patch_is_for_the_workload_as_it_is_now(self):
        stream = day_recording("n1", run_of_job(9, 9, limit=1), run_of_job(1, 1, limit=4))
        [row] = audit("--since=24h", stdin=stream)["workloads"]
        self.assertEqual(row["worst"]["pod"], "report-29000009-xkcdq")
        self.assertIn("may use 4", row["findings"][0]["why"])

    def test_a_quiet_day_with_a_bad_hour_is_not_called_hardly_throttled(self):
        def advice(*stalled_by_replica):
            pods = [with_past(replica("orders", f"orders-{i}"), [0.3] * 279 + [2] * 9, stalled)
                    for i, stalled in enumerate(stalled_by_replica)]
            [row] = audit("--since=24h", stdin=day_recording("n1", *pods))["workloads"]
            self.assertEqual(row["load"]["state"], "quiet")
            return row["findings"][0]["fix"]
        bad_hour = [0] * 279 + [0.7] * 9
        self.assertIn("hardly throttled", advice([]))
        for replicas in [bad_hour], [[], bad_hour, []]:
            self.assertIn("throttled for only a part of this window", advice(*replicas))
            self.assertNotIn("hardly throttled", advice(*replicas))

    def test_a_quiet_day_does_not_clear_a_pool_that_is_busy_and_throttled_now(self):
        one = with_past(replica("api", cpus=8, throttled=1), [0.3] * 287 + [2], [0] * 287 + [0.5])
        one["facts"] |= {"runtimes": [], "throttled": True, "pools": [{"name": "io", "size": 8, "busy": True}]}
        for window in [], ["--since=24h"]:
            [row] = audit(*window, stdin=day_recording("n1", one))["workloads"]
            self.assertEqual([(found["kind"], found["severity"]) for found in row["findings"]],
                             [("pool_exceeds_limit", "warning")], window)

    def test_a_run_that_failed_before_its_runtime_started_supersedes_nothing(self):
        failed = run_of_job(2, 1)
        failed["facts"]["runtimes"] = []
        self.assertEqual(len(patches("--audit", "-", stdin=day_recording("n1", run_of_job(1, 5), failed))), 1)

    def test_a_job_whose_owner_is_not_known_goes_by_its_cron_jobs_name(self):
        runs = [with_past(replica(name, owner="Job"), [1], [], 1) for name in ("report-29000001", "report-7")]
        report = audit("--since=2h", "--workload=cronjob/report", stdin=day_recording("n1", *runs))
        self.assertEqual(names(report), ["Job/report-29000001"])

    def test_it_says_how_far_back_each_node_knows(self):
        whole = day_recording("n1", with_past(replica("web"), [1] * 288))
        young = day_recording("n2", with_past(replica("web", "web-1"), [1] * 24), watched_hours=2)
        old = recording("n3", replica("web", "web-2", used=0.25))
        report = audit("--since=24h", stdin=whole + young + old)
        self.assertEqual([node["coverage"]["from"] for node in report["nodes"]],
                         ["2026-01-04T10:00:00.000Z", "2026-01-05T08:00:00.000Z", None])
        for stream, words in [(whole, "goes back 24h, to 2026-01-04T10:00Z."), (old, "No agent's history is at hand"),
                              (whole + young, "1 of 2 nodes, and the least of n2. The history goes back only 2h")]:
            self.assertIn(words, " ".join(call("--audit", "-", "--since=24h", stdin=stream).stdout.split()))

    def test_a_damaged_history_costs_only_its_container(self):
        broken = run_of_job(1, 1)
        broken["past"]["load_history"][1][1] = -5
        report = audit("--since=24h", stdin=day_recording("n1", broken, with_past(replica("web"), [1])))
        self.assertEqual(names(report), ["web"])
        self.assertIn("report-29000001", report["missing"][0]["reason"])


class Replay(unittest.TestCase):
    def inspect(self, target, stream):
        done = call("--replay", "-", "--inspect", target, "--since=24h", "-o", "json", stdin=stream)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return json.loads(done.stdout)

    def test_a_prefix_names_a_pod_and_its_forerunners_but_not_another_workload(self):
        stream = day_recording("n1", *rollout()[:3], with_past(replica("orders-db"), [1], [], 1))
        self.assertEqual(call("--replay", "-", "--inspect=orders", "--since=24h", stdin=stream).returncode, 2)
        containers = self.inspect("orders", day_recording("n1", *rollout()[:3]))["containers"]
        self.assertEqual([one["ended"] for one in containers], ["2026-01-05T04:00:00.000Z"] * 2 + [None])
        self.assertEqual(containers[2]["load_history"][-1],
                         {"time": "2026-01-05T10:00:00.000Z", "seconds": 300, "usage_cpus": 1, "stalled_ratio": 0})

    def test_of_several_nodes_a_pod_chooses_the_one_on_which_it_ran_last(self):
        stream = "".join([day_recording("n1", run_of_job(1, 9)), day_recording("n2", run_of_job(1, 2)),
                          day_recording("n3", run_of_job(2, 1))])
        self.assertEqual(self.inspect("shop/report-29000001-xkcdq", stream)["node"]["name"], "n2")
        self.assertIn("none has a pod", call("--replay", "-", "--inspect=x", "--since=1h", stdin=stream).stderr)
