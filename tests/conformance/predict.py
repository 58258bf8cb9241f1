"""Asks `cpulens --predict` the question of a measured row."""
import json
import shlex
import subprocess

from .table import UNSET, Question

SETTINGS = ("cgroup", "node_cpus", "shares", "weight", "quota_us", "period_us", "parent_quota_us", "cgroupns", "cpuset",
            "affinity")
BUILD_FACTS = ("go.mod=", "uv=", "automaxprocs=", "libc=", "max_threads=")


def _arguments(question: Question) -> list[str]:
    cells = question._asdict() | {"cgroupns": question.cgroupns.removesuffix("+sys")}
    arguments = ["--predict", f"{question.runtime}@{question.version}"]
    arguments += [f"--{name.replace('_', '-')}={cells[name]}" for name in SETTINGS if cells[name] != UNSET]
    if question.cgroupns.endswith("+sys"):
        arguments.append("--host-sys")
    if question.controllers.endswith("-on-v1"):
        arguments.append(f"--v1-controller={question.controllers.removesuffix('-on-v1')}")
    if question.env != UNSET:
        arguments += [f"--env={pair}" for pair in question.env.split(";")]
    if question.args != UNSET:
        arguments += [f"--{'build' if word.startswith(BUILD_FACTS) else 'arg'}={word}"
                      for word in question.args.split()]
    return arguments


def disagreement(binary: str, question: Question, observed: int) -> str | None:
    if question.runtime == "musl":
        # cpulens has no rule for a C program, but nginx's default is the same sysconf call.
        question = question._replace(runtime="nginx", version="1.31.1", args="libc=musl", probe="worker_processes")
    command = [binary, *_arguments(question), "--output", "json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)
    if done.returncode not in (0, 1):
        return f"{shlex.join(command)}\n  exit status {done.returncode}: {done.stderr.strip()}"
    predicted = json.loads(done.stdout)["runtime"]["counts"].get(question.probe)
    if predicted == observed:
        return None
    return f"{shlex.join(command)}\n  {question.probe}: measured {observed}, predicted {predicted}"
