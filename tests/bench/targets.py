"""Measures gpucmp against its targets on an NVIDIA GPU, with the peers in the same run.

    python3 -m tests.bench.targets [--nvbench FOLDER/nvbench_peer] [--do-bench] [SECTION...]

It prints one row for each figure and exits with 1 if a target is missed.
"""

import argparse
import functools
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tests.bench import peers
from tests.harness import JOBS, ROOT, Done, User, source, status_field, with_variants
from tests.kernels import ENDLESS, WILD, write_job

SPIN = JOBS / "spin/job.toml"
CHAIN = JOBS / "chain/job.toml"
APIS = ("cu", "cl")


def builtin(name: str) -> Path:
    return ROOT / "kernels" / name / "job.toml"


def spread_ms(seconds: list[float]) -> str:
    return f"{1e3 * median(seconds):.1f} ms (worst of {len(seconds)}: {1e3 * max(seconds):.1f})"


def parser_for(description: str | None, sections: Sequence[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    if sections:
        parser.add_argument(
            "sections", nargs="*", default=sections, metavar="SECTION", help=", ".join(sections)
        )
    return parser


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.options = options
        self.user = User(folder, folder / "home")
        self.missed = 0

    @classmethod
    def measure(cls, options: argparse.Namespace, *first: str) -> int:
        """Runs the sections in a folder of their own, and returns the exit status."""
        with tempfile.TemporaryDirectory() as folder:
            bench = cls(Path(folder), options)
            try:
                for section in (*first, *options.sections):
                    getattr(bench, section)()
            finally:
                bench.user.gpucmp("stop")
        return 1 if bench.missed else 0

    def devices(self) -> None:
        print(self.user.gpucmp("devices").out)

    def row(self, what: str, measured: str, met: bool, peer: str = "") -> None:
        self.missed += not met
        print(
            f"{'ok' if met else 'MISSED':6} {what}: {measured}{peer and ' | ' + peer}", flush=True
        )

    def run(self, *args: object) -> Done:
        done = self.user.run(*args)
        if done.status != 0:
            print(f"       exit {done.status} for {args}: {done.err.strip()}", flush=True)
        return done

    @functools.cached_property
    def do_bench(self) -> dict[str, str]:
        times = peers.do_bench() if self.options.do_bench else {}
        return {key: f"do_bench {seconds:.2f} s" for key, seconds in times.items()}

    def accuracy(self) -> None:
        """Within 0.25 µs + 0.05% of a kernel of known duration, in every run."""
        theirs = peers.nvbench_spin_ns(self.options.nvbench) if self.options.nvbench else []
        for index, true_ns in enumerate((1e3, 1e4, 1e5, 1e6)):
            runs = [self.run(SPIN, "--set", f"ns={true_ns}").variants for _ in range(10)]
            errors = {
                api: max((run[api]["median_ns"] - true_ns for run in runs), key=abs)
                for api in ("cuda", "opencl")
            }
            self.row(
                f"worst error of 10 at {true_ns / 1e3:g} µs",
                ", ".join(f"{api} {error:+.0f} ns" for api, error in errors.items()),
                all(abs(error) <= 250 + 0.0005 * true_ns for error in errors.values()),
                f"nvbench {theirs[index] - true_ns:+.0f} ns" if theirs else "",
            )

    def warm(self) -> None:
        """From the command to a checked, precise answer, and what the client and RPC add."""
        for job, limit_s, peer in (
            ("power-spectrum", 0.25, "PowerSpectrum"),
            ("copy", 0.05, "Copy"),
        ):
            runs = [self.run(job) for _ in range(31)][1:]
            sound = all(
                run.result["conditions"]["precise"]
                and run.comparison["outputs"] in ("IDENTICAL", "CLOSE")
                for run in runs
            )
            seconds = [run.seconds for run in runs]
            theirs = (
                [peers.nvbench_times(self.options.nvbench, peer)] if self.options.nvbench else []
            )
            theirs += [self.do_bench["warm_s"]] if job == "copy" and self.do_bench else []
            self.row(
                f"warm {job}",
                spread_ms(seconds),
                sound and median(seconds) <= limit_s,
                ", ".join(theirs),
            )
        elapsed = [run.result["elapsed"] for run in runs]
        on_top = [
            run.seconds - times["worker_ns"] / 1e9 for run, times in zip(runs, elapsed, strict=True)
        ]
        self.row(
            "client, daemon and RPC on top of the worker",
            spread_ms(on_top),
            median(on_top) <= 0.015,
        )
        later = [
            result["elapsed"] for result in json.loads(self.run(*["copy"] * 31).out)["results"][1:]
        ]
        first_rpc, rpc = (
            [(t["call_ns"] - t["daemon_ns"]) / 1e9 for t in ts] for ts in (elapsed, later)
        )
        self.row("RPC, with connecting", spread_ms(rpc), median(rpc) <= 0.002)
        print(f"       a process's first RPC, in which gRPC starts threads: {spread_ms(first_rpc)}")

    def sweep(self) -> None:
        """Seven sizes in both APIs, each checked."""
        runs = [self.run("power-spectrum", "--sweep", "n=16Ki..64Mi*4") for _ in range(11)][1:]
        results = [result for run in runs for result in json.loads(run.out)["results"]]
        sound = len(results) == 70 and all(
            result["conditions"]["precise"]
            and result["comparisons"][0]["outputs"] in ("IDENTICAL", "CLOSE")
            for result in results
        )
        seconds = [run.seconds for run in runs]
        theirs = peers.nvbench_times(self.options.nvbench, "Sweep") if self.options.nvbench else ""
        self.row("a sweep of seven sizes", spread_ms(seconds), sound and max(seconds) <= 2, theirs)

    def first(self) -> None:
        """The first command, with no daemon: with the disk caches filled, and with them empty."""
        for what, limit_s in (("filled", 1), ("empty", 2.5)):
            seconds = []
            for attempt in range(6):
                self.user.gpucmp("stop")
                home = self.folder / ("home" if what == "filled" else f"home{attempt}")
                done = User(self.folder, home).run("vector-add")
                assert done.status == 0, done.err
                seconds.append(done.seconds)
            met = median(seconds[1:]) <= limit_s
            self.row(
                f"first command, disk caches {what}",
                spread_ms(seconds[1:]),
                met,
                self.do_bench.get("first_s", ""),
            )
        self.user.gpucmp("stop")

    def health(self) -> None:
        """`check` against a baseline, as a prolog runs it: with a warm daemon, and with none."""
        baseline = self.folder / "baseline.run"
        self.run("health", "-o", baseline)
        first = self.user.gpucmp("check", "--baseline", baseline).seconds
        self.row("a node's first check, which compiles", f"{first:.2f} s", first <= 2)
        for what in ("warm", "with no daemon"):
            checks = []
            for _ in range(10):
                if what != "warm":
                    self.user.gpucmp("stop")
                checks.append(self.user.gpucmp("check", "--baseline", baseline))
            seconds = [done.seconds for done in checks]
            met = max(seconds) <= 2 and all(done.status == 0 for done in checks)
            self.row(f"check, {what}", spread_ms(seconds), met)

    def sandbox(self) -> None:
        """The same commands with and without the sandbox, by turns."""
        unconfined = User(self.folder, self.folder / "home", GPUCMP_SANDBOX="off")
        for what, count in (("first", 15), ("warm", 101)):
            seconds: dict[User, list[float]] = {self.user: [], unconfined: []}
            for _, user in itertools.product(range(count + 1), seconds):
                if what == "first":
                    user.gpucmp("stop")
                # With the fewest rounds, so that both do the same work.
                seconds[user].append(user.run("copy", "--max-time", "1ns").seconds)
            on, off = (times[1:] for times in seconds.values())
            met = median(on) <= 1.05 * median(off)
            self.row(f"{what} command in the sandbox", spread_ms(on), met, f"off {spread_ms(off)}")
        self.user.gpucmp("stop")

    def recovery(self) -> None:
        """From a failure to the answer of the next job, which needs a new worker."""
        for what, body, late_s in (
            ("wild write", WILD, 0),
            ("killed worker", ENDLESS, 0),
            # A step may take a second more than its launches.
            ("endless kernel", ENDLESS, 1.1),
        ):
            path = write_job(self.folder / "faulty", body)
            seconds = []
            for _ in range(11):
                with self.user.started("checking a", path, "--timeout", "100ms") as (client, _):
                    failed = time.perf_counter() + late_s
                    if what == "killed worker":
                        os.kill(self.user.workers()[0], signal.SIGKILL)
                    assert self.run("copy", "--max-time", "100ms").status == 0
                    seconds.append(time.perf_counter() - failed)
                    assert client.wait() == 3
            self.row(f"{what}, to the next answer", spread_ms(seconds[1:]), max(seconds[1:]) <= 1.5)

    def verdicts(
        self, commands: list[tuple[object, ...]], runs: int, expected: str
    ) -> Counter[str]:
        verdicts: Counter[str] = Counter()
        for command in itertools.islice(itertools.cycle(commands), runs):
            done = self.run(*command)
            verdicts[done.comparison["verdict"]] += 1
            if done.comparison["verdict"] != expected:
                times = [variant["median_ns"] for variant in done.variants.values()]
                print(
                    f"       {done.comparison['verdict']}: {done.result['job']} {times}", flush=True
                )
        return verdicts

    def itself(self) -> None:
        """A kernel against itself, as two separately built programs, from 1 µs to 1 ms."""
        commands: list[tuple[object, ...]] = [(SPIN, "--set", f"ns={ns}") for ns in (2e3, 3e4)]
        for (job, size), api in itertools.product(
            (
                (builtin("copy"), "n=50000"),
                (builtin("vector-add"), "n=1Mi"),
                (builtin("vector-add"), "n=8Mi"),
                (builtin("idct"), "n=4Mi"),
                (builtin("power-spectrum"), "n=64Mi"),
                (CHAIN, "steps=30000"),
            ),
            APIS,
        ):
            twins = [f'{source(job, api)}\noptions = "-DTWIN={twin}"' for twin in (1, 2)]
            commands.append((with_variants(job, self.folder, *twins), "--set", size))
        verdicts = self.verdicts(commands, 500, "SAME")
        met = verdicts["FASTER"] + verdicts["SLOWER"] <= 5 and verdicts["SAME"] >= 475
        self.row("a kernel against itself, 500 runs", str(dict(verdicts)), met)

    def two_percent(self) -> None:
        """A second variant that does 2% more: of waiting, of arithmetic, or of memory traffic."""
        memory = self.folder / "memory.toml"
        memory.write_text(
            builtin("vector-add").read_text().replace('n = "16Mi"', 'n = "40Mi"\nused = 40e6')
            .replace('value = "n"', 'value = "used"').replace('"out"', '"scratch"')
            .replace('threads = ["n"]', 'threads = ["ceil(40e6 * 1.02)"]')
        )  # fmt: skip

        def pair(
            job: Path, like: Path, apis: tuple[str, ...], name: str, value: float
        ) -> tuple[Path]:
            variants = [
                f"{source(like, api)}\nparams = {{ {name} = {round(value * factor)} }}"
                for api, factor in zip(apis, (1, 1.02), strict=True)
            ]
            return (with_variants(job, self.folder, *variants),)

        commands: list[tuple[object, ...]] = []
        for apis in itertools.permutations(APIS):
            commands += [pair(SPIN, SPIN, apis, "ns", ns) for ns in (1e5, 1e6)]
            commands.append(pair(CHAIN, CHAIN, apis[:1] * 2, "steps", 4000))
            commands.append(pair(memory, builtin("vector-add"), apis[:1] * 2, "used", 40e6))
        verdicts = self.verdicts(commands, 200, "SLOWER")
        self.row("a true 2% difference, 200 runs", str(dict(verdicts)), verdicts["SLOWER"] >= 190)

    def usage_mib(self) -> tuple[float, float, float]:
        """The resident memory of the daemon and of its worker, and the GPU's memory in use."""
        daemon, worker = (
            sum(int(status_field(pid, "VmRSS")) for pid in pids) / 1024
            for pids in (self.user.daemons(), self.user.workers())
        )
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        return daemon, worker, sum(map(float, subprocess.check_output(query).split()))

    def memory(self) -> None:
        """10,000 jobs of changing size; every hundredth is a new program for the cache."""
        job = builtin("copy")
        usage = []
        for batch in range(1, 101):
            variants = [f'{source(job, api)}\noptions = "-DBATCH={batch}"' for api in APIS]
            path = with_variants(job, self.folder, *variants)
            args = [*[path] * 50, "--set", f"n={500 * batch}", "--max-time", "1ms"]
            # Two clients, so that the device never waits for one.
            with ThreadPoolExecutor() as pool:
                runs = [pool.submit(self.user.gpucmp, "run", *args) for _ in range(2)]
            assert all(run.result().out.count("Outputs are identical") == 50 for run in runs)
            usage.append(self.usage_mib())
        for what, mib in zip(("daemon", "worker", "device"), zip(*usage, strict=True), strict=True):
            peaks = [max(mib[first : first + 20]) for first in range(0, 100, 20)]
            figures = ", ".join(f"{peak:.1f}" for peak in peaks) + " MiB"
            met = peaks[-1] <= 1.01 * peaks[0] + 1
            self.row(f"{what}'s most memory in each 2,000 jobs", figures, met)


SECTIONS = (
    "accuracy",
    "warm",
    "sweep",
    "first",
    "health",
    "sandbox",
    "recovery",
    "itself",
    "two_percent",
    "memory",
)


def main() -> int:
    parser = parser_for(__doc__, SECTIONS)
    parser.add_argument("--nvbench", type=Path, help="the program that build_nvbench_peer leaves")
    parser.add_argument("--do-bench", action="store_true", help="needs PyTorch, Triton and CuPy")
    return Bench.measure(parser.parse_args(), "devices")


if __name__ == "__main__":
    sys.exit(main())
