"""Installs a runtime, builds its probe and says how to start it.

A probe prints one line per call: OBS VERSION CALL COUNT.
"""
import ctypes
import json
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support import debian
from support.installs import LAB, Word, conda, npm, run

PROBES = Path(__file__).resolve().parent / "probes"


@dataclass(frozen=True)
class Subject:
    runtime: str
    launcher: tuple[Word, ...]
    # What follows a job's own flags on the command line.
    program: tuple[Word, ...] = ()
    # Facts about the build, for the `args` column.
    build: tuple[str, ...] = ()


def _output(name: str) -> Path:
    """An empty directory that the guest can see."""
    directory = LAB / "probes" / name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory


@cache
def _script(name: str) -> Path:
    return Path(shutil.copy(PROBES / name, _output(name)))


@cache
def _java_classes() -> Path:
    classes = _output("java")
    run(conda("jdk8u192") / "bin/javac", "-d", classes, PROBES / "Probe.java")
    return classes


@cache
def jvm(version: str) -> Subject:
    prefix = conda(f"jdk{version}")
    # Class data sharing and these flags shorten an emulated start. None of them bears on the count.
    if not any(prefix.rglob("classes.jsa")):
        run(prefix / "bin/java", "-Xshare:dump")
    quick = ("-Xshare:auto", "-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData")
    return Subject("jvm", (prefix / "bin/java", *quick), ("-cp", _java_classes(), "Probe"))


def _add_automaxprocs(module: Path, suite: str) -> str:
    """Makes the module import the automaxprocs of that Debian release, and returns its version."""
    name = "go.uber.org/automaxprocs"
    package = debian.unpack(suite, "golang-uber-automaxprocs-dev")
    version = (package / "version").read_text()
    shutil.copytree(package / "usr/share/gocode/src" / name, module / "automaxprocs")
    # Its own go.mod asks for test libraries, which would have to be downloaded.
    (module / "automaxprocs/go.mod").write_text(f"module {name}\n\ngo 1.20\n")
    (module / "import.go").write_text(f'package main\n\nimport _ "{name}"\n')
    with open(module / "go.mod", "a") as file:
        file.write(f"require {name} v{version}\nreplace {name} => ./automaxprocs\n")
    return version


@cache
def go(toolchain: str, go_mod: str, automaxprocs_suite: str | None = None) -> Subject:
    module = _output(f"go{toolchain}-{go_mod}-{automaxprocs_suite or 'plain'}")
    shutil.copy(PROBES / "probe.go", module)
    (module / "go.mod").write_text(f"module probe\n\ngo {go_mod}\n")
    build = [f"go.mod={go_mod}"]
    if automaxprocs_suite:
        build.append(f"automaxprocs={_add_automaxprocs(module, automaxprocs_suite)}")
    run(conda(f"go{toolchain}") / "bin/go", "build", "-buildvcs=false", "-o", "probe", ".", cwd=module,
        GOROOT="", GOFLAGS="", GOTOOLCHAIN="local", GOPROXY="off", CGO_ENABLED="0", GOCACHE=str(LAB / "gocache"),
        XDG_CONFIG_HOME=str(LAB / "config"))
    return Subject("go", (module / "probe",), build=tuple(build))


@cache
def dotnet(version: str) -> Subject:
    root, sdk = conda(f"dotnet{version}") / "lib/dotnet", conda("dotnet10") / "lib/dotnet"
    framework = next(root.glob("shared/Microsoft.NETCore.App/*"))
    probe = _output(f"dotnet{version}") / "Probe.dll"
    references = [f"-r:{framework}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime", "Console")]
    run(sdk / "dotnet", next(sdk.glob("sdk/*/Roslyn/bincore/csc.dll")), "-nologo", f"-out:{probe}", *references,
        PROBES / "Probe.cs", DOTNET_CLI_TELEMETRY_OPTOUT="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    config = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": framework.name}}}
    probe.with_suffix(".runtimeconfig.json").write_text(json.dumps(config))
    return Subject("dotnet", (root / "dotnet",), (probe,))


@cache
def node(version: str) -> Subject:
    binary = conda(f"node{version}") / "bin/node"
    return Subject("node", (binary,), (_script("probe.js"),), (f"uv={run(binary, '-p', 'process.versions.uv')}",))


@cache
def bun(version: str) -> Subject:
    # Before 1.5 the usual build needs AVX2, which the guest lacks.
    build = "x64-baseline" if tuple(map(int, version.split("."))) < (1, 5) else "x64"
    return Subject("bun", (npm(f"@oven/bun-linux-{build}@{version}") / "bin/bun",), (_script("probe.js"),))


@cache
def python(version: str) -> Subject:
    return Subject("python", (conda(f"py{version}") / "bin/python", "-S"), (_script("probe.py"),))


@cache
def ray(version: str) -> Subject:
    command = (conda(f"ray{version}") / "bin/python", _script("probe_ray.py"))
    # Writes the .pyc files, which the guest cannot.
    run(*command, RAY_USAGE_STATS_ENABLED="0", RAY_DISABLE_DOCKER_CPU_WARNING="1", PYTHONDONTWRITEBYTECODE="")
    return Subject("ray", command)


@cache
def erlang(version: str) -> Subject:
    tools, code = conda(f"erl{version}") / "lib/erlang/bin", _output(f"erl{version}")
    run(tools / "erlc", "-o", code, PROBES / "probe.erl", ERLC_EMULATOR=str(tools / "erl"))
    # Spinning schedulers would take the emulator's one thread from the working one.
    no_spinning = ("+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none")
    return Subject("erlang", (tools / "erl", *no_spinning, "-noinput"), ("-pa", code, "-s", "probe", "main"))


@cache
def rust(version: str) -> Subject:
    probe = _output(f"rust{version}") / "probe"
    run(conda(f"rust{version}") / "bin/rustc", "-C", "linker=gcc", "-o", probe, PROBES / "probe.rs",
        RUST_VERSION=version)
    return Subject("rust", (probe,))


@cache
def ruby(version: str) -> Subject:
    return Subject("ruby", (conda(f"ruby{version}") / "bin/ruby", "--disable-gems"), (_script("probe.rb"),))


@cache
def nginx(version: str) -> Subject:
    return Subject("nginx", ("sh", _script("nginx.sh"), conda(f"nginx{version}") / "sbin/nginx"), build=("libc=glibc",))


@cache
def haproxy() -> Subject:
    """This machine's, with a copy of its libraries."""
    directory = _output("haproxy")
    for file in "/usr/sbin/haproxy", *re.findall(r"=> (/\S+)", run("ldd", "/usr/sbin/haproxy")):
        shutil.copy(file, directory)
    return Subject("haproxy", ("sh", _script("haproxy.sh"), directory))


@cache
def _library_caller() -> Path:
    probe = _output("library") / "probe"
    run("gcc", "-Wall", "-Werror", "-o", probe, PROBES / "library.c", "-ldl")
    return probe


@cache
def openmp(library: str, version: str) -> Subject:
    path = conda(library + version) / f"lib/{library}.so"
    return Subject("openmp", (_library_caller(), version, path, "omp_get_max_threads"))


@cache
def openblas(version: str) -> Subject:
    path = conda(f"openblas{version}") / "lib/libopenblas.so.0"
    get_config = ctypes.CDLL(str(path)).openblas_get_config
    get_config.restype = ctypes.c_char_p
    max_threads = get_config().decode().partition("MAX_THREADS=")[2]
    return Subject("openblas", (_library_caller(), version, path, "openblas_get_num_threads"),
                   build=(f"max_threads={max_threads}",))


@cache
def musl() -> Subject:
    probe = _output("musl") / "probe"
    run("musl-gcc", "-Wall", "-Werror", "-static", "-o", probe, PROBES / "sysconf.c")
    return Subject("musl", (probe, run("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", "musl")))
