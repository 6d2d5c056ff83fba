"""Drives the real programs, for the end-to-end tests and the benchmark."""

import copy
import json
import os
import pty
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JOBS = ROOT / "tests" / "jobs"
BIN = Path(os.environ.get("GPUCMP_BIN", ROOT / "build" / "bin")).resolve()
TOOLS = ROOT / ".tools" / "bin"
HAS_GPU = os.path.exists("/dev/nvidiactl")
STRANGER = 64123  # A uid and a gid that nobody has.

# A shell's background job ignores SIGINT, and so would the clients that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

Json = dict[str, Any]


@dataclass
class Done:
    """A finished command."""

    status: int
    out: str
    err: str
    seconds: float

    @property
    def result(self) -> Json:
        results: list[Json] = json.loads(self.out)["results"]
        assert results, self.err
        return results[0]

    @property
    def variants(self) -> dict[str, Json]:
        return {variant["name"]: variant for variant in self.result["variants"]}

    @property
    def comparison(self) -> Json:
        comparisons: list[Json] = self.result["comparisons"]
        return comparisons[0]


class User:
    """Someone with a private daemon of their own. `folder` must have a short path."""

    def __init__(self, folder: Path, home: Path, **variables: str) -> None:
        self.folder = folder
        self.sockets = folder / "gpucmp"
        self.program = BIN / "gpucmp"
        self.prefix: tuple[object, ...] = ()
        self.suffix: tuple[object, ...] = ()
        self.options: dict[str, Any] = {}
        self.env = {**os.environ, "XDG_RUNTIME_DIR": str(folder), "HOME": str(home), **variables}
        self.env["TERM"] = "xterm"
        # No other run's daemons are waited for.
        self.env.setdefault("GPUCMP_LOCK_DIR", str(folder))
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            self.env.pop(name, None)

    def typing(self, *suffix: object) -> "User":
        """The same user, who ends every command with `suffix`."""
        other = copy.copy(self)
        other.suffix += suffix
        return other

    def start(self, *args: object, **options: Any) -> subprocess.Popen[str]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **self.options, **options}
        command = [str(word) for word in (*self.prefix, self.program, *args, *self.suffix)]
        return subprocess.Popen(command, env=self.env, encoding="utf-8", **options)

    @contextmanager
    def started(self, progress: str, *args: object) -> Iterator[tuple[subprocess.Popen[str], int]]:
        """A run on a terminal, once it has shown `progress`, and the terminal's descriptor."""
        reader, writer = pty.openpty()
        with open(reader, "rb"), self.start("run", "--json", *args, stderr=writer) as client:
            os.close(writer)
            try:
                shown = b""
                while progress.encode() not in shown:
                    shown += os.read(reader, 4096)
                yield client, reader
            finally:
                client.kill()

    def gpucmp(self, *args: object, **options: Any) -> Done:
        began = time.perf_counter()
        process = self.start(*args, **options)
        out, err = process.communicate()
        return Done(process.returncode, out, err, time.perf_counter() - began)

    def run(self, *args: object) -> Done:
        return self.gpucmp("run", "--json", *args)

    def device(self) -> Json:
        """The first device in `gpucmp status`."""
        devices: list[Json] = json.loads(self.gpucmp("status", "--json").out)["devices"]
        return devices[0]

    def daemons(self) -> list[int]:
        address = f"unix:{self.sockets}/".encode()
        return [pid for pid in processes() if address in read_proc(pid, "cmdline")]

    def workers(self) -> list[int]:
        return [worker for daemon in self.daemons() for worker in children(daemon)]


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def read_proc(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def status_field(pid: int, name: str) -> str:
    """The first word of a line of /proc/PID/status; empty if the process is gone."""
    for line in read_proc(pid, "status").decode().splitlines():
        if line.startswith(name + ":"):
            return line.split()[1]
    return ""


def children(parent: int) -> list[int]:
    return [pid for pid in processes() if status_field(pid, "PPid") == str(parent)]


def alive(pid: int) -> bool:
    return status_field(pid, "State") not in ("", "Z")


def wait_until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.01)


def with_variants(job: Path, folder: Path, *variants: str) -> Path:
    """Writes a copy of a job file with other variants, each given as the lines of its table."""
    text = job.read_text().split("[variants.")[0]
    for name, lines in zip("abcdefgh", variants, strict=False):
        text += f"[variants.{name}]\n{lines}\n"
    path = folder / f"job-{len(list(folder.glob('job-*.toml')))}.toml"
    path.write_text(text)
    return path


def source(job: Path, extension: str) -> str:
    """The lines that name the job's kernel in one API. A built-in has one source for both."""
    file = next(job.parent.glob("*." + extension), job.parent / "kernel.cl")
    return f'source = "{file}"\napi = "{"cuda" if extension == "cu" else "opencl"}"'


def documented(page: str, start: str) -> str:
    """The command in a page of the manual that starts so."""
    lines = (ROOT / "docs" / page).read_text().replace("\\\n", "").splitlines()
    return next(line for line in lines if line.startswith(start))
