"""The rules and their texts follow the chart's values."""

import unittest
from dataclasses import replace

import yaml

import shipped
from scenario import HARMED, Agent, Container, check, firing, fleet, of_node, of_workload, says, timeline, yields

FOR = {name: f"{minutes}m" for minutes, name in enumerate(shipped.alerts_of(shipped.RULES), 4)}
SETTINGS = {
    "thresholds": {"throttledShare": 0.07, "periodsPerSecond": 0, "busyShare": 0.5, "overRequestFactor": 0.5,
                   "countOverRequestFactor": 2, "replicaFactor": 2, "nodeRequestedShare": 0.5, "nodeMedianFactor": 1.5,
                   "nodeCount": 2, "scanIntervals": 1, "unreadShare": 0.1, "deniedShare": 0.5, "usedCpus": 0.01,
                   "stalledShare": 0.002, "spinHarmCpus": 0.05},
    "durations": {"rateWindow": "3m", "resolveAfter": "2m30s", "jobMemory": "20m", "jobMinAge": "1m", "agentGap": "8m",
                  "scanAge": "1m30s", "droppedWindow": "25m"},
    "for": FOR}
OVERSIZED = "CpulensOversizedAndThrottled"
# Each is below the default threshold, and above the one here.
MILDER = {
    OVERSIZED: {"throttled": 0.1, "periods_per_second": 0.5, "stalled": 0.004, "used": 0.015},
    "CpulensUndersizedAndBusy": {"used": 0.6},
    "CpulensSharesReadAsUnset": {"used": 0.6, "counts": {"jvm@11": 2}, "request": None},
    "CpulensSizedBeforeResize": {"used": 1.1, "throttled": 0},
    "CpulensSpecNotEnforced": {"used": 0.6},
    "CpulensRewrittenOnAdmission": {"used": 0.6},
    "CpulensPoolSpins": {"harm": 0.06}}


class Settings(unittest.TestCase):
    def setUp(self):
        self.rules = shipped.rules_with(SETTINGS)

    def test_all_are_tried_here(self):
        defaults = yaml.safe_load((shipped.CHART / "files/rule-defaults.yaml").read_text())
        self.assertEqual({key: set(names) for key, names in defaults.items()},
                         {key: set(names) for key, names in SETTINGS.items()})

    def test_each_alert_has_its_own_for(self):
        self.assertEqual({name: alert["for"] for name, alert in shipped.alerts_of(self.rules).items()}, FOR)

    def test_fractions_may_be_strings_as_helms_set_gives_them(self):
        strings = {name: str(value) if isinstance(value, float) else value
                   for name, value in SETTINGS["thresholds"].items()}
        self.assertEqual(shipped.rules_with(SETTINGS | {"thresholds": strings}), self.rules)

    def test_thresholds(self):
        series = [
            *fleet(*(replace(HARMED[name], namespace=name, **change) for name, change in MILDER.items()),
                   Container(used=0.015), Container(pod="api-2", counts={"jvm@21": 4}, used=0.015)),
            *Agent().commitment(6), *Agent("n2").commitment(1), *Agent("stale").health(scan_age=105),
            *Agent("blind").health(ok=8, timeout=2), *Agent("denied").health(ok=4, denied=6)]
        check({"defaults": firing(series, at=[65])})
        check({"lowered": firing(
            series, *(of_workload(name, namespace=name) for name in MILDER), of_workload("CpulensReplicasDisagree"),
            of_node("CpulensNodeLoadedBeyondPeers"), of_node("CpulensAgentStale", "stale"),
            of_node("CpulensAgentBlind", "blind"), of_node("CpulensAgentDenied", "denied"), at=[25])}, self.rules)

    def test_durations(self):
        harmed, alert = HARMED[OVERSIZED], of_workload(OVERSIZED)

        def job(*starts):
            return fleet() + [item for start in starts for item in replace(
                harmed, pod=f"run-{start}", workload="CronJob/report").series(Agent(since=start, until=start + 1))]
        young = replace(harmed, workload="Job/once", used=0.5, counted=0).series()
        usage = "round(max(cpulens:container_cpu_usage:rate5m), 0.001)"
        dropped = [{"series": 'cpulens_series_dropped_total{node="n1"}', "values": "0 5x30"}]
        check({
            "resolveAfter": timeline(fleet() + harmed.series(Agent(until=10)),
                                     ([4], []), ([5, 12], [alert]), ([13], [])),
            "within jobMemory": firing(job(0, 18), of_workload(OVERSIZED, "CronJob/report"), at=[30]),
            "beyond jobMemory": firing(job(0, 22), at=[30]),
            "jobMinAge": {"input_series": young, "promql_expr_test": [yields(usage, 1, ({}, 0.5))]},
            "rateWindow": {"input_series": Container(used=0.5, counted=0).series(),
                           "promql_expr_test": [yields(usage, 3, ({}, 0.5))]},
            "agentGap": timeline(fleet(Container()) + Container(pod="api-2", counts={"jvm@21": 4}).series(
                Agent(until=10)), ([17], [of_workload("CpulensReplicasDisagree")]), ([19], [])),
            "droppedWindow": firing(Agent("n2").health() + dropped, {"alertname": "CpulensSeriesDropped"}, at=[22]),
        }, self.rules)

    def test_texts(self):
        descriptions = {name: alert["annotations"]["description"]
                        for name, alert in shipped.alerts_of(self.rules).items()}
        for name, words in {"CpulensUndersizedAndBusy": "uses at least 50% of those",
                            "CpulensSharesReadAsUnset": "at least 2 times its request, and uses over 50% of its",
                            "CpulensSpecNotEnforced": "uses over 50% of its request",
                            "CpulensPoolSpins": "a harm of at least 0.05 CPUs",
                            "CpulensNodeLoadedBeyondPeers": "over 1.5 times the share",
                            "CpulensAgentBlind": "over 10% of them"}.items():
            self.assertIn(words, descriptions[name])
        check({self.id(): {"input_series": fleet(replace(HARMED[OVERSIZED], throttled=0.1)), "alert_rule_test": [says(
            OVERSIZED, 5, ({"namespace": "shop", "workload": "Deployment/api"}, (
                "shop/Deployment/api is sized for at least twice its CPU limit and is throttled in over 7% of its "
                "periods. Container app: jvm 8 counts 16 CPUs; limit 2, request 1; uses 0.10 CPUs; "
                "state bursts, stalled 12% of the time; throttled in 10% of periods. "
                "Run: kubectl cpulens -n shop api-1")))]}}, self.rules)
