"""The dashboard's view of one workload, and the ways to it. No recording rule is loaded."""

import re
import unittest
from dataclasses import replace

import shipped
from scenario import BURSTS, Agent, Container, check, fleet, warned, yields

PANELS = {panel["title"]: panel for panel in shipped.DASHBOARD["panels"]}
VARIABLES = {"$namespace": "shop", "$workload": "Deployment/api", "$__rate_interval": "4m", "$__range": "1h"}
APP = {"namespace": "shop", "container": "app"}
BEFORE = warned("exceeds_limit", counts={"jvm@8": 16}, used=1.5, harm=0.25, **BURSTS)
AFTER = Container(pod="api-new", limit=4, used=1.25)


def shows(title, minute, *lines, target=0, workload="Deployment/api"):
    query = shipped.expand(PANELS[title]["targets"][target]["expr"], VARIABLES | {"$workload": workload})
    return yields(f"round({query}, 0.001)", minute, *lines)


def view(minute, count, limit, used, stalled, harm, state, finding=None, **variables):
    """Every line but the request. None is no line."""
    def one(title, value, labels=APP, target=0):
        return shows(title, minute, *([] if value is None else [(labels, value)]), target=target, **variables)
    return [one("Highest count against limit", count, APP | {"runtime": "jvm"}),
            one("Highest count against limit", limit, target=2), one("Highest usage", used),
            one("Highest stalled share", stalled), one("Harm of all replicas", harm), one("Worst state", state),
            one("Findings in any replica", finding and 1, APP | {"kind": finding, "severity": "warning"})]


class View(unittest.TestCase):
    def expect(self, series, *tests):
        check({self.id(): {"input_series": series, "promql_expr_test": tests}}, {"groups": []})

    def test_the_lines_go_on_across_a_rollout(self):
        old = [BEFORE, replace(BEFORE, pod="api-2", used=2, stalled=0.5, state="at_limit", harm=1)]
        others = [replace(BEFORE, pod="db-0", workload="StatefulSet/db", used=9, harm=9),
                  replace(BEFORE, namespace="lab", used=9, harm=9)]
        self.expect(
            fleet(*old, agent=Agent(until=20)) + fleet(*old, agent=Agent(instance="second", until=20)) +
            fleet(AFTER, agent=Agent("n2", since=15)) + fleet(*others, agent=Agent("n3")),
            *view(10, count=16, limit=2, used=2, stalled=0.5, harm=1.25, state=2, finding="exceeds_limit"),
            *view(19, count=16, limit=4, used=2, stalled=0.5, harm=1.25, state=2, finding="exceeds_limit"),
            *view(21, count=2, limit=4, used=1.25, stalled=0, harm=0, state=0),
            shows("Highest count against limit", 21, (APP, 1), target=1))

    def test_without_a_limit_there_is_no_limit_stalled_share_or_state(self):
        self.expect(fleet(replace(AFTER, limit=None)),
                    *view(10, count=2, limit=None, used=1.25, stalled=None, harm=0, state=None))

    def test_a_pod_without_an_owner(self):
        self.expect(fleet(replace(BEFORE, workload=""), replace(AFTER, workload=""), replace(AFTER, pod="owned")),
                    *view(10, count=16, limit=2, used=1.5, stalled=0.12, harm=0.25, state=1, finding="exceeds_limit",
                          workload="Pod/api-1"))

    def test_the_variable_offers_each_workload_of_the_time_range(self):
        query = re.fullmatch(r"query_result\((.+)\)", shipped.variable_queries()["workload"])[1]
        self.expect(fleet(BEFORE, Container(pod="debug", workload=""), Container(namespace="lab", workload="Job/x")) +
                    fleet(replace(BEFORE, workload=""), Container(pod="run", workload="CronJob/report"),
                          agent=Agent(instance="second", until=5)),
                    yields(shipped.expand(query, VARIABLES), 30,
                           *(({"workload": name}, 1) for name in ("Deployment/api", "Pod/debug", "CronJob/report"))))

    def test_a_warning_names_its_workload(self):
        row = APP | {"kind": "exceeds_limit", "node": "n1"}
        self.expect(fleet(BEFORE, replace(BEFORE, pod="debug", workload="", ignored=True)), shows(
            "Warnings", 10, (row | {"workload": "Deployment/api", "pod": "api-1"}, 1),
            (row | {"workload": "Pod/debug", "pod": "debug"}, 1)))

    def test_the_rows_of_both_tables_link_to_it(self):
        for title in "Worst workloads", "Warnings":
            [[link]] = [item["properties"][0]["value"] for item in PANELS[title]["fieldConfig"]["overrides"]
                        if item["matcher"]["options"] == "workload"]
            self.assertTrue(link["url"].startswith(f"/d/{shipped.DASHBOARD['uid']}?"), link)
            self.assertEqual(re.findall(r"&var-(\w+)=\$\{__data\.fields\.\1\}", link["url"]),
                             ["namespace", "workload"])
