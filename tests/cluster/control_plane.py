"""etcd, kube-apiserver and their controllers, with kubectl and helm as the administrator."""

import base64
import json
from pathlib import Path
from typing import Any

from cluster.authority import Authority, KeyPair, make_key
from support.processes import Server, eventually, run

Object = dict[str, Any]

CHART = Path(__file__).resolve().parents[2] / "deploy/helm/cpulens"
AGENT_NAMESPACE = "cpulens"
ETCD = "http://127.0.0.1:2379"


def url_host(address: str) -> str:
    return f"[{address}]" if ":" in address else address


class ControlPlane:
    """Its ports are fixed, so it needs a network namespace of its own."""

    def __init__(self, directory: Path, address: str, port: int, *apiserver_flags: str) -> None:
        self.directory = directory
        self.url = f"https://{url_host(address)}:{port}"
        self.authority = Authority(directory / "pki")
        self.kubeconfig = directory / "admin.conf"

        admin = self.authority.issue("admin", "/O=system:masters/CN=admin")
        serving = self.authority.issue("apiserver", "/CN=apiserver", address)
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(self.kubeconfig_for(admin))
        signing_key = make_key(directory / "pki/tokens.key")
        self._apiserver_flags = [
            f"--etcd-servers={ETCD}", f"--bind-address={address}", f"--secure-port={port}",
            f"--advertise-address={address}", "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=" + ("fd00:96::/112" if ":" in address else "10.96.0.0/24"),
            f"--tls-cert-file={serving.certificate}", f"--tls-private-key-file={serving.key}",
            f"--client-ca-file={self.authority.certificate}", "--authorization-mode=Node,RBAC",
            f"--service-account-key-file={signing_key}", f"--service-account-signing-key-file={signing_key}",
            f"--service-account-issuer={self.url}", "--kubelet-preferred-address-types=InternalIP",
            f"--kubelet-client-certificate={admin.certificate}", f"--kubelet-client-key={admin.key}",
            *apiserver_flags]

        Server(directory / "etcd.log", "etcd", f"--data-dir={directory}/etcd",
               f"--listen-client-urls={ETCD}", f"--advertise-client-urls={ETCD}")
        self.start_apiserver()

    def start_apiserver(self) -> None:
        self.apiserver = Server(self.directory / "kube-apiserver.log", "kube-apiserver", *self._apiserver_flags)
        self.apiserver.wait_until(lambda: self.kubectl("get", "--raw", "/readyz"), 300, pause=1)

    def start_controllers(self, *flags: str) -> None:
        self._start_client("kube-controller-manager", f"--root-ca-file={self.authority.certificate}", *flags)

    def start_scheduler(self) -> None:
        self._start_client("kube-scheduler")

    def _start_client(self, program: str, *flags: str) -> None:
        Server(self.directory / f"{program}.log", program, f"--kubeconfig={self.kubeconfig}", "--leader-elect=false",
               "--secure-port=0", *flags)

    def kubeconfig_for(self, user: KeyPair) -> str:
        def data(path: Path) -> str:
            return base64.b64encode(path.read_bytes()).decode()

        cluster = {"server": self.url, "certificate-authority-data": data(self.authority.certificate)}
        credentials = {"client-certificate-data": data(user.certificate), "client-key-data": data(user.key)}
        return json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": credentials}]})

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        return run("kubectl", f"--kubeconfig={self.kubeconfig}", *args, stdin=stdin)

    def get(self, namespace: str, *args: str) -> Object:
        found: Object = json.loads(self.kubectl("get", "--namespace", namespace, "--output=json", *args))
        return found

    def apply(self, manifest: Path) -> None:
        # A pod is refused until its namespace has a service account, and a custom resource until its kind is served.
        eventually(lambda: self.kubectl("apply", "--filename", manifest), 120, pause=2)

    def helm(self, *args: str | Path, stdin: str = "") -> None:
        run("helm", *args, f"--kubeconfig={self.kubeconfig}", "--namespace", AGENT_NAMESPACE, stdin=stdin)

    def install_chart(self, values: Object, chart: Path = CHART) -> None:
        """Installs the chart, or upgrades it to exactly these values."""
        self.helm("upgrade", "--install", "cpulens", chart, "--reset-values", "--create-namespace", "--values=-",
                  stdin=json.dumps(values))
