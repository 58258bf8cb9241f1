"""Takes the .deb through its life. It changes the machine, so it runs only in the guest of test_service.py.

Usage: in_guest.py DEB PROGRAMS
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from support.processes import eventually, run
from support.series import Series, fetch

SECONDS = 180
# Not below /tmp or /var/tmp, which the programs' services hide.
PROGRAMS = Path("/opt/programs")


def unit(key: str, name: str = "cpulens") -> str:
    return run("systemctl", "show", "--value", "--property", key, name).strip()


def dpkg(*arguments: str) -> None:
    """Without the trigger of man-db, which would index every page of the machine under emulation."""
    run("dpkg", "--no-triggers", *arguments)


def expect(actual: object, expected: object) -> None:
    assert actual == expected, f"{actual!r} is not {expected!r}"


def wait_until_ready(port: int = 9977) -> None:
    eventually(lambda: fetch(f"http://127.0.0.1:{port}/readyz"), SECONDS)


def scrape(port: int = 9977) -> Series:
    return Series.parse(fetch(f"http://127.0.0.1:{port}/metrics"))


def listeners() -> list[str]:
    """Addresses as the kernel writes them."""
    rows = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    return [row[1] for row in rows if row[3] == "0A"]


def report(*flags: str, stdin: str = "") -> Any:
    """The containers in a one-shot call by root. It exits with 1 for a warning."""
    call = subprocess.run(["cpulens", *flags, "-o", "json"], input=stdin, capture_output=True, text=True)
    assert call.returncode in (0, 1) and not call.stderr, call
    return json.loads(call.stdout)["containers"]


def prepare() -> None:
    # An image's build leaves it, and it forbids packages to start or stop anything.
    Path("/usr/sbin/policy-rc.d").unlink(missing_ok=True)
    # Any ordinary service pulls in early boot. Of that only the journal is needed, and the rest may wait or ask.
    run("rm", "-rf", "/lib/systemd/system/sysinit.target.wants", "/etc/systemd/system/sysinit.target.wants")
    run("systemctl", "daemon-reload")
    run("systemctl", "start", "systemd-journald")


def installation_starts_nothing(deb: str) -> None:
    dpkg("--install", deb)
    expect((unit("LoadState"), unit("UnitFileState"), unit("ActiveState")), ("loaded", "disabled", "inactive"))
    dpkg("--install", deb)
    expect((unit("UnitFileState"), unit("ActiveState")), ("disabled", "inactive"))


def systemd_finds_the_unit_sound() -> None:
    verdict = subprocess.run(["systemd-analyze", "verify", "cpulens.service"], capture_output=True, text=True)
    expect((verdict.returncode, verdict.stdout + verdict.stderr), (0, ""))
    print(run("systemd-analyze", "security", "--offline=yes", "--threshold=25", unit("FragmentPath")).splitlines()[-1])


def it_serves_on_loopback_with_two_confined_readers() -> None:
    run("systemctl", "start", "cpulens")
    wait_until_ready()
    expect(listeners(), [f"0100007F:{9977:04X}"])
    capabilities = []
    for pid in Path(f"/sys/fs/cgroup{unit('ControlGroup')}/cgroup.procs").read_text().split():
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        assert "0" not in status["Uid"].split(), status["Uid"]
        capabilities.append(int(status["CapEff"], 16))
    dac_read_search, sys_ptrace = 1 << 2, 1 << 19
    expect(sorted(capabilities), [0, dac_read_search | sys_ptrace, dac_read_search | sys_ptrace])


def it_reads_the_counts_of_other_users(programs: str) -> None:
    PROGRAMS.mkdir()
    for name in ("count", "Count.class"):
        shutil.copy(Path(programs, name), PROGRAMS)
    start = ["systemd-run", "-pDynamicUser=yes", "-pCPUQuota=50%"]
    # No rule gives 7. It is only in the program's memory.
    run(*start, "--unit=go", PROGRAMS / "count", "7")
    run(*start, "--unit=jvm", "java", "-cp", PROGRAMS, "Count")

    def check() -> None:
        said = run("journalctl", "--output=cat", "--identifier=java").split()
        expect((said[0], said[-1]), ("jvm", "1"))
        series = scrape()
        expect(series.value("cpulens_runtime_cpus", runtime="jvm"), 1)
        expect(series.value("cpulens_runtime_cpus", runtime="go"), 7)
        expect(series.value("cpulens_runtime_start_cpus", runtime="jvm", basis="observed"), 1)
        expect(series.total("cpulens_containers", state="denied"), 0)
        expect(series.total("cpulens_read_errors_total", reason="denied"), 0)
        expect(series.value("cpulens_watch_mode", mode="inotify"), 1)
        expect(series.value("cpulens_state_file_ok"), 1)

    eventually(check, SECONDS)


def it_reads_names_from_private_folders() -> None:
    """Docker's and a rootless podman's files, as they lay them out. No engine runs."""
    docker, podman, uid = "d" * 64, "e" * 64, 4321
    with open("/etc/passwd", "a") as users:
        users.write(f"keeper:x:{uid}:{uid}::/home/keeper:/bin/sh\n")
    for owner, top, below, content, scope in (
            (0, "/var/lib/docker", f"containers/{docker}/config.v2.json", {"Name": "/web"},
             [f"--unit=docker-{docker}"]),
            (uid, "/home/keeper", ".local/share/containers/storage/overlay-containers/containers.json",
             [{"id": podman, "names": ["cache"]}], [f"--unit=libpod-{podman}", f"--slice=user-{uid}"])):
        Path(top, below).parent.mkdir(parents=True)
        Path(top, below).write_text(json.dumps(content))
        shutil.chown(top, owner)
        Path(top).chmod(0o700)
        subprocess.Popen(["systemd-run", "--quiet", "--scope", "-pCPUQuota=50%", *scope, "sleep", "infinity"])

    def check() -> None:
        names = {container["id"]: container["name"]
                 for container in report("--replay", "-", "--list", stdin=fetch("http://127.0.0.1:9977/facts"))}
        expect((names[docker], names[podman]), ("web", "cache"))

    eventually(check, SECONDS)


def expect_history_of_both_quotas() -> None:
    """Only the service saw the first."""
    history = report("--inspect", f"pid:{unit('MainPID', 'jvm')}")[0]["history"]
    expect((history[0]["quota_cpus"], history[-1]["quota_cpus"]), (0.5, 2))


def root_reads_its_history() -> None:
    run("systemctl", "set-property", "--runtime", "jvm", "CPUQuota=200%")
    eventually(expect_history_of_both_quotas, SECONDS)


def an_upgrade_restarts_it_with_its_history_and_settings(deb: str) -> None:
    before = unit("MainPID")
    Path("/etc/default/cpulens").write_text('ARGS="--web.listen-address=127.0.0.1:9000 --interval 1s"\n')
    # From here on a call that the unit forbids is fatal, so that the agent cannot pass over one.
    Path("/run/systemd/system/cpulens.service.d").mkdir()
    Path("/run/systemd/system/cpulens.service.d/fatal.conf").write_text("[Service]\nSystemCallErrorNumber=\n")
    dpkg("--install", deb)
    assert unit("MainPID") not in ("0", before)
    wait_until_ready(9000)
    expect(listeners(), [f"0100007F:{9000:04X}"])

    def check() -> None:
        series = scrape(9000)
        expect(series.value("cpulens_scan_interval_seconds"), 1)
        expect(series.value("cpulens_runtime_cpus", runtime="go"), 7)
        expect(series.value("cpulens_runtime_cpus", runtime="jvm"), 2)

    eventually(check, SECONDS)
    expect_history_of_both_quotas()
    expect((unit("NRestarts"), unit("UnitFileState")), ("0", "disabled"))
    expect(scrape(9000).total("cpulens_read_errors_total", reason="crashed"), 0)


def removal_stops_it_and_leaves_nothing() -> None:
    dpkg("--remove", "cpulens")
    expect((unit("LoadState"), unit("ActiveState"), listeners()), ("not-found", "inactive", []))
    assert Path("/etc/default/cpulens").exists()
    dpkg("--purge", "cpulens")
    expect([*Path("/etc/default").glob("cpulens*"), *Path("/run").glob("cpulens"), *Path("/run").glob("*/cpulens")], [])


def main(deb: str, programs: str) -> None:
    if "9p" not in Path("/proc/modules").read_text() or not Path("/run/tests.sh").exists():
        raise SystemExit("this is not the guest: use tests/dist/run")
    steps: list[tuple[Any, ...]] = [
        (installation_starts_nothing, deb), (systemd_finds_the_unit_sound,),
        (it_serves_on_loopback_with_two_confined_readers,), (it_reads_the_counts_of_other_users, programs),
        (it_reads_names_from_private_folders,), (root_reads_its_history,),
        (an_upgrade_restarts_it_with_its_history_and_settings, deb), (removal_stops_it_and_leaves_nothing,)]
    prepare()
    try:
        for step, *arguments in steps:
            print(step.__name__.replace("_", " "))
            step(*arguments)
    finally:
        print(run("journalctl", "--no-pager", "--unit=cpulens", "--unit=go", "--unit=jvm"))


if __name__ == "__main__":
    main(*sys.argv[1:])
