"""The cgroup settings that probes run under."""
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Case:
    shares: int = 1024
    weight: int = 100
    quota_us: int | None = None
    period_us: int = 100_000
    parent_quota_us: int | None = None
    cpuset: str | None = None
    affinity: str | None = None
    # What the container sees of the hierarchy under v1 and under v2. These are the defaults of an unprivileged pod.
    views: tuple[str, str] = ("host", "private")
    # A hostPath mounts the node's /sys as well.
    host_sys: bool = False
    # On v2, something on the node has mounted this controller as v1.
    on_v1: str | None = None

    def view(self, cgroup: str) -> str:
        return self.views[cgroup == "v2"] + ("+sys" if self.host_sys else "")


def pod(request: int | None = None, limit: int | None = None) -> Case:
    """What the kubelet and runc, with the linear weight formula, write for these millicores."""
    shares = max(2, (request or limit or 0) * 1024 // 1000)
    return Case(shares=shares, weight=1 + (shares - 2) * 9999 // 262142, quota_us=limit * 100 if limit else None)


PRIVATE = ("private", "private")
# Without a cgroup namespace, a v2 container sees the whole tree anyway.
TREE = ("tree", "host")

# r: request and l: limit, in millicores. q: quota and p: the parent's quota, in CPUs. set, aff: CPUs allowed.
CASES = {
    "none": pod(),
    **{f"r{request}": pod(request) for request in (1000, 1500, 2000)},
    **{f"l{limit}": pod(limit=limit) for limit in (500, 1500, 2500, 4000, 16000)},
    "r2000l4000": pod(2000, 4000),
    "w100": Case(),
    "q4": Case(quota_us=400_000),
    "period50": replace(pod(3000), quota_us=150_000, period_us=50_000),
    "set5": Case(cpuset="1,3,5-7"),
    "set2q4": Case(cpuset="2-3", quota_us=400_000),
    "aff3": Case(affinity="4-6"),
    "p3": Case(parent_quota_us=300_000),
    "l4000-private": replace(pod(limit=4000), views=PRIVATE),
    "l4000-sys": replace(pod(limit=4000), host_sys=True),
    "l4000-private-sys": replace(pod(limit=4000), views=PRIVATE, host_sys=True),
    "q4-tree-sys": Case(quota_us=400_000, views=TREE, host_sys=True),
    "l4000-cpuacct": replace(pod(limit=4000), on_v1="cpuacct"),
    "q4-tree": Case(quota_us=400_000, views=("tree", "tree")),
    "p3-tree": Case(parent_quota_us=300_000, views=TREE),
    "p5q3-tree": Case(parent_quota_us=500_000, quota_us=300_000, views=TREE),
    "p16q3-tree": Case(parent_quota_us=1_600_000, quota_us=300_000, views=TREE),
    "set5-tree": Case(cpuset="1,3,5-7", views=TREE),
}
