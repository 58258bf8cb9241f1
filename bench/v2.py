"""cpulens beside the floor on cgroup v2: here if this machine has it, and else in a guest."""
import os
import sys

from guest_v2.host_files import run_in_guest

from . import cost, lab, steady
from .cgroups import Cgroup
from .node import Node
from .programs import Cpulens, Floor
from .report import Report

# Under emulation, JVMs and interpreters would take minutes to start, and keep both CPUs busy at rest.
MIX = ("go", "", "")


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top) as node:
        node.add(cost.PODS, MIX)
        print(f"v2: {node.describe()}; {seconds} s")
        node.settle()
        with Cpulens(node) as agent:
            agent.wait_until_complete()
            with Floor(node) as floor:
                ours, least = usages = steady.at_rest([agent, floor], seconds)
    cost.compare([agent.name, floor.name], usages, report)
    print(f"  CPU is {ours.cpu_per_minute / least.cpu_per_minute:.1f} times the floor's: {floor.describe()}")


def run_in_a_guest(seconds: int) -> None:
    settings = [f"{name}={os.environ[name]}" for name in ("CPULENS", "CPULENS_LAB", "PYTHONPATH")]
    command = ["env", *settings, sys.executable, "-Bum", "bench", "--seconds", str(seconds), "v2"]
    if run_in_guest(lab.downloads() / "guest", command) != 0:
        raise lab.BenchError("the guest could not measure")
