import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.harness import BIN, User, wait_until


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
def served(newcomer):
    """The address of a gpucmpd that was started by hand."""
    path = newcomer.sockets.parent / "served.sock"
    command = [BIN / "gpucmpd", "--listen", f"unix:{path}", "--name", "node7"]
    with subprocess.Popen(command, env=newcomer.env) as daemon:
        wait_until(lambda: newcomer.gpucmp("list", "--on", f"unix:{path}").status == 0)
        yield f"unix:{path}"
        daemon.terminate()
    assert daemon.returncode == 0
    assert not path.exists()


JOB = """[params]
n = 1024
[data]
x = { type = "float", count = "n" }
y = { type = "float", count = "n", role = "out" }
n = { type = "int", value = "n" }
[launch]
kernel = "k"
args = ["x", "y", "n"]
threads = ["n"]
group = [64]
"""


@pytest.fixture
def job(tmp_path):
    """Writes a job with variants a, b, ... whose OpenCL kernels have the given bodies."""

    def write(*bodies, change=("", ""), real="float"):
        text = JOB.replace(*change).replace('"float"', f'"{real}"')
        for name, body in zip("abcd", bodies, strict=False):
            (tmp_path / f"{name}.cl").write_text(
                f"__kernel void k(__global {real}* x, __global {real}* y, int n) {{\n"
                f"  int i = get_global_id(0);\n  {body}\n}}\n"
            )
            text += f'[variants.{name}]\nsource = "{name}.cl"\n'
        (tmp_path / "job.toml").write_text(text)
        return tmp_path / "job.toml"

    return write
