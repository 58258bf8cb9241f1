"""Real agents on the recorded nodes, and a real Prometheus that scrapes them, all on loopback."""

import json
import os
import socket
import urllib.error
import urllib.parse
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shipped import Object
from support.agent import BINARY, Agent, call
from support.processes import Server
from support.recordings import unpack_node
from support.series import fetch


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Servers(ExitStack):
    """Owns the processes and their files until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.directory = Path(self.enter_context(TemporaryDirectory(prefix="cpulens-deploy-")))
        self.prometheus = free_address()
        self._agents = 0

    def start_agent(self, node: str, arguments: Sequence[str] = ()) -> str:
        """Returns its address."""
        if not BINARY.is_file():
            raise FileNotFoundError(f"no agent at {BINARY}: run make, or set CPULENS")
        recording = unpack_node(node, self.directory)
        self._agents += 1
        agent = Agent(self.directory / f"agent-{self._agents}.log", *arguments, f"--root={recording}/root",
                      f"--kube-objects={recording}/api", f"--state-dir={recording}/state")
        self.callback(agent.kill)
        agent.wait_until_ready()
        return agent.address

    def scrape_with_api_down(self, node: str) -> str:
        """One scrape of a started node by an agent whose API server refuses connections."""
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            return call("--once", f"--root={self.directory}/{node}/root", f"--state-dir={self.directory}/unused",
                        f"--node-name={node}", f"--kube-api=http://127.0.0.1:{closed.getsockname()[1]}").stdout

    def start_prometheus(self, targets: Sequence[str], rules: Object) -> None:
        rule_file = self.directory / "rules.yaml"
        rule_file.write_text(json.dumps(rules))
        config = self.directory / "prometheus.yaml"
        config.write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(rule_file)],
            "scrape_configs": [{"job_name": "cpulens", "honor_labels": True, "static_configs": [
                # As in a cluster, where each target is a pod too.
                {"targets": targets, "labels": {"namespace": "monitoring", "pod": "agent", "container": "cpulens"}}]}],
        }))
        self._server = Server(self.directory / "prometheus.log", "prometheus", f"--config.file={config}",
                              f"--storage.tsdb.path={self.directory}/tsdb", f"--web.listen-address={self.prometheus}",
                              "--log.level=warn", env={"PATH": os.environ["PATH"]})
        self.callback(self._server.kill)
        self.wait_until("Prometheus has scraped each agent three times",
                        lambda: len(self.query("sum_over_time(up[5m]) >= 3")) == len(targets))

    def api(self, path: str, parameters: dict[str, object] | None = None) -> Any:
        url = f"http://{self.prometheus}/api/v1/{path}?{urllib.parse.urlencode(parameters or {})}"
        try:
            return json.loads(fetch(url))["data"]
        except urllib.error.HTTPError as error:
            raise OSError(f"{path} {parameters}: {error.read().decode()}") from None

    def query(self, expression: str) -> Any:
        return self.api("query", {"query": expression})["result"]

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        def check() -> None:
            assert condition(), f"gave up waiting until {what}.\n{self._server.log.read_text()}"

        self._server.wait_until(check, 60, pause=0.2)
