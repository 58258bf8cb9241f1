"""Runs jobs in a guest with one cgroup version, and turns what they print into rows."""
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

from support import guest
from support.installs import LAB, runc

from .cases import Case
from .sets import Job
from .table import UNSET, Question, Table

HERE = Path(__file__).resolve().parent
LIBRARIES = ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libresolv.so.2",
             "libcrypt.so.1", "libz.so.1", "libstdc++.so.6", "libgcc_s.so.1")
# Longer than the limit that jobs.sh sets for one job.
SECONDS_PER_JOB = 700


def _cgroup_files(case: Case, cgroup: str) -> dict[str, object]:
    """What to write, in order, by path below the guest's /sys/fs/cgroup."""
    pod, container = "kubepods/pod", "kubepods/pod/container"
    if cgroup == "v2":
        files: dict[str, object] = {
            f"{pod}/cpu.max": f"{case.parent_quota_us or 'max'} {case.period_us}",
            f"{container}/cpu.max": f"{case.quota_us or 'max'} {case.period_us}",
            f"{container}/cpu.weight": case.weight,
            f"{container}/cpuset.cpus": case.cpuset,
        }
    else:
        files = {
            f"cpu,cpuacct/{pod}/cpu.cfs_period_us": case.period_us,
            f"cpu,cpuacct/{pod}/cpu.cfs_quota_us": case.parent_quota_us,
            f"cpu,cpuacct/{container}/cpu.cfs_period_us": case.period_us,
            f"cpu,cpuacct/{container}/cpu.cfs_quota_us": case.quota_us,
            f"cpu,cpuacct/{container}/cpu.shares": case.shares,
            f"cpuset/{container}/cpuset.cpus": case.cpuset,
        }
    return {path: value for path, value in files.items() if value is not None}


def _script_line(number: int, job: Job, cgroup: str) -> str:
    """A call of `job` in jobs.sh."""
    settings = [f"{path}={value}" for path, value in _cgroup_files(job.case, cgroup).items()]
    pinning = ["taskset", "-c", job.case.affinity] if job.case.affinity else []
    command = [*pinning, "env", *job.env, *job.subject.launcher, *job.flags, *job.subject.program]
    hybrid = ["with_v1", job.case.on_v1] if job.case.on_v1 else []
    return shlex.join(map(str, [*hybrid, "job", number, *settings, "--", job.case.view(cgroup), *command]))


def _question(job: Job, cgroup: str, cpus: int, version: str, probe: str) -> Question:
    case, v2 = job.case, cgroup == "v2"
    # conda-forge's builds of OpenJDK carry this suffix.
    cells = (job.subject.runtime, version.removesuffix("-internal"), cgroup, cpus, None if v2 else case.shares,
             case.weight if v2 else None, case.quota_us, case.period_us, case.parent_quota_us, case.view(cgroup),
             case.cpuset, case.affinity, f"{case.on_v1}-on-v1" if case.on_v1 else "all", ";".join(job.env),
             " ".join(job.subject.build + job.flags), probe)
    return Question(*(str(cell or UNSET) for cell in cells))


def _boot(directory: Path, cgroup: str, cpus: int, jobs: list[str]) -> str:
    directory.mkdir(parents=True)
    libraries = ["/lib64/ld-linux-x86-64.so.2", *(f"/lib/x86_64-linux-gnu/{name}" for name in LIBRARIES)]
    files = {"/bin/runc": runc(), **{path: Path(path) for path in libraries}}
    script = [guest.cgroup_script(cgroup), f"LAB={shlex.quote(str(LAB))}", (HERE / "jobs.sh").read_text(), *jobs, ""]
    with open(directory / "jobs.log", "wb") as output:
        guest.boot(directory, "\n".join(script), shared=LAB, files=files, cpus=cpus, parallel=False,
                   seconds=SECONDS_PER_JOB * len(jobs), output=output)
    return (directory / "jobs.log").read_text(errors="replace")


def measure(jobs: list[Job], cgroup: str, cpus: int) -> tuple[Table, list[str]]:
    """Returns the rows, and a report of each job that gave none."""
    jobs = [job for job in jobs if cgroup == "v2" or not job.case.on_v1]
    directory = LAB / f"guest-{cgroup}"
    shutil.rmtree(directory, ignore_errors=True)
    script = [_script_line(number, job, cgroup) for number, job in enumerate(jobs)]
    print(f"Running {len(jobs)} jobs under cgroup {cgroup}; their output is in {directory}/jobs.log")
    printed = defaultdict(list)
    for line in _boot(directory, cgroup, cpus, script).splitlines():
        label, _, text = line.partition(" ")
        printed[label].append(text)

    rows: Table = {}
    failures = []
    for number, job in enumerate(jobs):
        lines = printed[str(number)]
        answers = [line.split()[1:] for line in lines if line.startswith("OBS ")]
        if not answers or lines[-1] != "EXIT 0":
            failures.append("\n  ".join([script[number], *(lines or [f"did not run: see {directory}/console.log"])]))
            continue
        for version, probe, count in answers:
            rows[_question(job, cgroup, cpus, version, probe)] = int(count)
    return rows, failures
