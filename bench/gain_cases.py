"""The services of the gain benchmark, and their loads."""
import random
from dataclasses import dataclass, field

from .lab import HELPERS

PORT = "19001"
ALLOCATES = 1


@dataclass(frozen=True)
class Stream:
    rate: float  # Requests a second.
    work: int  # Microseconds of CPU; KiB if it allocates; the side of the matrices for OpenBLAS.
    fan: int = 1  # Parts that run side by side. 0 is one for each CPU that the runtime counts.
    kind: int = 0
    poisson: bool = True  # Else evenly spaced, with 30% of jitter.


@dataclass(frozen=True)
class Service:
    command: tuple[str, ...]  # {} stands for the steps in a microsecond.
    env: dict[str, str] = field(default_factory=dict)
    warm_seconds: int = 1


@dataclass(frozen=True)
class Case:
    service: Service
    streams: tuple[Stream, ...]  # The latency is the first one's.
    limit: float
    spins: bool | None = False  # Whether pool_spins is to warn. None if it may: they spin, but so little shows it.
    pod_quota: bool = False  # The pod has the same quota, as the kubelet gives it.


def go(count: int = 16, heap: int = 0) -> Service:
    return Service((f"{HELPERS}/service-go", PORT, "{}", str(heap)), {"GOMAXPROCS": str(count)}, 2 if heap else 1)


def java(pool: int = 0) -> Service:
    return Service(("/usr/bin/java", "-Xms768m", "-Xmx768m", "-cp", str(HELPERS), "Service", PORT, "{}", str(pool)),
                   {"JAVA_TOOL_OPTIONS": "-XX:ActiveProcessorCount=16"}, 5)


def native(library: str, shape: str, threads: int = 2, **env: str) -> Service:
    variable = "OPENBLAS_NUM_THREADS" if library == "blas" else "OMP_NUM_THREADS"
    return Service((f"{HELPERS}/service-{library}", PORT, "{}", shape), {variable: str(threads), **env})


def bursts(rate: float, milliseconds: int, fan: int = 16) -> Stream:
    return Stream(rate, milliseconds * 1000, fan, poisson=False)


SMALL = Stream(150, 500)
CASES = {
    "go-quiet": Case(go(), (Stream(300, 1000),), 1),
    "go-saturated": Case(go(), (Stream(70, 5000),), 0.25),
    "go-busy": Case(go(), (Stream(80, 5000),), 0.5),
    "go-small-bursts": Case(go(), (bursts(4, 60),), 1),
    "go-bursts": Case(go(), (bursts(2, 70),), 0.25),
    "go-bursts-in-a-pod": Case(go(), (bursts(2, 110),), 0.4, pod_quota=True),
    "go-long-bursts": Case(go(), (bursts(2, 220),), 1),
    "go-one-thread": Case(go(1), (bursts(1, 180, 1),), 0.3),
    "go-batch-by-count": Case(go(), (SMALL, bursts(1, 150, 0)), 0.5),
    "go-batch-of-16": Case(go(), (SMALL, bursts(1, 300)), 1),
    "go-gc": Case(go(heap=22), (Stream(150, 1024, kind=ALLOCATES),), 0.5),
    "java-gc": Case(java(), (Stream(250, 256, kind=ALLOCATES),), 1),
    "java-own-pool": Case(java(16), (bursts(2, 140),), 0.5),
    "gomp": Case(native("gomp", "even"), (Stream(100, 2000),), 0.5, True),
    "gomp-short-loops": Case(native("gomp", "even"), (Stream(50, 100),), 1, True),
    "gomp-active": Case(native("gomp", "even", OMP_WAIT_POLICY="active"), (Stream(5, 2000),), 1.5, True),
    "gomp-from-a-thread": Case(native("gomp", "thread", GOMP_SPINCOUNT="1M"), (Stream(40, 2000),), 1, True),
    "gomp-saturated": Case(native("gomp", "even"), (Stream(100, 6500),), 0.5),
    "gomp-uneven": Case(native("gomp", "uneven"), (bursts(2, 300),), 2),
    "gomp-tasks": Case(native("gomp", "tasks"), (Stream(10, 50000),), 1),
    "gomp-short-tasks": Case(native("gomp", "tasks"), (Stream(80, 4000),), 1, None),
    "gomp-io-tasks": Case(native("gomp", "io-tasks"), (Stream(10, 50000),), 1),
    "gomp-passive-tasks": Case(native("gomp", "tasks", OMP_WAIT_POLICY="passive"), (Stream(100, 4000),), 1),
    "gomp-8-tasks": Case(native("gomp", "tasks", 8), (Stream(100, 8000),), 2),
    "llvm": Case(native("llvm", "even"), (Stream(50, 4000),), 1.5, True),
    "llvm-8": Case(native("llvm", "even", 8), (Stream(20, 4000),), 1, True),
    "llvm-8-saturated": Case(native("llvm", "even", 8), (Stream(60, 40000),), 2),
    "llvm-tasks": Case(native("llvm", "tasks"), (Stream(100, 8000),), 1.5, None),
    "blas": Case(native("blas", "blas"), (Stream(40, 400),), 1, True),
    "blas-8": Case(native("blas", "blas", 8), (Stream(10, 400),), 1, True),
    "blas-16": Case(native("blas", "blas", 16), (Stream(2, 600),), 2, True),
    "blas-saturated": Case(native("blas", "blas"), (Stream(60, 1000),), 1),
}


def schedule(streams: tuple[Stream, ...], seconds: float, seed: int) -> list[tuple[int, Stream]]:
    """When each request is due, in microseconds."""
    plan = []
    for index, stream in enumerate(streams):
        dice, moment = random.Random(f"{seed}/{index}"), 0.0
        while (moment := moment + (dice.expovariate(1) if stream.poisson else dice.uniform(0.7, 1.3)) / stream.rate) \
                < seconds:
            plan.append((int(moment * 1e6), stream))
    return sorted(plan, key=lambda request: request[0])
