import functools
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc
import pytest

from tests.harness import BIN, STRANGER, User, wait_until
from tests.kernels import ENDLESS, write_job
from tests.service import Lab, Service


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Shared, so that the worker's own kernels are compiled once."""
    return tmp_path_factory.mktemp("home")


@contextmanager
def temporary_user(home):
    # pytest's folders can be too long for a socket's path.
    with tempfile.TemporaryDirectory() as folder:
        user = User(Path(folder), home)
        try:
            yield user
        finally:
            for pid in user.daemons():
                os.kill(pid, signal.SIGTERM)
            wait_until(lambda: not user.daemons())


@pytest.fixture(scope="module")
def user(home):
    """A user whose daemon stays warm for a module's tests."""
    with temporary_user(home) as user:
        yield user


@pytest.fixture
def newcomer(home):
    """A user with no daemon yet."""
    with temporary_user(home) as user:
        yield user


@pytest.fixture
def serve(newcomer):
    """Starts a Service of the newcomer's. It must end cleanly, unless the test has ended it."""
    services = []

    def start(*flags, **options):
        services.append(Service(newcomer, *flags, **options))
        return services[-1]

    yield start
    running = [service for service in services if service.process.returncode is None]
    assert [service.stop() for service in running] == [0] * len(running)
    assert not any(service.path.exists() for service in running)


@pytest.fixture
def lab(newcomer, tmp_path):
    return Lab(newcomer, tmp_path / "lab", "alice", "bob")


@pytest.fixture
def stranger(newcomer):
    """Someone with another uid, and with a copy of the programs that they can reach."""
    if os.geteuid() != 0:
        pytest.skip("only root can be a second user")
    newcomer.folder.chmod(0o1777)
    own = newcomer.folder / "stranger"
    for part in ("bin", "libexec", "lib"):
        if (BIN.parent / part).exists():
            shutil.copytree(BIN.parent / part, own / part)
    os.chown(own, STRANGER, STRANGER)
    user = User(own, own, GPUCMP_LOCK_DIR=newcomer.env["GPUCMP_LOCK_DIR"])
    user.program = own / "bin/gpucmp"
    user.options = {"user": STRANGER, "group": STRANGER, "extra_groups": [], "cwd": own}
    yield user
    user.gpucmp("stop")


@pytest.fixture
def job(tmp_path):
    return functools.partial(write_job, tmp_path)


@pytest.fixture
def hold(tmp_path):
    """Starts a job whose kernel never ends, and returns its client once that kernel is reached."""
    with ExitStack() as stack:

        def start(user, *args):
            args = ("--timeout", "100s", *args, write_job(tmp_path / "endless", ENDLESS))
            client, terminal = stack.enter_context(user.started("job: checking a", *args))
            client.notes = lambda: os.read(terminal, 4096).decode()
            return client

        yield start


@pytest.fixture
def channel():
    """Opens a gRPC channel as another program than gpucmp would."""
    with ExitStack() as stack:

        def connect(address, credentials=None):
            options = [
                ("grpc.enable_http_proxy", 0),
                ("grpc.default_authority", "localhost"),
                ("grpc.use_local_subchannel_pool", 1),
            ]
            if credentials:
                return stack.enter_context(grpc.secure_channel(address, credentials, options))
            return stack.enter_context(grpc.insecure_channel(address, options))

        yield connect
