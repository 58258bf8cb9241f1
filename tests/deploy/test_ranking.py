"""The dashboard's first panel ranks workloads as docs/guides/audit.md states. No recording rule is loaded."""

import unittest
from dataclasses import replace

import shipped
from scenario import Agent, Container, check, fleet, warned, yields

PANEL = shipped.DASHBOARD["panels"][0]
TITLES = PANEL["transformations"][-1]["options"]["renameByName"]
QUERIES = {TITLES[f"Value #{target['refId']}"]: shipped.expand(target["expr"], {"$namespace": ".*",
                                                                                "$__rate_interval": "4m"})
           for target in PANEL["targets"]}
THROTTLED = warned("exceeds_limit", counts={"jvm@8": 16}, stalled=0.75, state="bursts", harm=1.5, used=1.5)
IDLE = warned("undersized", counts={"jvm@11": 1}, request=4, limit=8, used=0.5, harm=3)


def row(namespace="shop", workload="Deployment/api", container="app", **labels):
    return {"namespace": namespace, "workload": workload, "container": container, **labels}


def column(title, *cells):
    return yields(f"round({QUERIES[title]}, 0.001)", 10, *cells)


class Ranking(unittest.TestCase):
    def expect(self, series, *tests):
        check({self.id(): {"input_series": series, "promql_expr_test": tests}}, {"groups": []})

    def test_the_dashboard_opens_on_it_sorted_by_harm(self):
        self.assertEqual((PANEL["type"], PANEL["gridPos"]["y"]), ("table", 0))
        self.assertEqual(PANEL["options"]["sortBy"], [{"displayName": "Harm", "desc": True}])

    def test_the_harm_state_and_stalled_share_of_one_replica(self):
        cases = {"quiet": replace(THROTTLED, stalled=0, state="quiet", harm=0), "bursts": THROTTLED,
                 "at_limit": replace(THROTTLED, state="at_limit"), "no limit": replace(IDLE, limit=None)}
        [states] = [item["properties"][0]["value"][0]["options"] for item in PANEL["fieldConfig"]["overrides"]
                    if item["matcher"]["options"] == "State"]
        self.assertEqual([state["text"] for state in states.values()], ["quiet", "bursts", "at_limit"])
        self.expect(fleet(*(replace(container, namespace=name) for name, container in cases.items())),
                    column("Harm", *((row(name), container.harm) for name, container in cases.items())),
                    column("Stalled", (row("quiet"), 0), (row("bursts"), 0.75), (row("at_limit"), 0.75)),
                    column("State", *((row(state["text"]), int(value)) for value, state in states.items())))

    def test_what_has_a_row(self):
        both = {"exceeds_limit": "warning", "pool_exceeds_limit": "warning"}
        series = fleet(
            replace(THROTTLED, namespace="no finding", findings={}),
            replace(IDLE, namespace="info", findings={"pinned_below_limit": "info"}),
            replace(THROTTLED, namespace="kind ignored", ignored_kinds=["exceeds_limit"]),
            replace(THROTTLED, findings=both, ignored_kinds=["exceeds_limit"]),
            replace(THROTTLED, name="ignored", ignored=True),
            replace(THROTTLED, pod="debug", workload=""),
        ) + fleet(THROTTLED, agent=Agent(cluster="eu"))
        series += replace(THROTTLED, pod="new", name="new").series(Agent(since=10))
        rows = [(row(), "pool_exceeds_limit"), (row(workload="Pod/debug"), "exceeds_limit"),
                (row(cluster="eu"), "exceeds_limit")]
        self.expect(series, column("Harm", (row(container="new"), 1.5), *((labels, 1.5) for labels, _ in rows)),
                    column("Affected", (row(container="new", kind="exceeds_limit"), 1),
                           *((labels | {"kind": kind}, 1) for labels, kind in rows)))

    def test_a_row_sums_its_replicas_once_and_has_one_value_in_each_column(self):
        first = [THROTTLED, replace(THROTTLED, pod="ignored", ignored=True),
                 replace(THROTTLED, pod="api-2", counts={"jvm@11": 32, "python@3.12": 8}, limit=4, stalled=0.875,
                         state="at_limit", findings={"exceeds_limit": "warning", "spec_not_enforced": "warning"})]
        self.expect(
            fleet(*first) + fleet(*(replace(one, workload="") for one in first), agent=Agent(instance="second")) +
            fleet(Container(pod="healthy", limit=16, harm=0.25), agent=Agent("n2")),
            column("Harm", (row(), 3.25)), column("Replicas", (row(), 3)),
            column("Count", (row(runtime="jvm", version="11"), 32)), column("Limit", (row(), 4)),
            column("Used", (row(), 1.5)), column("Stalled", (row(), 0.875)), column("State", (row(), 2)),
            column("Affected", (row(kind="exceeds_limit"), 2)))

    def test_many_mild_replicas_outrank_one_bad_one(self):
        mild = [replace(THROTTLED, namespace="mild", pod=f"api-{n}", harm=0.5) for n in range(4)]
        series = fleet(replace(THROTTLED, namespace="bad"), *mild, replace(IDLE, namespace="idle"))
        # promtool sorts a query's result before it compares, and only a template shows the order.
        order = "{{ range query `%s` }}{{ .Labels.namespace }} {{ .Value | humanize }}; {{ end }}" % QUERIES["Harm"]
        rule = {"alert": "Order", "expr": "vector(1)", "annotations": {"order": order}}
        test = {"eval_time": "10m", "alertname": "Order",
                "exp_alerts": [{"exp_annotations": {"order": "idle 3; mild 2; bad 1.5; "}}]}
        check({self.id(): {"input_series": series, "alert_rule_test": [test]}},
              {"groups": [{"name": "order", "rules": [rule]}]})
