"""Recordings of nodes that a test makes up."""

import json
from typing import Any

from support.agent import call

Object = dict[str, Any]


def replica(workload: str, pod: str = "", *, runtime: str = "go@1.24.1", cpus: int = 16, request: float = 1,
            limit: float | None = 2, throttled: float = 0, used: float = 0.5, pinned: int | None = None,
            namespace: str = "shop", container: str = "app", **manifest: object) -> Object:
    """By default it counts its node's CPUs against a limit of 2. `throttled` is in seconds for each second."""
    quota = limit and {"quota_us": int(limit * 100000), "period_us": 100000}
    limits = {"cgroup": "v2", "share": 39, "quotas": [quota], "cpuset": f"0-{cpus - 1}", "cpuset_cpus": cpus,
              "online_cpus": cpus}
    name, version = runtime.split("@")
    program = {"sighting": {"runtime": {"name": name, "version": version}},
               "settings": {"limits": limits, "pinned_cpus": pinned}}
    spec = {"request": int(request * 1000), "limit": limit and int(limit * 1000)}
    owned = {"workload": {"kind": "Deployment", "name": workload}, "obstacle": "none",
             "earlier_containers": []} if workload else {}
    return {"facts": {"identity": {"pod_namespace": namespace, "pod": pod or f"{workload}-0", "container": container,
                                   "id": "ab" * 32},
                      "cgroup_path": "/kubepods/x", "qos": "burstable", "limits": limits, "runtimes": [program],
                      "manifest": {**owned, "spec": spec, **manifest}},
            "load": {"since_start": False, "window_seconds": 60, "usage_cpus": used, "periods": 600,
                     "throttled_periods": 300 if throttled else 0, "throttled_ratio": 0.5 if throttled else 0,
                     "throttled_seconds": 60 * throttled}}


def recording(node: str, *containers: Object, time: str = "2026-01-05T10:00:00Z", head: Object | None = None,
              **account: object) -> str:
    return json.dumps({"cpulens_document": "recording", "format": 1, "cpulens": "0.1.0", "time": time,
                       "node": {"name": node, "online_cpus": 16, **account}, "traits": {}, "health": {},
                       **(head or {}), "containers": containers}) + "\n"


def audit(*arguments: Any, stdin: str = "") -> Object:
    done = call("--audit", *(["-"] if stdin else []), *arguments, "-o", "json", stdin=stdin)
    assert done.returncode in (0, 1), done.stderr
    report: Object = json.loads(done.stdout)
    return report


def resized(one: Object, was: float) -> Object:
    """It started with a limit of `was`."""
    facts = one["facts"]
    then = facts["limits"] | {"quotas": [{"quota_us": int(was * 100000), "period_us": 100000}]}
    runtime = facts["runtimes"][0]["sighting"]["runtime"]["name"]
    start = {"runtime": runtime, "time": 1, "observed": True, "limits": then}
    facts["history"] = {"timeline": [{"time": 1, "limits": then}, {"time": 2, "limits": facts["limits"]}],
                        "starts": [start]}
    return one


def names(report: Object) -> list[str]:
    return [row["workload"].removeprefix("Deployment/") for row in report["workloads"]]
