"""What the workload alerts say, as Prometheus expands it."""

import unittest
from dataclasses import replace

from scenario import HARMED, Agent, Container, check, fleet, groups, says
from shipped import render

RULES = groups("workloads")
OVERSIZED = "CpulensOversizedAndThrottled"
JVM = HARMED[OVERSIZED]
OPENING = "is sized for at least twice its CPU limit and is throttled in over 25% of its periods."
BURSTS = "uses 0.10 CPUs; state bursts, stalled 12% of the time; throttled in 30% of periods."
QUIET = "state quiet, stalled 0% of the time; throttled in 0% of periods."
JVM_FACTS = f"jvm 8 counts 16 CPUs; limit 2, request 1; {BURSTS}"
RUN = "Run: kubectl cpulens -n shop api-1"
GONE = "Pod api-1 is no longer reported. Run: kubectl cpulens -n shop"


def alert(text, namespace="shop", workload="Deployment/api", **labels):
    return {"namespace": namespace, "workload": workload, **labels}, f"{namespace}/{workload} {text}"


class Texts(unittest.TestCase):
    def expect(self, series, *tests):
        check({self.id(): {"input_series": series, "alert_rule_test": tests}}, RULES)

    def test_each_harm_alert_has_the_facts_of_a_harmed_pod(self):
        texts = {
            OVERSIZED: f"{OPENING} Container app: {JVM_FACTS}",
            "CpulensUndersizedAndBusy":
                "counts at most half of the CPUs it was given and uses at least 80% of those. "
                f"Container app: jvm 11 counts 1 CPU; limit 2, request 1; uses 0.85 CPUs; {QUIET}",
            "CpulensSharesReadAsUnset":
                "runs a JVM that sized itself for the whole node, at least 4 times its request, and uses over 100% of "
                "its request. Container app: jvm 11 counts 4 CPUs; no limit, request 1; uses 1.10 CPUs; "
                "no throttling data.",
            "CpulensSizedBeforeResize":
                "is under load with pools sized before its CPUs changed twofold or more. Container app: "
                f"jvm counted 8 at start; jvm 21 counts 2 CPUs; limit 2, request 1; {BURSTS}",
            "CpulensSpecNotEnforced":
                "runs under another CPU limit than its spec says, and is throttled or uses over 100% of its request. "
                f"Container app: jvm 21 counts 2 CPUs; limit 2, request 1; uses 1.10 CPUs; {QUIET}",
            "CpulensRewrittenOnAdmission":
                "was admitted with other CPU values than its template, and is short of CPU or sized by the new values. "
                f"Container app: jvm 21 counts 2 CPUs; limit 2, request 1; uses 1.10 CPUs; {QUIET}",
            "CpulensPoolSpins":
                "has a pool whose workers burn CPU while they wait, and a harm of at least 0.1 CPUs. Container app: "
                f"harm 0.11 CPUs; openblas 0.3 counts 2 CPUs; limit 2, request 1; uses 0.20 CPUs; {QUIET}"}
        self.expect(
            fleet(*(one for name, container in HARMED.items() for one in (
                Container(namespace=name, pod="api-0"), replace(container, namespace=name)))),
            *(says(name, 30, alert(f"{texts[name]} Run: kubectl cpulens -n {name} api-1", name)) for name in HARMED))

    def test_other_containers(self):
        pool = {"findings": {"pool_exceeds_limit": "warning"}}
        rest = f"limit 2, request 1; {BURSTS}"
        cases = {
            "pool": ({**pool, "counts": {}},
                     f"a pool of threads or workers is sized for the node; no runtime with a known count; {rest}"),
            "pool-and-jvm": ({**pool, "counts": {"jvm@21": 2}},
                             f"a pool of threads or workers is sized for the node; jvm 21 counts 2 CPUs; {rest}"),
            "two-runtimes": ({"counts": {"python@3.12": 32, "go@unknown": 16}},
                             f"go of unknown version counts 16 CPUs; python 3.12 counts 32 CPUs; {rest}"),
            "fractions": ({"limit": 0.25, "request": None, "used": 0.25, "throttled": 0.876, "stalled": 0.704,
                           "state": "at_limit"},
                          "jvm 8 counts 16 CPUs; limit 0.25; uses 0.25 CPUs; state at_limit, stalled 70% of the time; "
                          "throttled in 88% of periods."),
            "older-agent": ({"stalled": None},
                            "jvm 8 counts 16 CPUs; limit 2, request 1; uses 0.10 CPUs; throttled in 30% of periods.")}
        self.expect(
            fleet(*(replace(JVM, namespace=name, **change) for name, (change, _) in cases.items())),
            says(OVERSIZED, 30, *(alert(f"{OPENING} Container app: {facts} Run: kubectl cpulens -n {name} api-1", name)
                                  for name, (_, facts) in cases.items())))

    def test_throttling_below_the_threshold(self):
        name = "CpulensUndersizedAndBusy"
        self.expect(fleet(replace(HARMED[name], throttled=0.07, stalled=0.02, state="bursts")), says(name, 30, alert(
            "counts at most half of the CPUs it was given and uses at least 80% of those. "
            "Container app: jvm 11 counts 1 CPU; limit 2, request 1; uses 0.85 CPUs; "
            f"state bursts, stalled 2% of the time; throttled in 7% of periods. {RUN}")))

    def test_one_container_of_several_and_of_its_own_cluster(self):
        other = replace(JVM, counts={"go@1.24": 64}, limit=4)
        self.expect(
            fleet(replace(other, pod="api-2"), replace(other, name="sidecar"), JVM) +
            fleet(other, agent=Agent(cluster="eu")),
            says(OVERSIZED, 30, alert(f"{OPENING} Container app (1 of 3 harmed): {JVM_FACTS} {RUN}"),
                 alert(f"{OPENING} Container app: go 1.24 counts 64 CPUs; limit 4, request 1; {BURSTS} {RUN}",
                       cluster="eu")))

    def test_a_new_count_changes_the_text_of_the_same_alert(self):
        later = replace(JVM, counts={"jvm@11": 32}, limit=1)
        self.expect(fleet(JVM, agent=Agent(until=28)) + fleet(later, agent=Agent(instance="second", since=29)),
                    says(OVERSIZED, 28, alert(f"{OPENING} Container app: {JVM_FACTS} {RUN}")),
                    says(OVERSIZED, 29, alert(f"{OPENING} Container app: jvm 11 counts 32 CPUs; limit 1, request 1; "
                                              f"{BURSTS} {RUN}")))

    def test_the_load_is_that_of_the_last_harm(self):
        calm = replace(JVM, findings={}, used=1, throttled=0, stalled=0, state="quiet")
        self.expect(fleet(JVM, agent=Agent(until=28)) + fleet(calm, agent=Agent(instance="second", since=29)),
                    says(OVERSIZED, 36, alert(f"{OPENING} Container app: {JVM_FACTS} {RUN}")))

    def test_two_agents_and_then_none(self):
        bare = replace(JVM, namespace="lab", workload="")
        opening = f"{OPENING} Container app: {JVM_FACTS}"
        self.expect(
            fleet(JVM, bare, agent=Agent(until=30)) + fleet(JVM, bare, agent=Agent("n1", "second", since=25, until=30)),
            says(OVERSIZED, 29, alert(f"{opening} {RUN}"),
                 alert(f"{opening} {RUN.replace('shop', 'lab')}", "lab", "Pod/api-1")),
            says(OVERSIZED, 39, alert(f"{opening} {GONE} Deployment/api --since 24h"),
                 alert(f"{opening} {GONE.replace('shop', 'lab')} api-1 --since 24h", "lab", "Pod/api-1")))

    def test_a_cron_job_between_its_runs(self):
        job = replace(JVM, workload="CronJob/report")
        text = f"{OPENING} Container app: {JVM_FACTS} Run: kubectl cpulens -n shop CronJob/report --since 24h"
        self.expect(replace(job, pod="api-0", counts={"jvm@7": 4}).series(Agent(until=4)) +
                    job.series(Agent(since=40, until=44)),
                    says(OVERSIZED, 75, alert(text, workload="CronJob/report")))

    def test_with_reports_it_names_the_one_that_a_team_can_read(self):
        rules = render({"reports": {"enabled": True}, "prometheus": {"rules": {"enabled": True}}})["PrometheusRule"]
        text = f"{OPENING} Container app: {JVM_FACTS} {RUN} Or, with kubectl alone: kubectl get cpureports -n shop"
        check({self.id(): {"input_series": fleet(JVM, replace(JVM, namespace="lab", workload="")), "alert_rule_test": [
            says(OVERSIZED, 30, alert(f"{text} deployment-api -o yaml"),
                 alert(text.replace("shop", "lab"), "lab", "Pod/api-1"))]}}, {"groups": rules["spec"]["groups"][:1]})

    def test_replicas_disagree_names_both_ends(self):
        large = Container(pod="api-2", counts={"jvm@11": 16, "python@3.12": 64}, limit=None, periods_per_second=0)
        containers = [Container(throttled=0.1, stalled=0.04, state="bursts"), large,
                      Container(pod="api-3", counts={"jvm@21": 4}),
                      Container(name="idle", counts={"go@1.24": 1}, used=0.005),
                      Container(pod="api-2", name="idle", counts={"go@1.24": 64}, used=0.005),
                      Container(name="proxy", counts={"envoy@1.30": 1}),
                      Container(pod="api-2", name="proxy", counts={"envoy@1.30": 2})]
        self.expect(fleet(*containers) + fleet(*containers, agent=Agent(instance="second", since=55)), says(
            "CpulensReplicasDisagree", 62, ({"namespace": "shop", "workload": "Deployment/api"}, (
                "One replica of shop/Deployment/api counts 8 times as many CPUs as another. "
                "Container app of api-2: jvm 11 counts 16 CPUs; no limit, request 1; uses 0.10 CPUs; "
                "no throttling data. "
                "Container app of api-1: jvm 21 counts 2 CPUs; limit 2, request 1; uses 0.10 CPUs; "
                "state bursts, stalled 4% of the time; throttled in 10% of periods. "
                "Run: kubectl cpulens -n shop Deployment/api"))))
