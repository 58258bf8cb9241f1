"""promtool tests of every alert: where it fires, and where its near miss stays silent."""

import unittest
from dataclasses import replace

from scenario import BURSTS, HARMED, MINUTES, Agent, Container, check, firing, fleet, groups, of_node, of_workload

OLD, NEW = Agent(until=45), Agent(instance="second", since=35)
THROUGH_ROLLOUT = range(31, MINUTES)
BOTH = {"exceeds_limit": "warning", "pool_exceeds_limit": "warning"}


def variations(name, fires, silent):
    """Checks changes to the alert's harmed container, each in a namespace named for it."""
    containers = [replace(HARMED[name], namespace=case, **change) for case, change in {**fires, **silent}.items()]
    check({name: firing(fleet(*containers), *(of_workload(name, namespace=case) for case in fires))})


class Thresholds(unittest.TestCase):
    def test_oversized_and_throttled(self):
        variations("CpulensOversizedAndThrottled", {
            "throttled": {}, "a pool of no runtime": {"findings": {"pool_exceeds_limit": "warning"}, "counts": {}},
            "both findings": {"findings": BOTH},
            "a pool, with the runtime's finding ignored": {"findings": BOTH, "ignored_kinds": ["exceeds_limit"]},
            "a runtime, with the pool's finding ignored": {"findings": BOTH, "ignored_kinds": ["pool_exceeds_limit"]}
        }, {
            "both ignored": {"findings": BOTH, "ignored_kinds": list(BOTH)},
            "an ignored pool": {"findings": {"pool_exceeds_limit": "warning"}, "ignored_kinds": ["pool_exceeds_limit"]},
            "a pool that is not throttled": {"findings": {"pool_exceeds_limit": "warning"}, "throttled": 0.2},
            "a pool that may be chance": {"findings": {"pool_exceeds_limit": "info"}, "counts": {}},
            "lightly throttled": {"throttled": 0.2},
            "throttled in the rare periods in which it wakes": {"throttled": 1, "periods_per_second": 0.5},
            "no periods at all": {"periods_per_second": 0}})

    def test_undersized_and_busy(self):
        variations("CpulensUndersizedAndBusy", {
            "busy": {}, "the smaller of two counts is busy": {"counts": {"jvm@11": 1, "python@3.12": 16}}}, {
            "not quite busy": {"used": 0.75},
            "room left in a count of two": {"counts": {"jvm@11": 2}},
            "idle with a count of zero": {"counts": {"ray@2.52": 0}, "used": 0.1}})

    def test_shares_read_as_unset(self):
        variations("CpulensSharesReadAsUnset", {"four times the request": {}, "request unknown": {"request": None}}, {
            "idle": {"used": 0}, "within its request": {"used": 0.9},
            "within the least request that it can have": {"request": None, "used": 0.9},
            "within a larger request": {"counts": {"jvm@11": 16}, "request": 2.55, "used": 2.5},
            "small node": {"counts": {"jvm@11": 3, "python@3.12": 16}},
            "large request": {"counts": {"jvm@11": 8}, "request": 2.55, "used": 3}})

    def test_sized_before_resize(self):
        grown = {"start_count": 2, "counts": {"jvm@21": 8}, "effective": 8, "throttled": 0}
        shrunk = {"counts": {"go@1.24": 8}, "effective": 2, "throttled": 0}
        variations("CpulensSizedBeforeResize", {
            "shrunk and throttled": {},
            "grown, and busy up to the old count": {**grown, "used": 1.7},
            "busy on a shrunk cpuset": {**shrunk, "used": 1.7}}, {
            "shrunk and lightly throttled": {"throttled": 0.2},
            "grown, with room left": {**grown, "used": 1.5},
            "room left on a shrunk cpuset": {**shrunk, "used": 1.5}})

    def test_spec_not_enforced(self):
        variations("CpulensSpecNotEnforced", {"above its request": {}, "throttled": {"used": 0.1, **BURSTS}},
                   {"within its request": {"used": 0.9}})

    def test_rewritten_on_admission(self):
        def idle_with(kind):
            return {"used": 0.1, "findings": {"rewritten_on_admission": "warning", kind: "info"}}
        variations("CpulensRewrittenOnAdmission", {
            "above the new request": {}, "throttled": {"used": 0.1, **BURSTS},
            "sized by the new request": idle_with("sized_by_request")}, {
            "within the new request": {"used": 0.9}, "an unrelated finding": idle_with("whole_node"),
            "an ignored finding": {**idle_with("sized_by_request"), "ignored_kinds": ["sized_by_request"]}})

    def test_pool_spins(self):
        variations("CpulensPoolSpins", {"under a limit": {}, "without one": {"limit": None}}, {
            "little harm": {"harm": 0.09}, "no harm": {"harm": 0},
            "held by its limit alone": {"findings": {"throttled_by_limit": "info"}, "harm": 1, "used": 2, **BURSTS}})


class Floors(unittest.TestCase):
    THROTTLED = ["CpulensOversizedAndThrottled", "CpulensSizedBeforeResize", "CpulensSpecNotEnforced",
                 "CpulensRewrittenOnAdmission"]

    def test_a_tiny_sidecar_raises_nothing_by_any_path(self):
        findings = {kind: "warning" for container in HARMED.values() for kind in container.findings}
        sidecar = Container(findings=findings | {"sized_by_request": "info"}, counts={"jvm@11": 8}, request=0.001,
                            limit=0.005, effective=0.005, used=0.005, throttled=1, stalled=0.9, harm=0.005)
        job = [item for start in range(0, MINUTES, 5) for item in replace(
            sidecar, pod=f"run-{start}", workload="CronJob/report").series(Agent(since=start, until=start + 4))]
        check({self.id(): firing(fleet(sidecar, replace(sidecar, pod="api-2", counts={"jvm@11": 64})) + job)})

    def test_throttling_counts_from_a_small_limit_on_unless_it_hardly_stalls(self):
        fires = {"saturated at 0.05": {"limit": 0.05, "used": 0.05, "throttled": 1, "stalled": 0.9},
                 "just over both floors": {"used": 0.021, "stalled": 0.011}, "an older agent": {"stalled": None}}
        silent = {"hardly stalled": {"stalled": 0.009}, "hardly used": {"used": 0.019}}
        containers = [replace(HARMED[name], namespace=case, name=name, **{"used": 0.1, **BURSTS, **change})
                      for name in self.THROTTLED for case, change in (fires | silent).items()]
        check({self.id(): firing(fleet(*containers), *(of_workload(name, namespace=case)
                                                       for name in self.THROTTLED for case in fires), at=[30])})


class EveryHarmAlert(unittest.TestCase):
    def expect(self, build, *alerts, at=(MINUTES,)):
        """Puts each harmed container through `build` in a namespace of its own. An alert is a dict of labels."""
        series = {item["series"]: item for name, container in HARMED.items()
                  for item in build(replace(container, namespace=name))}
        expected = [of_workload(name, namespace=name, **labels) for name in HARMED for labels in alerts]
        check({self.id(): firing(list(series.values()), *expected, at=at)})

    def expect_one(self, build, **when):
        self.expect(build, {}, **when)

    def expect_silence(self, build, **when):
        self.expect(build, **when)

    def test_load_without_the_finding(self):
        self.expect_silence(lambda c: fleet(replace(c, findings={})))

    def test_an_info_finding(self):
        self.expect_silence(lambda c: fleet(replace(c, findings=dict.fromkeys(c.findings, "info"))))

    def test_a_short_spell(self):
        self.expect_silence(lambda c: fleet() + c.series(Agent(until=12)), at=range(40))

    def test_a_fixed_workload_resolves(self):
        self.expect_silence(lambda c: fleet() + c.series(Agent(until=MINUTES - 12)))

    def test_opting_out(self):
        self.expect_silence(lambda c: fleet(replace(c, ignored=True)))

    def test_opting_out_covers_only_that_pod(self):
        self.expect_one(lambda c: fleet(replace(c, ignored=True), replace(c, pod="api-2")))

    def test_opting_out_covers_only_that_container(self):
        self.expect_one(lambda c: fleet(c, replace(c, name="sidecar", ignored=True)))

    def test_ignoring_the_kind_even_where_an_overlapping_agent_does_not_know(self):
        self.expect_silence(lambda c: fleet(replace(c, ignored_kinds=list(c.findings))) + fleet(c, agent=NEW))

    def test_ignoring_another_kind_or_that_of_another_container(self):
        self.expect_one(lambda c: fleet(
            replace(c, findings=c.findings | {"whole_node": "info"}, ignored_kinds=["whole_node"]),
            replace(c, name="sidecar", ignored_kinds=list(c.findings))))

    def test_bare_pods_are_workloads_of_their_own(self):
        self.expect(lambda c: fleet(replace(c, workload=""), replace(c, workload="", pod="debug")),
                    {"workload": "Pod/api-1"}, {"workload": "Pod/debug"})

    def test_containers_outside_kubernetes(self):
        self.expect_silence(lambda c: fleet(replace(c, name=c.namespace, pod="", workload="")))

    def test_replicas_and_sidecars(self):
        self.expect_one(
            lambda c: fleet(c, replace(c, name="sidecar")) + fleet(replace(c, pod="api-2"), agent=Agent("n2")))

    def test_several_runtimes(self):
        self.expect_one(lambda c: fleet(replace(c, counts={**c.counts, "jvm@17": 2, "python@3.12": 8})))

    def test_overlapping_agents(self):
        self.expect_one(lambda c: fleet(c, agent=OLD) + fleet(c, agent=NEW), at=THROUGH_ROLLOUT)

    def test_an_upgrade_from_an_agent_without_the_stalled_time(self):
        self.expect_one(lambda c: fleet(replace(c, stalled=None), agent=OLD) + fleet(c, agent=NEW), at=THROUGH_ROLLOUT)

    def test_a_gap_between_agents(self):
        self.expect_one(lambda c: fleet(c, agent=Agent(until=32)) + fleet(c, agent=NEW), at=THROUGH_ROLLOUT)

    def test_an_overlapping_agent_that_knows_no_workloads_and_no_opt_outs(self):
        self.expect_one(lambda c: fleet(c, replace(c, pod="quiet", workload="Deployment/quiet", ignored=True)) +
                        fleet(replace(c, workload=""), replace(c, pod="quiet", workload=""), agent=NEW))

    def test_findings_only_where_a_container_appears_with_its_finding(self):
        self.expect_one(lambda c: fleet() + c.series(Agent(since=38)))

    def test_clusters_stay_apart(self):
        self.expect(lambda c: fleet(c, agent=Agent(cluster="eu")) +
                    fleet(replace(c, ignored=True), agent=Agent(cluster="us")), {"cluster": "eu"})


class Comparisons(unittest.TestCase):
    def test_replicas_disagree(self):
        small, large, agent = Container(), Container(pod="api-2", counts={"jvm@11": 8}), Agent()

        def both(agent=agent, **change):
            return [(replace(small, **change), agent), (replace(large, **change), agent)]

        def pair(first, second):
            return [(first, agent), (second, agent)]
        fires = {"fourfold": both(), "overlapping agents": both(OLD) + both(NEW),
                 "a gap between agents": both(Agent(until=32)) + both(NEW),
                 "one is idle": pair(small, replace(large, used=0))}
        silent = {
            "both are idle": both(used=0.019),
            "under fourfold": pair(small, replace(large, counts={"jvm@11": 7})),
            "a rollout that ends": [(large, agent), (small, Agent(until=40))],
            "opted out": pair(small, replace(large, ignored=True)),
            "another container": pair(small, replace(large, name="sidecar")),
            "several runtimes in each": both(counts={"jvm@21": 2, "jvm@8": 8, "go@1.24": 32}),
            "no pools": pair(replace(small, counts={"node@22": 2}), replace(large, counts={"node@22": 8})),
            "a DaemonSet": both(workload="DaemonSet/logs"),
            "bare pods": both(workload="")}
        series = [item for case, replicas in (fires | silent).items() for container, reporter in replicas
                  for item in replace(container, namespace=case).series(reporter)]
        check({self.id(): firing(fleet() + series,
                                 *(of_workload("CpulensReplicasDisagree", namespace=case) for case in fires))})

    def test_node_loaded_beyond_peers(self):
        def nodes(*requested, cluster=""):
            agents = [Agent(f"n{number}", cluster=cluster) for number in range(1, len(requested) + 1)]
            return [item for agent, cpus in zip(agents, requested) for item in agent.health() + agent.commitment(cpus)]
        alert = of_node("CpulensNodeLoadedBeyondPeers")
        check({
            "piled up": firing(nodes(9, 4, 1), alert),
            "overlapping agents": firing(nodes(9, 4, 1) + NEW.commitment(9), alert),
            "a node with nothing allocatable": firing(nodes(9, 4, 1) + Agent("n4").commitment(1, 0), alert),
            "peers half full": firing(nodes(9, 5, 1)),
            "not nearly full": firing(nodes(7.5, 1, 1)),
            "one peer": firing(nodes(9, 0)),
            "idle peers in another cluster": firing(nodes(9, 9, 9, cluster="eu") + nodes(1, 1, 1, 1, cluster="us")),
        }, groups("nodes", "agents"))


class AgentHealth(unittest.TestCase):
    def check(self, tests):
        check(tests, groups("agents"))

    def test_down(self):
        other = Agent("n2").health()
        by_annotation = {"job": "pods", "app_kubernetes_io_name": "cpulens"}
        self.check({
            "down": firing(other + Agent().series("up", 0), of_node("CpulensAgentDown", instance="n1-first")),
            "found by annotation": firing(other + Agent().series("up", 0, **by_annotation), of_node(
                "CpulensAgentDown", instance="n1-first", app_kubernetes_io_name="cpulens")),
            "briefly": firing(other + Agent(since=60).series("up", 0)),
            "its successor answers": firing(Agent().series("up", 0) + Agent(instance="second").health()),
            "another job": firing(other + Agent().series("up", 0, job="node-exporter")),
        })

    def test_absent(self):
        self.check({"never scraped": firing([], {"alertname": "CpulensAbsent"}),
                    "briefly": firing(Agent(until=50).health()),
                    "findings only, and no finding": firing(Agent().health())})

    def test_stale(self):
        self.check({"stuck": firing(Agent().health(stuck=True), of_node("CpulensAgentStale")),
                    "a slow clock": firing(Agent().health(scan_age=300)),
                    "a long interval": firing(Agent().health(scan_age=900, interval=900)),
                    "its successor scans": firing(Agent().health(stuck=True) + NEW.health())})

    def test_blind(self):
        alert = of_node("CpulensAgentBlind")
        self.check({"no hostPID": firing(Agent().health(pids_visible=0), alert),
                    "no containers": firing(Agent().health(ok=0), alert),
                    "both": firing(Agent().health(ok=0, pids_visible=0), alert),
                    "most reads fail": firing(Agent().health(ok=9, timeout=6, unreadable=5), alert),
                    "some reads fail": firing(Agent().health(ok=11, timeout=5, unreadable=4)),
                    "a node of sandboxes": firing(Agent().health(ok=1, opaque=30)),
                    "its successor sees": firing(Agent().health(ok=0, pids_visible=0) + NEW.health())})

    def test_denied(self):
        self.check({"nearly all": firing(Agent().health(ok=1, denied=19), of_node("CpulensAgentDenied")),
                    "only the privileged pods": firing(Agent().health(ok=2, denied=8)),
                    "its successor may read": firing(Agent().health(ok=0, denied=20) + NEW.health())})

    def test_api_unreachable(self):
        self.check({"two nodes, one alert": firing(Agent().health(api_up=0) + Agent("n2").health(api_up=0),
                                                   {"alertname": "CpulensApiUnreachable"}),
                    "briefly": firing(Agent(since=50).health(api_up=0)),
                    "no client": firing(Agent().health(api_up=None))})

    def test_series_dropped(self):
        self.check({"dropping": firing(Agent().health(dropping=True), {"alertname": "CpulensSeriesDropped"}),
                    "dropped some long ago": firing(Agent().health())})

    def test_labels_overwritten(self):
        renamed = Agent().series("cpulens_container_info", 1, pod="cpulens-x", exported_pod="api-1")
        self.check({"no honor_labels": firing(fleet() + renamed, {"alertname": "CpulensLabelsOverwritten"}),
                    "honor_labels": firing(fleet(Container()))})
