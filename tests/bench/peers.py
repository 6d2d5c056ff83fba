"""Runs the peers on the same kernels."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.harness import Json


def nvbench(program: Path, *args: str) -> tuple[float, list[Json]]:
    """The command's time, and for each state its summaries by tag."""
    with tempfile.NamedTemporaryFile(suffix=".json") as output:
        began = time.perf_counter()
        command = [str(program), "--json", output.name, "-d", "0", *args]
        search = f"{program.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        env = {**os.environ, "LD_LIBRARY_PATH": search}
        subprocess.run(command, env=env, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        states = json.load(output)["benchmarks"][0]["states"]
    return seconds, [
        {
            entry["tag"]: entry["data"][0]["value"]
            for entry in state["summaries"]
            if entry.get("data")
        }
        for state in states
    ]


def nvbench_spin_ns(program: Path) -> list[float]:
    """What it reports for 1, 10, 100 and 1000 µs, with the cache flushed."""
    _, states = nvbench(program, "-b", "Spin", "--stopping-criterion", "entropy")
    return [1e9 * float(state["nv/cold/time/gpu/mean"]) for state in states]


def nvbench_times(program: Path, name: str) -> str:
    """The command's time with each of its stopping criteria."""
    times = [
        f"{nvbench(program, '-b', name, '--stopping-criterion', criterion)[0]:.2f} s {criterion}"
        for criterion in ("stdrel", "entropy")
    ]
    return "nvbench " + ", ".join(times)


def do_bench() -> Json:
    script = Path(__file__).with_name("do_bench_peer.py")
    command = [sys.executable, str(script), str(time.time())]
    times: Json = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return times
