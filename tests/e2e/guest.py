"""The cluster's one node: a QEMU guest behind a tap device."""

import json
import shutil
from pathlib import Path

from cluster.control_plane import ControlPlane
from support.processes import Server, run

NODE = "node"
CPUS = 6
# The guest's side of these addresses is in rootfs/.
API_ADDRESS = "10.96.0.1"
NODE_ADDRESS = "192.168.77.2"
NETWORK = f"""
address add {API_ADDRESS}/32 dev lo
tuntap add tap0 mode tap
address add 192.168.77.1/24 dev tap0
address add fd00:77::1/64 dev tap0 nodad
link set tap0 up
route add 10.244.0.0/24 via {NODE_ADDRESS}
route add fd00:244::/64 via fd00:77::2
"""

CONTAINERD_CONFIG = """version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:e2e"
  cni.bin_dir = "/usr/lib/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options.BinaryName = "{oci_runtime}"
  options.SystemdCgroup = {systemd}
[timeouts]
  "io.containerd.timeout.task.state" = "60s"
  "io.containerd.timeout.shim.load" = "60s"
  "io.containerd.timeout.shim.cleanup" = "60s"
"""


def create_network() -> None:
    run("ip", "-batch", "-", stdin=NETWORK)


def _make_settings_disk(cluster: ControlPlane, cgroup: str, oci_runtime: str, images: list[Path]) -> Path:
    # Each cgroup version gets the driver that is usual for it, which covers both layouts of the tree.
    driver = "systemd" if cgroup == "v2" else "cgroupfs"
    identity = cluster.authority.issue("node", f"/O=system:nodes/CN=system:node:{NODE}")
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": driver,
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/ca.crt"}},
        # Nothing answers there, but with it a pod's resolv.conf names its namespace, as in any cluster.
        "clusterDNS": ["10.96.0.10"], "clusterDomain": "cluster.local",
        "runtimeRequestTimeout": "15m", "makeIPTablesUtilChains": False}
    files = {
        "etc/containerd/config.toml": CONTAINERD_CONFIG.format(oci_runtime=oci_runtime,
                                                               systemd=json.dumps(driver == "systemd")),
        "etc/kubernetes/ca.crt": cluster.authority.certificate.read_text(),
        "etc/kubernetes/kubelet.json": json.dumps(kubelet),
        "etc/kubernetes/node.conf": cluster.kubeconfig_for(identity)}

    tree, disk = cluster.directory / "settings", cluster.directory / "settings.img"
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    for number, image in enumerate(images):
        shutil.copy(image, tree / f"cpulens-{number}.tar")
    run("mke2fs", "-q", "-t", "ext4", "-d", tree, disk, "256M")
    return disk


def boot(cluster: ControlPlane, built: Path, cgroup: str, oci_runtime: str, images: list[Path]) -> Server:
    """Returns once the node accepts pods. `built` is what build-guest made."""
    kernel_args = [
        "root=/dev/vda rw fsck.mode=skip console=ttyS0 quiet net.ifnames=0",
        # These save time under emulation, or keep a starved guest from being taken for a broken one.
        "mitigations=off init_on_alloc=0 nowatchdog tsc=reliable systemd.mask=getty.target",
        f"systemd.hostname={NODE} systemd.unified_cgroup_hierarchy={int(cgroup == 'v2')}"]
    if cgroup == "v1" and oci_runtime == "crun":
        # crun refuses a node that has a v2 hierarchy beside the v1 ones.
        kernel_args.append("systemd.legacy_systemd_cgroup_controller=1")
    settings = _make_settings_disk(cluster, cgroup, oci_runtime, images)
    guest = Server(
        cluster.directory / "guest.log", "qemu-system-x86_64", "-accel", "tcg,thread=multi,tb-size=1024",
        "-cpu", "Westmere", "-smp", str(CPUS), "-m", "4096", "-nodefaults", "-display", "none", "-serial", "stdio",
        "-kernel", built / "vmlinuz", "-initrd", built / "initrd", "-append", " ".join(kernel_args),
        "-drive", f"file={built}/root.img,format=raw,if=virtio,snapshot=on",
        "-drive", f"file={settings},format=raw,if=virtio,readonly=on",
        "-netdev", "tap,id=lab,ifname=tap0,script=no,downscript=no", "-device", "virtio-net-pci,netdev=lab,romfile=",
        "-device", "virtio-rng-pci")

    def accepts_pods() -> None:
        assert not cluster.get("default", "node", NODE)["spec"].get("taints")

    guest.wait_until(accepts_pods, 1200, pause=5)
    return guest
