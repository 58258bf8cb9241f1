"""Recordings of nodes that a test makes up."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from support.agent import call

Object = dict[str, Any]
NOW_MS = 1767607200_000  # The default time of a recording.
STEP_MS = 300_000


def replica(workload: str, pod: str = "", *, owner: str = "Deployment",
            runtime: str = "go@1.24.1", cpus: int = 16, request: float = 1,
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
    owned = {"workload": {"kind": owner, "name": workload}, "obstacle": "none",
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


def with_past(one: Object, usage: Sequence[float], stalled: Sequence[float] = (), ended_hours_ago: float = 0) -> Object:
    """Gives it a step of five minutes for each usage, up to its end or the recording. `stalled` begins at the first."""
    end = NOW_MS - round(ended_hours_ago * 3600_000)
    begin = end - STEP_MS * len(usage)
    steps = [[0, STEP_MS, *(round(1e4 * rate) for rate in (used, 10, 0, min(10, 12 * stall), stall, 4 * stall))]
             for used, stall in zip_longest(usage, stalled, fillvalue=0)]
    steps[0][0] = begin
    one["facts"].setdefault("history", {"timeline": [{"time": begin * 1000, "limits": one["facts"]["limits"]}]})
    one["past"] = {"started": begin * 1000, "ended": end * 1000 if ended_hours_ago else None, "load_history": steps}
    return one


def day_recording(node: str, *containers: Object, watched_hours: float = 24) -> str:
    """As /facts?since=24h gives it."""
    watched = {"from": (NOW_MS - round(watched_hours * 3600_000)) * 1000, "to": NOW_MS * 1000}
    ended = [one for one in containers if one.get("past", {}).get("ended")]
    return recording(node, *(one for one in containers if one not in ended),
                     head={"coverage": {"watched": [watched]}, "ended": ended})
