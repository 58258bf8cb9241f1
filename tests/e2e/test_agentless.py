"""The ways in that need no agent: a copied file and kubectl debug. These run first, and take their pods away again."""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from support.processes import eventually
from e2e.guest import NODE
from e2e.node import SETTLE_SECONDS, START_SECONDS, parse_reports
from e2e.user import User

IMAGE = "localhost/cpulens:e2e"
# As NAMESPACE/POD/CONTAINER.
JVM, PINNED, ROOT, PLAIN = "restricted/web/app", "restricted/web/proxy", "baseline/batch/app", "default/plain/app"
SERVICE = "ledger.service"


def printed(cluster, name):
    namespace, pod, container = name.split("/")
    return parse_reports(cluster.kubectl("logs", "--namespace", namespace, pod, "--container", container))[-1]


@pytest.fixture(scope="module")
def cluster(empty_node):
    cluster = empty_node.cluster
    cluster.apply(Path(__file__).parent / "manifests/agentless.yaml")
    for name in JVM, PINNED, ROOT, PLAIN:
        eventually(lambda: printed(cluster, name), START_SECONDS, pause=2)
    yield cluster
    (cluster.directory / "agentless-pods.log").write_text(cluster.kubectl("describe", "pods", "--all-namespaces"))
    for wait in "false", "true":
        for namespace in "restricted", "baseline", "default":
            cluster.kubectl("delete", "pods", "--all", "--namespace", namespace, f"--wait={wait}")


@pytest.fixture(scope="module")
def user(cluster):
    user = User(cluster.directory / "users/agentless", cluster.kubeconfig.read_text(), has_cpulens=False)
    # For the commands that the plugin offers.
    (user.home / "bin/awk").symlink_to(shutil.which("awk"))
    return user


@pytest.fixture(scope="module")
def binary(cluster):
    """The file in the image under test."""
    with tarfile.open(os.environ["IMAGE"]) as archive:
        [manifest] = json.load(archive.extractfile("manifest.json"))
        for name in manifest["Layers"]:
            with tarfile.open(fileobj=archive.extractfile(name)) as layer:
                if "usr/bin/cpulens" in layer.getnames():
                    layer.extract("usr/bin/cpulens", cluster.directory)
    return str(cluster.directory / "usr/bin/cpulens")


def assert_explains(cluster, name, report):
    [container] = json.loads(report)["containers"]
    assert ("{namespace}/{pod}/{container}".format(**container), container["state"]) == (name, "ok")
    last = printed(cluster, name)
    [runtime] = container["runtimes"]
    assert (runtime["name"], runtime["cpus"], runtime["cpus_by_rule"]) == (last.runtime, last.cpus, last.cpus)
    return container


def plugin(user, name, *args):
    pod, container = name.rsplit("/", 1)
    # No agent runs in that namespace, whichever tests ran before.
    result = user.plugin(pod, f"--container={container}", "--agent-namespace=default", f"--image={IMAGE}", *args)
    print(result.stderr)
    return result


def debuggers(cluster):
    """The ephemeral containers and the node's debug pods, by name."""
    pods = cluster.get("default", "pods", "--all-namespaces")["items"]
    return ({container["name"]: container for pod in pods for container in pod["spec"].get("ephemeralContainers", [])} |
            {pod["metadata"]["name"]: pod for pod in pods if pod["metadata"]["name"].startswith("node-debugger-")})


def added(cluster, before):
    return [debugger for name, debugger in debuggers(cluster).items() if name not in before]


def assert_none_is_left(cluster, before):
    def check():
        assert added(cluster, before) == []

    eventually(check, SETTLE_SECONDS, pause=1)


@pytest.mark.parametrize("name, quota", [(JVM, 3), (ROOT, 4)])
def test_a_copied_file_explains_its_container(cluster, user, binary, name, quota):
    namespace, pod, container = name.split("/")
    where = [f"--namespace={namespace}", f"--container={container}"]
    cluster.kubectl("cp", *where, binary, f"{pod}:/tmp/cpulens")
    result = user.kubectl("exec", *where, pod, "--", "/tmp/cpulens", "--list", "--output=json")
    assert result.returncode in (0, 1), result.stderr
    found = assert_explains(cluster, name, result.stdout)
    assert found["cgroup"]["quota_cpus"] == quota and found["unseen"]


@pytest.mark.parametrize("name, way, left", [(JVM, "--target=", 1), (PLAIN, "--target=", 1), (JVM, f"node/{NODE}", 0)])
def test_the_plugin_creates_nothing_and_offers_commands_that_work(cluster, user, name, way, left):
    before = debuggers(cluster)
    offer = plugin(user, name, "--output=json")
    assert (offer.returncode, offer.stdout, added(cluster, before)) == (2, "", [])

    [commands] = [block for block in re.findall(r"(?:^  .*\n)+", offer.stderr, re.MULTILINE) if way in block]
    result = user.run("bash", "-ec", commands)
    print(result.stdout, result.stderr)
    # The log has cpulens's stderr too.
    assert_explains(cluster, name, re.search(r"^\{$.*^\}$", result.stdout, re.MULTILINE | re.DOTALL)[0])
    assert len(added(cluster, before)) == left


@pytest.mark.parametrize("name, users", [(JVM, [(1000, 1000)]), (PINNED, [(2000, 2000), (2000, 0)]), (ROOT, [(0, 0)])])
def test_debug_runs_as_the_targets_user_with_no_added_capability(cluster, user, name, users):
    before = debuggers(cluster)
    result = plugin(user, name, "--debug", "--output=json")
    found = assert_explains(cluster, name, result.stdout)
    assert result.returncode == any(finding["severity"] == "warning" for finding in found["findings"])
    assert name != PINNED or result.returncode == 1
    contexts = [container.get("securityContext", {}) for container in added(cluster, before)]
    assert [(context.get("runAsUser", 0), context.get("runAsGroup", 0)) for context in contexts] == users
    assert not any("add" in context.get("capabilities", {}) for context in contexts)


def test_debug_node_explains_the_pod_and_leaves_nothing(cluster, user):
    before = debuggers(cluster)
    result = plugin(user, PINNED, "--debug-node", "--output=json")
    assert_explains(cluster, PINNED, result.stdout)
    assert result.returncode == 1
    assert_none_is_left(cluster, before)


def test_debug_node_takes_a_sample(cluster, user):
    result = plugin(user, PINNED, "--debug-node", "--sample=4s", "--output=json")
    assert result.stderr.count("cpulens: sampled 2s of 4s") == 1
    assert json.loads(result.stdout)["containers"][0]["sample"]["seconds"] >= 4


@pytest.mark.parametrize("option, cause", [
    ("--image=localhost/absent:e2e", "cannot start: (ErrImagePull|ImagePullBackOff)"),
    ("--agent-namespace=baseline", "violates PodSecurity")])
def test_a_debug_pod_that_cannot_run_is_explained_and_leaves_nothing(cluster, user, option, cause):
    before = debuggers(cluster)
    result = plugin(user, JVM, "--debug-node", option)
    assert (result.returncode, result.stdout) == (2, "") and re.search(cause, result.stderr)
    assert_none_is_left(cluster, before)


@pytest.fixture
def on_node(cluster, binary):
    """Runs a script as a service of the node's, where the file is installed and the test's service runs."""
    def run(script):
        return cluster.kubectl("exec", "login", "--", "nsenter", "-t", "1", "-m", "--",
                               "systemd-run", "--quiet", "--pipe", "--wait", "sh", "-ec", script)

    eventually(lambda: cluster.kubectl("cp", binary, "login:/node-bin/cpulens"), START_SECONDS, pause=2)
    run(f"systemctl start {SERVICE}")
    yield run
    run(f"systemctl stop {SERVICE}")


def test_a_systemd_service_is_listed_and_its_fix_works(on_node):
    def service_prints():
        return eventually(lambda: parse_reports(on_node("cat /run/ledger.log"))[-1].cpus, SETTLE_SECONDS, pause=1)

    def listed():
        units = json.loads(on_node("cpulens --list --units --output=json || test $? = 1"))["containers"]
        [service] = [unit for unit in units if unit["name"] == SERVICE]
        [runtime] = service["runtimes"]
        return runtime["cpus"], [finding["kind"] for finding in service["findings"] if finding["severity"] == "warning"]

    assert service_prints() == 6
    assert listed() == (6, ["exceeds_limit"])

    pid = on_node(f"systemctl show --value --property=MainPID {SERVICE}").strip()
    text = on_node(f"cpulens --inspect pid:{pid} || test $? = 1")
    print(text)
    assert f"systemctl edit {SERVICE}" in " ".join(text.split())
    fix = re.search(r'Environment="[^"]+"', text)[0]
    on_node(f"cd /run/systemd/system; mkdir {SERVICE}.d; (echo [Service]; echo '{fix}') >{SERVICE}.d/override.conf; "
            f"systemctl daemon-reload; systemctl restart {SERVICE}")
    assert service_prints() == 2
    assert listed() == (2, [])
