"""Measures gpucmp's farm on loopback. It needs no GPU.

    python3 -m tests.bench.farm [--run STANDARD.run] [SECTION...]

Simulated hosts answer with the results of --run, or else with three of an H200.
It prints one row for each figure and exits with 1 if a target is missed.
"""

import heapq
import itertools
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from tests.bench.targets import Bench, parser_for
from tests.farms import H200, fake_hosts, node, on, saved, tally
from tests.harness import ROOT, User, wait_until
from tests.service import Lab

SECTIONS = ("failures", "scale", "spread")


def standard_jobs() -> list[str]:
    lines = (ROOT / "kernels/standard.suite").read_text().splitlines()
    return [line for line in lines if line[:1].isalpha()][:30]


def usual_limit() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def weighed(user: User, *args: object) -> tuple[int, float, float, float]:
    """A command's exit status, its time, its processor time, and its most memory in MiB."""
    began = time.perf_counter()
    process = user.start(*args, stdout=subprocess.DEVNULL, stderr=None, preexec_fn=usual_limit)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    return status >> 8, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def finish_in_order(times: list[float], gpus: int) -> float:
    """When the last job ends if each starts, at no cost, as soon as a GPU is free."""
    free = [0.0] * gpus
    for one in times:
        heapq.heapreplace(free, free[0] + one)
    return max(free)


class Farm(Bench):
    def failures(self) -> None:
        """Each way of scheduling on 32 real daemons, of which 4 are killed and 2 frozen."""
        for points, way in ((12, ()), (384, ("--spread",))):
            nodes = [node(self.user, f"node{number:02}") for number in range(32)]
            try:
                # A few at a time, since each compiles.
                for first in range(0, 32, 4):
                    on(self.user, nodes[first : first + 4]).run(
                        "copy", "--device", "cpu", "--max-time", "1ms"
                    )
                file = self.folder / f"{points}.run"
                args = (
                    "copy",
                    "--device",
                    "cpu",
                    "--max-time",
                    "50ms",
                    "--sweep",
                    f"n=1..{points}+1",
                )
                began = time.perf_counter()
                with on(self.user, nodes).start("run", *args, *way, "-o", file) as client:
                    victims = nodes[::5][:6]
                    wait_until(lambda: all(len(one.lines("job")) > 1 for one in victims), 120)  # noqa: B023
                    for index, one in enumerate(victims):
                        one.process.send_signal(signal.SIGKILL if index < 4 else signal.SIGSTOP)
                    client.communicate()
                seconds = time.perf_counter() - began
            finally:
                for one in nodes:
                    one.process.kill()
                    one.process.wait()
            run = saved(self.user, file)
            twice = Counter((r["host"], r["params"]["n"]) for r in run["results"]).most_common(1)
            self.row(
                f"32 daemons {'spread' if way else 'each'}",
                f"{len(run['results'])} results and {len(run['failures'])} failures of 384, "
                f"{seconds:.0f} s",
                tally(run, "n") == dict.fromkeys(range(1, points + 1), 384 // points)
                and twice[0][1] == 1,
            )

    def scale(self) -> None:
        lab = Lab(self.user, self.folder / "lab", "alice")
        jobs = standard_jobs()
        files = [self.folder / name for name in ("before.run", "after.run")]
        for hosts, file in ((250, files[0]), (500, files[0]), (1000, files[0]), (1000, files[1])):
            with fake_hosts(lab, hosts, "--gpus", 8, run=self.options.run) as user:
                status, seconds, busy, mib = weighed(user, "run", *jobs, "-o", file)
            self.row(
                f"{hosts} hosts x 8 GPUs x 30 jobs",
                f"{seconds:.1f} s, {1e6 * busy / (240 * hosts):.0f} µs of processor a result, "
                f"{mib:.0f} MiB, a file of {file.stat().st_size >> 20} MiB",
                status == 0 and seconds <= 10 and mib <= 1024,
            )
        pages = [("report", files[0], "-o", self.folder / f"a.{kind}") for kind in ("html", "md")]
        for command in (("diff", *files), *pages):
            status, seconds, _, mib = weighed(self.user, *command)
            what = f"report as {str(command[-1]).split('.')[-1]}" if "-o" in command else "diff"
            self.row(what, f"{seconds:.1f} s, {mib:.0f} MiB", status == 0 and seconds <= 5)

    def spread(self) -> None:
        """300 jobs of 30 to 900 ms. The ideal is their sum over the number of GPUs."""
        lab = Lab(self.user, self.folder / "lab-spread", "alice")
        for gpus, name in itertools.product((8, 16), ("ms", "hidden")):
            overs = []
            blind = []
            with fake_hosts(lab, gpus // 4, "--gpus", 4) as user:
                for seed in range(3):
                    generator = random.Random(seed)
                    times = [round(30 * 30 ** generator.random(), 4) for _ in range(300)]
                    values = [
                        ms + 1000 * place * (name == "hidden") for place, ms in enumerate(times)
                    ]
                    sweep = f"{name}={','.join(map(str, values))}"
                    done = user.gpucmp("run", "fp32", "--spread", "--sweep", sweep)
                    assert done.status == 0, done.err
                    ideal_ms = sum(times) / gpus
                    overs.append(1e3 * done.seconds / ideal_ms - 1)
                    # The largest value goes first, and in "hidden" that is the last one.
                    blind.append(finish_in_order(times[::-1], gpus) / ideal_ms - 1)
            known = "that follow a swept size" if name == "ms" else "that nothing foretells"
            figures = ", ".join(f"{over:+.1%}" for over in overs)
            if name == "hidden":
                figures += "; at no cost " + ", ".join(f"{over:+.1%}" for over in blind)
            self.row(f"spreading on {gpus} GPUs, times {known}", figures, max(overs) <= 0.1)


def main() -> int:
    parser = parser_for(__doc__, SECTIONS)
    parser.add_argument("--run", type=Path, default=H200)
    return Farm.measure(parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
