"""The agent under test, with the chart's service account."""

import json
import subprocess
import uuid
from collections.abc import Callable
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from apiserver.recorded_node import NODE
from cluster.control_plane import AGENT_NAMESPACE, ControlPlane, Object
from cluster.processes import Server
from cluster.series import Sample, Series, fetch

ADDRESS = "127.0.0.1:9977"
# Long enough for the client's back-off after a run of failures.
DEADLINE_SECONDS = 120


class Token:
    """A token of the chart's service account, bound to a Secret so that it can be revoked."""

    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster
        self._secret = f"token-{uuid.uuid4()}"
        cluster.kubectl("create", "secret", "generic", self._secret, "--namespace", AGENT_NAMESPACE)
        self.text = cluster.kubectl("create", "token", "cpulens", "--namespace", AGENT_NAMESPACE,
                                    "--bound-object-kind=Secret", f"--bound-object-name={self._secret}")

    def revoke(self) -> None:
        self._cluster.kubectl("delete", "secret", self._secret, "--namespace", AGENT_NAMESPACE)


class Agent:
    def __init__(self, binary: Path, cluster: ControlPlane, root: Path, directory: Path) -> None:
        directory.mkdir()
        self._binary = binary
        self._cluster = cluster
        self._root = root
        self._directory = directory
        self._server: Server | None = None
        self.ca_file = cluster.authority.certificate
        self.rotate_token()

    def rotate_token(self) -> None:
        """Replaces the file by renaming, as the kubelet does."""
        self.token = Token(self._cluster)
        (self._directory / "token.new").write_text(self.token.text)
        (self._directory / "token.new").replace(self._directory / "token")

    def _command(self) -> list[str]:
        return [str(self._binary), f"--root={self._root}", f"--state-dir={self._directory}/state",
                f"--kube-api={self._cluster.url}", f"--kube-token-file={self._directory}/token",
                f"--kube-ca-file={self.ca_file}", f"--node-name={NODE}"]

    def start(self, *flags: str) -> None:
        self._server = Server(self._directory / "agent.log", *self._command(), f"--web.listen-address={ADDRESS}",
                              "--interval=1s", "--kube-refresh=2s", *flags)
        self._server.wait_until(lambda: self.get("/readyz"), DEADLINE_SECONDS)

    def stop(self) -> None:
        if self._server:
            self._server.process.terminate()
            assert self._server.process.wait(DEADLINE_SECONDS) == 0

    def log(self) -> str:
        return (self._directory / "agent.log").read_text()

    def get(self, path: str) -> str:
        return fetch(f"http://{ADDRESS}{path}")

    def scrape(self) -> Series:
        families = text_string_to_metric_families(self.get("/metrics"))  # type: ignore[no-untyped-call]
        return Series([Sample(s.name, s.labels, s.value) for family in families for s in family.samples])

    def scrape_when(self, condition: Callable[[Series], object]) -> Series:
        def check() -> Series:
            series = self.scrape()
            assert condition(series), self.log()
            return series

        assert self._server
        return self._server.wait_until(check, DEADLINE_SECONDS)

    def inspect(self, target: str) -> Object:
        result = subprocess.run([*self._command(), f"--inspect={target}", "--output=json"],
                                capture_output=True, text=True, timeout=DEADLINE_SECONDS)
        assert result.returncode in (0, 1), result.stderr
        container: Object
        [container] = json.loads(result.stdout)["containers"]
        return container
