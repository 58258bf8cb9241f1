"""A throwaway certificate authority."""

from pathlib import Path
from typing import NamedTuple

from support.processes import run


class KeyPair(NamedTuple):
    certificate: Path
    key: Path


def make_key(path: Path) -> Path:
    run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", path)
    return path


class Authority:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700)
        self._directory = directory
        self._key = make_key(directory / "ca.key")
        self.certificate = directory / "ca.crt"
        run("openssl", "req", "-x509", "-key", self._key, "-subj", "/CN=lab", "-days", "2",
            "-addext", "keyUsage=keyCertSign", "-out", self.certificate)

    def issue(self, name: str, subject: str, *addresses: str) -> KeyPair:
        pair = KeyPair(self._directory / f"{name}.crt", make_key(self._directory / f"{name}.key"))
        names = ["-addext", "subjectAltName=" + ",".join(f"IP:{a}" for a in addresses)] if addresses else []
        request = run("openssl", "req", "-new", "-key", pair.key, "-subj", subject, *names)
        run("openssl", "x509", "-req", "-CA", self.certificate, "-CAkey", self._key, "-days", "2",
            "-copy_extensions", "copy", "-out", pair.certificate, stdin=request)
        return pair
