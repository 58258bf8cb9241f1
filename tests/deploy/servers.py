"""Real agents on the recorded nodes, and a real Prometheus that scrapes them, all on loopback."""

import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shipped import ROOT, RULES_FILE

CPULENS = Path(os.environ.get("CPULENS", ROOT / "build/cpulens"))
# No KUBERNETES_SERVICE_HOST or NODE_NAME is inherited when the tests themselves run in a pod.
ENVIRONMENT = {"PATH": os.environ["PATH"]}
# A proxy named in the environment must not be asked for loopback.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def is_ready(address: str) -> bool:
    with HTTP.open(f"http://{address}/readyz", timeout=5) as response:
        return bool(response.status == 200)


class Servers(ExitStack):
    """Owns the processes and their files until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.directory = Path(self.enter_context(TemporaryDirectory(prefix="cpulens-deploy-")))
        self.log = self.directory / "servers.log"
        self.processes: list[subprocess.Popen[bytes]] = []
        self.prometheus = free_address()

    def start_agent(self, node: str, arguments: Sequence[str] = ()) -> str:
        """Returns its address."""
        if not CPULENS.is_file():
            raise FileNotFoundError(f"no agent at {CPULENS}: run make, or set CPULENS")
        recording = self.directory / node
        if not recording.exists():
            recording.mkdir()
            subprocess.run(["tar", "-xf", ROOT / f"tests/data/nodes/{node}.tar.gz", "-C", recording], check=True)
        address = free_address()
        self._start([str(CPULENS), *arguments, f"--root={recording}/root", f"--kube-objects={recording}/api",
                     f"--state-dir={recording}/state", f"--web.listen-address={address}"])
        self.wait_until(f"the agent on {node} is ready", lambda: is_ready(address))
        return address

    def scrape_with_api_down(self, node: str) -> str:
        """One scrape of a started node by an agent whose API server refuses connections."""
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            command = [str(CPULENS), "--once", f"--root={self.directory}/{node}/root", f"--node-name={node}",
                       f"--state-dir={self.directory}/unused", f"--kube-api=http://127.0.0.1:{closed.getsockname()[1]}"]
            return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=False).stdout

    def start_prometheus(self, targets: Sequence[str]) -> None:
        config = self.directory / "prometheus.yaml"
        config.write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES_FILE)],
            "scrape_configs": [{"job_name": "cpulens", "honor_labels": True, "static_configs": [
                # As in a cluster, where each target is a pod too.
                {"targets": targets, "labels": {"namespace": "monitoring", "pod": "agent", "container": "cpulens"}}]}],
        }))
        self._start(["prometheus", f"--config.file={config}", f"--storage.tsdb.path={self.directory}/tsdb",
                     f"--web.listen-address={self.prometheus}", "--log.level=warn"])
        self.wait_until("Prometheus has scraped each agent three times",
                        lambda: len(self.query("sum_over_time(up[5m]) >= 3")) == len(targets))

    def api(self, path: str, parameters: dict[str, object] | None = None) -> Any:
        url = f"http://{self.prometheus}/api/v1/{path}?{urllib.parse.urlencode(parameters or {})}"
        try:
            with HTTP.open(url, timeout=30) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            raise OSError(f"{path} {parameters}: {error.read().decode()}") from None

    def query(self, expression: str) -> Any:
        return self.api("query", {"query": expression})["result"]

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        problem = ""
        while time.monotonic() < deadline and all(process.poll() is None for process in self.processes):
            try:
                if condition():
                    return
            except OSError as error:
                problem = str(error)
            time.sleep(0.2)
        raise AssertionError(f"gave up waiting until {what}. {problem}\n{self.log.read_text()}")

    def _start(self, command: list[str]) -> None:
        with self.log.open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=ENVIRONMENT)
        self.processes.append(process)
        self.callback(process.wait)
        self.callback(process.kill)
