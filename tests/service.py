"""A gpucmpd that is started by hand, as an administrator would."""

import socket
import subprocess
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.harness import BIN, User, children, wait_until


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


def fetch(address: str, path: str) -> str:
    """By HTTP, past any proxy."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{address}{path}") as response:
        return str(response.read().decode())


class Service:
    """Listens on a Unix socket. `client` is its owner, with `--on` that socket."""

    def __init__(
        self,
        owner: User,
        *flags: object,
        launcher: Sequence[object] = (BIN / "gpucmpd",),
        **options: Any,
    ) -> None:
        number = len(list(owner.folder.glob("*.log")))
        self.path = owner.folder / f"{number}.sock"
        self.log = owner.folder / f"{number}.log"
        self.address = f"unix:{self.path}"
        self.client = owner.typing("--on", self.address)
        command = [str(word) for word in (*launcher, "--listen", self.address, *flags)]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=owner.env, stderr=log, **options)
        wait_until(lambda: self.lines("listening") or self.process.poll() is not None)
        assert self.process.returncode is None, self.log.read_text()

    def lines(self, event: str) -> list[str]:
        lines = self.log.read_text().splitlines()
        return [line for line in lines if line.split(" ")[1:2] == [event]]

    def workers(self) -> list[int]:
        return children(self.process.pid)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()


class Lab:
    """A CA with certificates for this host and some users, and a free port on loopback."""

    def __init__(self, admin: User, folder: Path, *users: str) -> None:
        self.admin = admin
        self.folder = folder
        issued = admin.gpucmp(
            "certs", folder, "--host", "localhost,127.0.0.1", *(f"--user={name}" for name in users)
        )
        assert issued.status == 0, issued.err
        self.address = free_address()

    def flags(self) -> list[object]:
        """For gpucmpd."""
        host = self.folder / "hosts/localhost"
        return [
            *("--listen", self.address, "--tls-client-ca", self.folder / "ca.pem"),
            *("--tls-cert", host / "cert.pem", "--tls-key", host / "key.pem"),
        ]

    def certificate(self, name: str) -> Path:
        return self.folder / "users" / name / "cert.pem"

    def user(self, name: str) -> User:
        return self.admin.typing("--on", self.address, "--tls-cert", self.certificate(name))
