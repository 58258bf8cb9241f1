"""The API client's name lookup and TLS. Loopback is the only network, and each test makes its own /etc."""
import os
import resource
import shutil
import socket

import pytest

from static.builds import AMD64, HERE, call
from support.api_server import ApiServer, SavedObjects, certify
from support.processes import Server, run
from support.recordings import root_flags
from support.series import Series

NAMES = "DNS:api.hosts.test,DNS:api.dns.test,DNS:api6.dns.test,DNS:kubernetes.default.svc,IP:127.0.0.1,IP:::1"
TRAPPED = 97
SWITCHES = {
    "no-nsswitch": None,
    "missing-modules": "hosts: mymachines mdns4_minimal [NOTFOUND=return] nonesuch [UNAVAIL=return] files dns\n",
    "loadable-module": "hosts: trap files dns\npasswd: trap\nservices: trap\n",
}


@pytest.fixture(scope="module", autouse=True)
def name_server(tmp_path_factory):
    assert not run("ip", "route"), "tests/static/run gives these tests a network of their own"
    server = Server(tmp_path_factory.mktemp("dns") / "log", "dnsmasq", "--no-daemon", "--conf-file=/dev/null",
                    "--no-resolv", "--no-hosts", "--local=/#/", "--bind-interfaces", "--listen-address=127.0.0.53",
                    "--host-record=api.dns.test,kubernetes.default.svc.cluster.test,other.dns.test,127.0.0.1",
                    "--host-record=api6.dns.test,::1")
    server.wait_until(lambda: socket.create_connection(("127.0.0.53", 53)).close(), 60, pause=0.05)
    yield
    server.stop()


@pytest.fixture
def api(node, tmp_path):
    certificate = certify(tmp_path / "server", NAMES)
    with ApiServer(SavedObjects(node / "api").find, certificate, gzip_only=True, host="::") as server:
        yield server


class Machine:
    def __init__(self, build, node, api, directory):
        self.build, self.node, self.api, self.directory = build, node, api, directory
        self.etc = directory / "etc"
        self.etc.mkdir()
        (self.etc / "hosts").write_text("127.0.0.1 api.hosts.test\n")
        (self.etc / "resolv.conf").write_text(
            "nameserver 127.0.0.53\nsearch shop.svc.cluster.test svc.cluster.test cluster.test\noptions ndots:5\n")
        self.trap = directory / "libnss_trap.so.2"
        run(build.compiler, "-shared", "-fPIC", "-o", self.trap, HERE / "trap.c")
        self.env = {**os.environ, "LD_LIBRARY_PATH": str(directory)}

    def call(self, *argv, **options):
        return call("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', self.etc, *argv,
                    env=self.env, **options)

    def scrape(self, host, authority, **options):
        done = self.call(*self.build.emulator, self.build.file, "--once", *root_flags(self.node), "--no-kube-owners",
                         f"--kube-api=https://{host}:{self.api.server_port}",
                         *([f"--kube-ca-file={authority}"] if authority else []), **options)
        assert done.returncode in (0, 1), done.stderr
        return Series.parse(done.stdout), done.stderr

    def assert_reaches(self, host, authority, **options):
        series, log = self.scrape(host, authority, **options)
        assert series.value("cpulens_kube_api_up") == 1, log
        assert series.value("cpulens_container_request_cpus", pod="search-6bf8cd76fb-2kq5f") == 0.664

    def assert_refuses(self, host, authority, why):
        series, log = self.scrape(host, authority)
        assert series.value("cpulens_kube_api_up") == 0
        assert why in log
        assert self.api.requests == []

    def configure_openssl_to_load_the_trap(self):
        self.env["OPENSSL_CONF"] = str(self.etc / "openssl.cnf")
        (self.etc / "openssl.cnf").write_text(
            "config_diagnostics = 1\nopenssl_conf = init\n[init]\nproviders = providers\n[providers]\ntrap = trap\n"
            f"[trap]\nmodule = {self.trap}\nactivate = 1\n")


@pytest.fixture
def machine(build, node, api, tmp_path):
    return Machine(build, node, api, tmp_path)


def test_the_traps_catch_dynamically_linked_programs(node, api, tmp_path):
    machine = Machine(AMD64, node, api, tmp_path)
    (machine.etc / "nsswitch.conf").write_text(SWITCHES["loadable-module"])
    assert machine.call("getent", "ahosts", "api.hosts.test").returncode == TRAPPED
    machine.configure_openssl_to_load_the_trap()
    assert machine.call("openssl", "rand", "1").returncode == TRAPPED


@pytest.mark.parametrize("switch", SWITCHES)
@pytest.mark.parametrize("host", ["api.hosts.test", "api.dns.test", "api6.dns.test", "kubernetes.default.svc"])
def test_a_name_is_found(machine, api, host, switch):
    if SWITCHES[switch]:
        (machine.etc / "nsswitch.conf").write_text(SWITCHES[switch])
    machine.assert_reaches(host, api.certificate)


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_an_address_needs_nothing_in_etc(machine, api, host):
    for file in machine.etc.iterdir():
        file.unlink()
    machine.assert_reaches(host, api.certificate)


def test_an_unknown_name_is_reported_and_tries_no_module(machine, api):
    (machine.etc / "nsswitch.conf").write_text("hosts: files dns trap\n")
    machine.assert_refuses("nowhere.dns.test", api.certificate, "Could not resolve host")


def test_another_authority_is_refused(machine, tmp_path):
    machine.assert_refuses("api.dns.test", certify(tmp_path / "stranger", NAMES), "SSL certificate problem")


def test_a_name_that_is_not_in_the_certificate_is_refused(machine, api):
    machine.assert_refuses("other.dns.test", api.certificate, "no alternative certificate subject name")


def test_the_machines_authorities_count_only_without_a_ca_file(machine, api, tmp_path):
    (machine.etc / "ssl/certs").mkdir(parents=True)
    shutil.copy(api.certificate, machine.etc / "ssl/certs/ca-certificates.crt")
    run("openssl", "rehash", machine.etc / "ssl/certs")
    machine.assert_refuses("api.dns.test", certify(tmp_path / "stranger", NAMES), "SSL certificate problem")
    machine.assert_reaches("api.dns.test", None)


def test_without_any_authority_no_server_is_trusted(machine):
    machine.assert_refuses("api.dns.test", None, "/etc/ssl/certs/ca-certificates.crt")


def test_the_machines_openssl_configuration_is_not_read(machine, api):
    machine.configure_openssl_to_load_the_trap()
    machine.assert_reaches("api.dns.test", api.certificate)


def test_a_proxy_in_the_environment_is_not_used(machine, api):
    machine.env["https_proxy"] = "http://127.0.0.1:1"
    machine.assert_reaches("api.dns.test", api.certificate)


def test_a_socket_beyond_the_reach_of_select_works(machine, api):
    """As in an agent that holds the files of many cgroups open."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    held = [os.open("/dev/null", os.O_RDONLY) for _ in range(1100)]
    try:
        machine.assert_reaches("api.dns.test", api.certificate, pass_fds=held)
    finally:
        for descriptor in held:
            os.close(descriptor)
