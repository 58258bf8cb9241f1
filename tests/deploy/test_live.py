"""The dashboard's queries and the rules, in a real Prometheus that scrapes real agents."""

import math
import re
import time
import unittest

import shipped
from scenario import selector
from servers import Servers

# shop/legacy is a JVM 8u121 that counts 8 CPUs under a limit of 1, so it has something for every panel.
VARIABLES = {"$namespace": ".*", "$workload": "Pod/legacy", "$pod": "legacy", "$__rate_interval": "1m",
             "$__range": "1h"}


def expand(query, variables=VARIABLES):
    return shipped.expand(query, variables)


def chart_arguments(values):
    """The agent's arguments as the chart passes them, apart from the addresses."""
    # With no rescan, the load stays that since each container's start. Later samples of a recording show none.
    values = values | {"interval": "10m"}
    [agent] = shipped.render(values)["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    return [argument for argument in agent["args"] if not argument.startswith(("--web.listen-", "--web.health-"))]


class Live(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.servers = cls.enterClassContext(Servers())
        filtered = {"findingsOnly": True, "namespaces": {"include": ["s*", "web"], "exclude": ["kube-*"]}}
        # A recording's counters stand still, so with a floor on the usage no alert could fire.
        rules = shipped.rules_with({"thresholds": {"usedCpus": 0}})
        cls.servers.start_prometheus([
            cls.servers.start_agent("node-a", chart_arguments({})),
            cls.servers.start_agent("node-b", chart_arguments({})),
            # A second agent on one node, as in a rollout that changes the settings.
            cls.servers.start_agent("node-b", chart_arguments(filtered)),
        ], rules)

    def panel(self, title, legend=None, column="A"):
        [target] = [target for name, target in shipped.panel_queries() if name == title and
                    (target.get("legendFormat") == legend if legend else target["refId"] == column)]
        return self.servers.query(expand(target["expr"]))

    def test_every_panel_query_returns_numbers(self):
        queries = shipped.panel_queries()
        self.assertTrue(queries)
        for title, target in queries:
            for namespace in (".*", "(shop|web)"):
                with self.subTest(panel=title, query=target["refId"], namespace=namespace):
                    query = expand(target["expr"], {**VARIABLES, "$namespace": namespace})
                    if target.get("instant"):
                        values = [series["value"] for series in self.servers.query(query)]
                    else:
                        now = time.time()
                        result = self.servers.api("query_range",
                                                  {"query": query, "start": now - 30, "end": now, "step": 1})["result"]
                        values = [point for series in result for point in series["values"]]
                    self.assertTrue(values, query)
                    self.assertTrue(all(math.isfinite(float(value)) for _, value in values), values)

    def test_every_variable_offers_its_values(self):
        offered = {}
        for variable in shipped.DASHBOARD["templating"]["list"][1:]:
            name, query = variable["name"], expand(variable["query"])
            if result := re.fullmatch(r"query_result\((.+)\)", query):
                # Grafana matches the variable's regex against each series as Prometheus prints it.
                printed = " ".join(selector("", series["metric"]) for series in self.servers.query(result[1]))
                offered[name] = re.findall(variable["regex"].strip("/"), printed)
            else:
                series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
                offered[name] = self.servers.api(f"label/{label}/values", {"match[]": series})
        self.assertCountEqual(offered, ["namespace", "workload", "pod"])
        self.assertLess({"Deployment/search", "Pod/legacy"}, set(offered["workload"]))
        self.assertIn("shop", offered["namespace"])
        self.assertIn("legacy", offered["pod"])

    def test_panels_show_the_recorded_facts_once(self):
        def values(result, **labels):
            return [float(series["value"][1]) for series in result if labels.items() <= series["metric"].items()]
        self.assertEqual(values(self.panel("Nodes reporting")), [2])
        self.assertEqual(values(self.panel("Count against limit", "{{container}}: {{runtime}} counts")), [8])
        self.assertEqual(values(self.panel("Count against limit", "{{container}}: limit")), [1])
        # Both nodes have a pod of that name, and one node has two agents.
        for column, expected in {"B": 2, "C": 8, "D": 1, "G": 2}.items():
            self.assertEqual(values(self.panel("Worst workloads", column=column), workload="Pod/legacy"), [expected])
        harm = {series["metric"]["node"]: float(series["value"][1])
                for series in self.servers.query('cpulens_container_harm_cpus{pod="legacy"}')}
        self.assertCountEqual(harm, ["node-a", "node-b"])
        for [shown] in (values(self.panel("Worst workloads"), workload="Pod/legacy"),
                        values(self.panel("Harm of all replicas"))):
            self.assertAlmostEqual(shown, sum(harm.values()))
        self.assertEqual(values(self.panel("Worst workloads"), workload="Pod/ignite-guaranteed"), [])

    def test_rules_find_the_harm_in_the_recordings_and_nothing_else(self):
        # The one harm that needs neither throttling nor usage.
        expected = {("CpulensRewrittenOnAdmission", "Deployment/search")}

        def active():
            return {(alert["labels"]["alertname"], alert["labels"].get("workload"))
                    for alert in self.servers.api("alerts")["alerts"]}
        self.servers.wait_until("the expected alerts are pending", lambda: expected <= active())
        self.assertEqual(active(), expected)
        [alert] = self.servers.api("alerts")["alerts"]
        self.assertIn("jvm 11.0.15 counts 1 CPU; no limit, request 0.664; uses 0.00 CPUs; no throttling data. "
                      "Run: kubectl cpulens -n staging search-", alert["annotations"]["description"])
        self.assertEqual({rule["name"]: rule.get("lastError") for rule in shipped.rules_of(self.servers.api("rules"))
                          if rule["health"] != "ok"}, {})

    def test_every_metric_in_a_rule_or_panel_exists(self):
        rules = shipped.rules_of(shipped.RULES)
        text = " ".join([*map(str, rules), *(target["expr"] for _, target in shipped.panel_queries()),
                         *shipped.variable_queries().values()])
        named = set(re.findall(r"\bcpulens[_:][\w:]+", text))
        self.assertIn("cpulens_runtime_cpus", named)
        known = set(self.servers.api("label/__name__/values")) | {rule.get("record") for rule in rules}
        # The scraped agents read files instead of the API, so they lack the client's series.
        known |= set(re.findall(r"^cpulens_\w+", self.servers.scrape_with_api_down("node-b"), re.MULTILINE))
        # No recorded pod ignores a kind of finding.
        documented = re.findall(r"cpulens_\w+", (shipped.ROOT / "docs/reference/metrics.md").read_text())
        known |= {"cpulens_container_finding_ignored"} & set(documented)
        self.assertEqual(named - known, set())
