"""The harm alerts on pods that live five minutes."""

import unittest
from dataclasses import replace

from scenario import HARMED, Agent, check, groups, of_workload, timeline, yields

RULES = groups("workloads")
OVERSIZED, BUSY = "CpulensOversizedAndThrottled", "CpulensUndersizedAndBusy"


def runs(container, starts, workload="CronJob/report", suffix="a", instance="first"):
    """A pod for each start, with five samples. `workload` may have a place for the number in its Job's name."""
    return [item for start in starts for item in replace(
        container, pod=f"report-{29_000_000 + start}-{suffix}", workload=workload.format(29_000_000 + start), counted=0
    ).series(Agent(instance=instance, since=start, until=start + 4))]


def of_every_harm(build):
    return [item for name, container in HARMED.items() for item in build(replace(container, namespace=name))]


def fixed(container):
    return replace(container, findings={})


EVERY_ALERT = [of_workload(name, "CronJob/report", namespace=name) for name in HARMED]
ONE_ALERT = [of_workload(OVERSIZED, "CronJob/report")]


class Jobs(unittest.TestCase):
    def expect(self, series, *stages):
        check({self.id(): timeline(series, *stages)}, RULES)

    def test_every_five_minutes(self):
        self.expect(of_every_harm(lambda c: runs(c, range(0, 35, 5)) + runs(fixed(c), [35, 40])),
                    (range(25), []), (range(27, 44), EVERY_ALERT), ([45], []))

    def test_every_quarter_of_an_hour(self):
        self.expect(of_every_harm(lambda c: runs(c, range(0, 60, 15)) + runs(fixed(c), [60])),
                    (range(25), []), (range(42, 70), EVERY_ALERT), ([71], []))

    def test_hourly(self):
        self.expect(of_every_harm(lambda c: runs(c, [0, 60, 120]) + runs(fixed(c), [180])),
                    (range(85), []), (range(87, 190), EVERY_ALERT), ([190], []))

    def test_daily(self):
        day, busy = 24 * 60, HARMED[BUSY]
        check({self.id(): timeline(
            runs(busy, [0, day]) + runs(fixed(busy), [2 * day]), ([32, day, day + 28], []),
            ([*range(day + 32, 2 * day, 60), 2 * day + 8], [of_workload(BUSY, "CronJob/report")]), ([2 * day + 12], [])
        )}, RULES, every="4m")

    def test_an_uneven_schedule_holds_for_its_longest_pause(self):
        self.expect(runs(HARMED[OVERSIZED], [0, 50, 70, 120]), (range(76, 125), ONE_ALERT))

    def test_it_resolves_where_no_healthy_run_is_seen(self):
        # As with findingsOnly, or when the CronJob is deleted. The third run is due at 80.
        self.expect(runs(HARMED[OVERSIZED], [0, 40]), (range(66, 92), ONE_ALERT), ([92], []))

    def test_a_healthy_run_resolves_it_before_the_next_is_due(self):
        job = HARMED[OVERSIZED]
        self.expect(runs(job, [0, 60]) + runs(fixed(job), [80]), (range(86, 90), ONE_ALERT), (range(90, 95), []))

    def test_runs_whose_owner_is_not_known_and_a_second_agent_that_knows_it(self):
        job = HARMED[OVERSIZED]
        self.expect(runs(job, [0, 30, 60], "Job/report-{}") + runs(job, [30], instance="second"),
                    (range(56, 90), ONE_ALERT))

    def test_what_stays_silent(self):
        job = HARMED[OVERSIZED]

        def case(name):
            return replace(job, namespace=name)
        self.expect([
            *runs(case("one run"), [0]),
            *runs(case("one run of several pods"), [0]), *runs(case("one run of several pods"), [3], suffix="b"),
            *runs(case("now and then"), [0, 60]), *runs(replace(case("now and then"), throttled=0), [30]),
            *runs(case("bursts of a Deployment"), [0, 30, 60], "Deployment/api"),
            *runs(case("Jobs named by date"), [0], "Job/load-20260101"),
            *runs(case("Jobs named by date"), [30], "Job/load-20260102"),
            *runs(replace(case("ignored"), ignored_kinds=["exceeds_limit"]), [0, 30, 60]),
            *runs(replace(HARMED[BUSY], namespace="not quite busy", used=0.75), [0, 30, 60]),
        ], (range(95), []))

    def test_the_stalled_share_is_that_of_the_pods_life(self):
        check({self.id(): {"input_series": runs(HARMED[OVERSIZED], [0]), "promql_expr_test": [
            yields("round(max(cpulens:container_stalled:ratio5m), 0.001)", 2, ({}, 0.12))]}}, RULES)

    def test_usage_is_that_of_the_pods_life(self):
        job = replace(HARMED[BUSY], used=0.5)
        restarted = {"series": 'cpulens_container_cpu_usage_seconds_total{namespace="shop",pod="again",container="c"}',
                     "values": "0 60 120 0 60"}
        watched = {"series": 'cpulens_container_info{namespace="shop",pod="again",container="c",workload="Job/again"}',
                   "values": "1x4"}
        usage = 'round(max(cpulens:container_cpu_usage:rate5m{pod=~"%s"}), 0.001)'
        check({self.id(): {
            "input_series": [*runs(job, [0]), *runs(job, [0], "Deployment/api", suffix="server"), restarted, watched],
            "promql_expr_test": [
                *(yields(usage % ".*-a", minute, ({}, 0.5)) for minute in (2, 3, 4)),
                # The others have rate(): the CPU time so far, over the five minutes.
                yields(usage % ".*-a", 1, ({}, 0.1)),
                yields(usage % ".*-server", 2, ({}, 0.2)),
                yields(usage % "again", 4, ({}, 0.6))]}}, RULES)
