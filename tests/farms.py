"""Many hosts on loopback: real daemons, and those that tests/fakes/hosts.cc plays."""

import json
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.harness import BIN, ROOT, Json, User
from tests.service import Lab, Service

FAKE_HOSTS = BIN.parent / "tests/fakes/fake_hosts"
H200 = ROOT / "tests/fakes/h200.json"


@contextmanager
def fake_hosts(lab: Lab, hosts: int, *flags: object, run: Path = H200) -> Iterator[User]:
    """A user whose commands end with --on those hosts. `lab` must have the user alice."""
    while True:
        # Below the ports that connections are given.
        port = random.randrange(10_000, 30_000)
        words = (FAKE_HOSTS, run, lab.folder / "hosts/localhost", port, "--hosts", hosts, *flags)
        server = subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE)
        assert server.stdout
        if server.stdout.readline():
            break
        assert server.wait() == 1, "it failed, and not for a port that is taken"
    with server:
        try:
            hosts_list = f"127.0.0.1:[{port}-{port + hosts - 1}]"
            yield lab.admin.typing("--tls-cert", lab.certificate("alice"), "--on", hosts_list)
        finally:
            server.kill()


def node(owner: User, name: str) -> Service:
    """A real daemon that takes its device for its own, as on a host of its own."""
    locks = owner.folder / f"locks-{name}"
    locks.mkdir(exist_ok=True)
    alone = owner.typing()
    alone.env = {**owner.env, "GPUCMP_LOCK_DIR": str(locks)}
    return Service(alone, "--name", name)


def on(owner: User, nodes: list[Service]) -> User:
    return owner.typing(*(word for one in nodes for word in ("--on", one.address)))


def saved(user: User, path: Path) -> Json:
    """The run in a .run file."""
    done = user.gpucmp("report", path, "--format", "json")
    assert done.status == 0, done.err
    run: Json = json.loads(done.out)
    return run


def tally(run: Json, parameter: str) -> Counter[float]:
    """How many results and failures each value of a swept parameter has."""
    values = [result["params"][parameter] for result in run["results"]]
    return Counter(values + [float(failure["point"].split("=")[1]) for failure in run["failures"]])
