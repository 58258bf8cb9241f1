"""Which runtime versions meet which cases. A set installs only what it names."""
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import subjects
from .cases import CASES, Case
from .subjects import Subject


@dataclass(frozen=True)
class Job:
    subject: Subject
    case: Case
    env: tuple[str, ...]
    flags: tuple[str, ...]


Jobs = Iterator[Job]

ROUNDING = "l500 l1500 l2500 l16000 period50"
MASKS = "set5 set2q4 aff3"
VIEWS = "l4000-private q4-tree p3 p3-tree p5q3-tree"
EVERYTHING = f"none r2000 {ROUNDING} {MASKS} {VIEWS}"
JVM_CASES = "r1000 r2000 l2500 r2000l4000 set5 q4-tree p3-tree p5q3-tree"
# Enough to show that a runtime follows the mask or the node, and no quota.
NO_QUOTA = f"none r2000 l500 l2500 q4-tree {MASKS}"
# Ray only tests whether the variable is set.
IN_POD = "KUBERNETES_SERVICE_HOST=unused"


def jobs(subject: Subject, cases: str, env: str = "", flags: str = "") -> Jobs:
    return (Job(subject, CASES[name], tuple(shlex.split(env)), tuple(flags.split())) for name in cases.split())


def jvm_ancestors() -> Jobs:
    """The first releases that look at parent cgroups, and those that corrected how."""
    for version in "21.0.9", "21.0.10", "24.0.1", "24.0.2":
        yield from jobs(subjects.jvm(version), f"{JVM_CASES} p16q3-tree")


def jvm() -> Jobs:
    for version in ("8u121 8u144 8u192 8u332 8u382 8u472 9.0.7 10.0.2 11.0.15 11.0.20 11.0.30 17.0.3 17.0.18 20.0.0 "
                    "21.0.8 23.0.2 25.0.2").split():
        yield from jobs(subjects.jvm(version), JVM_CASES)
    yield from jvm_ancestors()
    for version in "11.0.30", "17.0.18", "20.0.0":
        yield from jobs(subjects.jvm(version), "r1000 r1500 w100", flags="-XX:+UseContainerCpuShares")
        yield from jobs(subjects.jvm(version), "r2000l4000",
                        flags="-XX:+UseContainerCpuShares -XX:-PreferContainerQuotaForCPUCount")


def go() -> Jobs:
    for toolchain, go_mod in ("1.24", "1.24"), ("1.25", "1.24"), ("1.25", "1.25"), ("1.26", "1.26"):
        yield from jobs(subjects.go(toolchain, go_mod), EVERYTHING)


def automaxprocs() -> Jobs:
    for suite in "bookworm", "trixie":
        for toolchain in "1.24", "1.26":
            subject = subjects.go(toolchain, toolchain, suite)
            yield from jobs(subject, EVERYTHING)
            for env in "GOMAXPROCS=3", "GOMAXPROCS=", "GOMAXPROCS=500m", "GODEBUG=containermaxprocs=0":
                yield from jobs(subject, "l2500", env)


def dotnet() -> Jobs:
    for version in "3.1", "5", "6", "7", "8", "9", "10":
        yield from jobs(subjects.dotnet(version), "r2000 l500 l2500 set2q4 q4-tree p3-tree")
        yield from jobs(subjects.dotnet(version), "l4000", "DOTNET_PROCESSOR_COUNT=10")
        yield from jobs(subjects.dotnet(version), "l4000", "COMPlus_PROCESSOR_COUNT=10")
    for version in "6", "10":
        for value in ("0", "65535", "65536", "0x10", "2.5", "500m", "", "3 COMPlus_PROCESSOR_COUNT=5",
                      "0 COMPlus_PROCESSOR_COUNT=5"):
            yield from jobs(subjects.dotnet(version), "l4000", f"DOTNET_PROCESSOR_COUNT={value}")


def dotnet_numbers() -> Jobs:
    for version in "6", "8", "10":
        for value in ("+3", "' 3'", "03", "-3", "-4294967293", "4294967299", " COMPlus_PROCESSOR_COUNT=5",
                      "x COMPlus_PROCESSOR_COUNT=5"):
            yield from jobs(subjects.dotnet(version), "l4000", f"DOTNET_PROCESSOR_COUNT={value}")
    for version in "5.0.0", "5.0.4":
        yield from jobs(subjects.dotnet(version), "l500 l2500 q4-tree")


def mounts() -> Jobs:
    """A second mount of the hierarchy, and a controller that is left on v1."""
    for subject in (*map(subjects.jvm, "8u192 8u382 8u472 11.0.15 11.0.20 11.0.30 17.0.3 17.0.18 21.0.9 21.0.10 24.0.2 "
                                       "25.0.2".split()),
                    *map(subjects.dotnet, ("3.1", "5", "6", "8", "10")), subjects.erlang("27"),
                    subjects.go("1.26", "1.26"), subjects.go("1.24", "1.24", "trixie"), subjects.node("24"),
                    subjects.bun("1.5.0"), subjects.rust("1.95.0")):
        yield from jobs(subject, "l4000-sys l4000-private-sys q4-tree-sys l4000-cpuacct")


def node() -> Jobs:
    for version in "22.9", "22.12", "22.13", "24.4", "24", "26":
        yield from jobs(subjects.node(version), "l500 l2500 r2000l4000 set2q4 q4-tree p3-tree p5q3-tree")


def bun() -> Jobs:
    for version in "1.1.45", "1.3.11":
        yield from jobs(subjects.bun(version), "l2500 set5 aff3")
        yield from jobs(subjects.bun(version), "l2500", "WTF_numberOfProcessorCores=5")
    for version in "1.3.14", "1.4.0":
        yield from jobs(subjects.bun(version), "l2500")
    for version in "1.3.12", "1.5.0":
        yield from jobs(subjects.bun(version), EVERYTHING)
        for value in "5", "20", "0", "1.5", "500m":
            yield from jobs(subjects.bun(version), "l2500", f"WTF_numberOfProcessorCores={value}")


def python() -> Jobs:
    for version in "3.11", "3.13", "3.14":
        yield from jobs(subjects.python(version), "l2500 set5 aff3")
        for value in "20", "default":
            yield from jobs(subjects.python(version), "set5", f"PYTHON_CPU_COUNT={value}")
        for flags in "-I", "-E", "-X cpu_count=default", "-Xcpu_count=7":
            yield from jobs(subjects.python(version), "set5", "PYTHON_CPU_COUNT=3", flags)


def ray() -> Jobs:
    yield from jobs(subjects.ray("1.10"), "r1500 q4-tree", IN_POD)
    yield from jobs(subjects.ray("1.10"), "l2500")
    yield from jobs(subjects.ray("1.13"), "l500", IN_POD)
    yield from jobs(subjects.ray("2.54"), "q4-tree set5-tree", IN_POD)
    yield from jobs(subjects.ray("2.54"), "l2500", f"{IN_POD} RAY_USE_MULTIPROCESSING_CPU_COUNT=1")


def erlang() -> Jobs:
    for version in "22.3.4 23 24.3.4 25.3.2 25.3.2.21 26.0.2 26.2.3 26.2.5 27 29.0.1".split():
        yield from jobs(subjects.erlang(version), "l2500 l4000-private q4-tree")
    yield from jobs(subjects.erlang("23"), "l500")
    for flags in "+S 8", "+S 2", "+S :6", "+S 0:0", "+S -2:-1", "+SP 50", "+SP 50:50", "+SP 50:50 +S 8:6":
        yield from jobs(subjects.erlang("27"), "l4000", flags=flags)


def erlang_flags() -> Jobs:
    for version in "24.3.4", "27", "29.0.1":
        for flags in ("+S -1", "+S 0", "+S 2 +S 8", "+S 8:6 +S 7", "+S 8:6 +S :3", "+S 2 +S 0", "+S 8:6 +S -2",
                      "+S 6:", "+SP 50:25 +SP 75", "+SP 50 +SP :50", "+SP 200", "+SP 0", "+S -1 +SP 75"):
            yield from jobs(subjects.erlang(version), "q4-tree" if version == "27" else "set5", flags=flags)


def rust() -> Jobs:
    for version in "1.60.0", "1.61.0", "1.64.0", "1.95.0":
        yield from jobs(subjects.rust(version), EVERYTHING)


def ruby() -> Jobs:
    for version in "2.7", "3.4", "4.0":
        yield from jobs(subjects.ruby(version), NO_QUOTA)


def nginx() -> Jobs:
    for version in "1.22", "1.31":
        yield from jobs(subjects.nginx(version), NO_QUOTA)


def haproxy() -> Jobs:
    yield from jobs(subjects.haproxy(), NO_QUOTA)


def openmp() -> Jobs:
    libgomp = subjects.openmp("libgomp", "15.2.0")
    for subject in libgomp, subjects.openmp("libomp", "21.1.8"):
        yield from jobs(subject, NO_QUOTA)
        for env in "OMP_NUM_THREADS=3", "OMP_NUM_THREADS=20", "OMP_NUM_THREADS=7,3", "OMP_THREAD_LIMIT=3":
            yield from jobs(subject, "set5", env)
    # LLVM's libomp answers these with an arbitrary number.
    for value in "0", "1.5", "500m", "":
        yield from jobs(libgomp, "set5", f"OMP_NUM_THREADS={value}")


def openblas() -> Jobs:
    for version in "0.3.21", "0.3.34":
        yield from jobs(subjects.openblas(version), NO_QUOTA)
        for env in ("OPENBLAS_NUM_THREADS=20", "OPENBLAS_NUM_THREADS=1.5", "OPENBLAS_NUM_THREADS=0 OMP_NUM_THREADS=4",
                    "OPENBLAS_NUM_THREADS=2 GOTO_NUM_THREADS=3 OMP_NUM_THREADS=4",
                    "GOTO_NUM_THREADS=3 OMP_NUM_THREADS=4", "OPENBLAS_DEFAULT_NUM_THREADS=2 OMP_NUM_THREADS=4",
                    "OPENBLAS_DEFAULT_NUM_THREADS=2 OPENBLAS_NUM_THREADS=3"):
            yield from jobs(subjects.openblas(version), "set5", env)


def musl() -> Jobs:
    yield from jobs(subjects.musl(), NO_QUOTA)


def default() -> Jobs:
    """Every runtime, and a version on each side of the boundaries that matter most."""
    for version in "8u192", "8u472", "17.0.3", "17.0.18", "25.0.2":
        yield from jobs(subjects.jvm(version), "r1000 r2000 w100 l500 l2500 r2000l4000 set2q4 p3-tree")
    for version in "3.1", "10":
        yield from jobs(subjects.dotnet(version), "l500 l2500 set2q4 p3-tree")
    for version in "22.12", "24.4", "24":
        yield from jobs(subjects.node(version), "l500 l2500 r2000l4000 p5q3-tree")
    for version in "26.0.2", "27":
        yield from jobs(subjects.erlang(version), "l2500 set2q4 q4-tree")
    yield from jobs(subjects.python("3.13"), "l2500 set5")
    yield from jobs(subjects.ray("2.54"), "l2500", IN_POD)
    yield from jobs(subjects.rust("1.95.0"), EVERYTHING)
    yield from jobs(subjects.ruby("3.4"), "l2500 set5")
    yield from jobs(subjects.nginx("1.31"), "l2500 set5")
    yield from jobs(subjects.bun("1.5.0"), "l2500 set5")
    for cheap in go, automaxprocs, haproxy, openmp, openblas, musl:
        yield from cheap()


RUNTIME_SETS = (jvm, go, automaxprocs, dotnet, node, bun, python, ray, erlang, rust, ruby, nginx, haproxy, openmp,
                openblas, musl)
DETAIL_SETS = (dotnet_numbers, erlang_flags, mounts)


def everything() -> Jobs:
    for one in default, *RUNTIME_SETS, *DETAIL_SETS:
        yield from one()


SETS: dict[str, Callable[[], Jobs]] = {"default": default, "all": everything}
SETS.update((one.__name__, one) for one in (*RUNTIME_SETS, *DETAIL_SETS, jvm_ancestors))
