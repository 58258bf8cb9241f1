"""What a pod of the chart is given to reach the API server."""

import json
import uuid
from pathlib import Path

from apiserver.recorded_node import NODE
from cluster.control_plane import AGENT_NAMESPACE, ControlPlane, Object
from support.agent import Agent, call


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


class AgentPod:
    def __init__(self, cluster: ControlPlane, root: Path, directory: Path) -> None:
        directory.mkdir()
        self._cluster = cluster
        self._root = root
        self._directory = directory
        self.agent: Agent | None = None
        self.ca_file = cluster.authority.certificate
        self.url = cluster.url
        self.refresh = "2s"
        self.rotate_token()

    def rotate_token(self) -> None:
        """Replaces the file by renaming, as the kubelet does."""
        self.token = Token(self._cluster)
        (self._directory / "token.new").write_text(self.token.text)
        (self._directory / "token.new").replace(self._directory / "token")

    def _flags(self) -> list[str]:
        return [f"--root={self._root}", f"--state-dir={self._directory}/state",
                f"--kube-api={self.url}", f"--kube-token-file={self._directory}/token",
                f"--kube-ca-file={self.ca_file}", f"--node-name={NODE}"]

    def start(self, *flags: str) -> Agent:
        self.agent = Agent(self._directory / "agent.log", *self._flags(), "--interval=1s",
                           f"--kube-refresh={self.refresh}", *flags)
        self.agent.wait_until_ready()
        return self.agent

    def inspect(self, target: str) -> Object:
        result = call(*self._flags(), f"--inspect={target}", "--output=json")
        assert result.returncode in (0, 1), result.stderr
        container: Object
        [container] = json.loads(result.stdout)["containers"]
        return container
