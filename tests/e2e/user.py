"""Someone who runs `kubectl cpulens`, with a kubeconfig and a PATH of their own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from cluster.control_plane import Object

PROGRAMS = ["kubectl", "kubectl-cpulens", "bash", "cat", "cp", "mkdir", "mktemp", "mv", "rm", "sleep", "tail"]
RBAC = {"viewer": {"subjects": [{"kind": "User", "name": "viewer", "apiGroup": "rbac.authorization.k8s.io"}]}}


class User:
    def __init__(self, home: Path, kubeconfig: str, has_cpulens: bool) -> None:
        self.home = home
        (home / "bin").mkdir(parents=True)
        for name in PROGRAMS:
            program = shutil.which(name)
            assert program, f"{name} is not on the PATH"
            (home / "bin" / name).symlink_to(program)
        if has_cpulens:
            (home / "bin/cpulens").symlink_to(os.environ["CPULENS"])
        (home / "config").touch(mode=0o600)
        (home / "config").write_text(kubeconfig)

    def run(self, program: str, *args: str) -> subprocess.CompletedProcess[str]:
        environment = {"HOME": self.home, "PATH": self.home / "bin", "KUBECONFIG": self.home / "config"}
        return subprocess.run([self.home / "bin" / program, *args], stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=900, cwd=self.home, env=environment)

    def kubectl(self, *args: str) -> subprocess.CompletedProcess[str]:
        return self.run("kubectl", *args)

    def plugin(self, *args: str) -> subprocess.CompletedProcess[str]:
        # The default is too short for an emulated guest on a busy machine.
        return self.kubectl("cpulens", "--timeout=4m", *args)

    def report(self, *args: str) -> Object:
        result = self.plugin("--output=json", *args)
        assert result.returncode in (0, 1), result.stderr
        found: Object = json.loads(result.stdout)
        return found
