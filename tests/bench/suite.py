"""Measures the built-in suite on an NVIDIA GPU, with its peers in the same run.

    python3 -m tests.bench.suite [--peers FOLDER] [--save FOLDER] [--pairs N]

The folder of peers holds BabelStream's programs as *-stream, clpeak, and library_peer.
It prints one row for each figure and exits with 1 if a target is missed.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.bench.targets import Bench, parser_for
from tests.harness import Json

STREAM = {"Copy": "copy", "Mul": "scale", "Add": "add", "Triad": "triad", "Dot": "dot"}
# For each of our jobs: clpeak's option, its test, and the start of its rows' names.
CLPEAK = {
    "fp32": ("single-precision-compute", "single_precision_compute", ""),
    "fp64": ("double-precision-compute", "double_precision_compute", ""),
    "int32": ("integer-compute", "integer_compute", ""),
    "local-bandwidth": ("local-memory-bandwidth", "local_memory_bandwidth", ""),
    "pinned-upload": ("transfer-bandwidth", "transfer_bandwidth", "h2d"),
    "pinned-download": ("transfer-bandwidth", "transfer_bandwidth", "d2h"),
}
LIBRARIES = {"fft": "cuFFT", "matrix-product": "cuBLAS", "reduction": "CUB", "scan": "CUB"}


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def amount(result: Json) -> float:
    """Of what bounds the job."""
    work = result["variants"][0]
    counted = result["definition"]["work"]["limit"].startswith(("fp", "int"))
    return float(work["work_operations"] or work["work_flops"] if counted else work["work_bytes"])


class Suite(Bench):
    results: dict[str, Json]

    def standard(self) -> dict[str, Json]:
        return {r["job"]: r for r in json.loads(self.run("standard").out)["results"]}

    def against(self, job: str, theirs: dict[str, float], least: float, floors: bool) -> None:
        """`theirs` are billions in a second. With `floors`, they include the timer's own time."""
        ours = {
            v["name"]: amount(self.results[job]) / (v["median_ns"] + floors * v["floor_ns"])
            for v in self.results[job]["variants"]
        }
        best = max(theirs.values())
        self.row(
            job,
            ", ".join(f"{api} {rate:,.1f} ({rate / best:.1%})" for api, rate in ours.items()),
            min(ours.values()) >= least * best,
            ", ".join(f"{name} {rate:,.1f}" for name, rate in theirs.items()),
        )

    def times(self) -> None:
        first = self.user.gpucmp("run", "standard")
        print(first.out + first.err + f"with nothing compiled: {first.seconds:.1f} s")
        for name, limit in (("standard", 10), ("quick", 2)):
            saving = ("-o", self.options.save / f"{name}.json") if self.options.save else ()
            done = self.user.gpucmp("run", name, *saving)
            self.row(name, f"{done.seconds:.2f} s", done.status == 0 and done.seconds <= limit)

    def repeats(self) -> None:
        for _ in range(self.options.pairs):
            before, self.results = self.standard(), self.standard()
            changes = sorted(
                (abs(new["median_ns"] / old["median_ns"] - 1), f"{job} {old['name']}")
                for job, result in before.items()
                for old, new in zip(result["variants"], self.results[job]["variants"], strict=True)
                if old["median_ns"] >= 50e3 and "probe" not in result["definition"]
            )
            worst = ", ".join(f"{name} {change:.2%}" for change, name in changes[:-5:-1])
            typical = f"{len(changes)} kernels, median {median(c for c, _ in changes):.2%}"
            self.row("two runs", f"{typical}; {worst}", changes[-1][0] <= 0.01)

    def counted(self) -> None:
        """By the hardware's counters, the work that a rate counts was really done."""
        for job in (
            *(f"stream-{name}" for name in STREAM.values()),
            "fft",
            "fp32",
            "fp64",
            "int32",
        ):
            result = self.user.gpucmp("explain", job, "--json").result
            counters = [variant["evidence"]["counters"] for variant in result["variants"]]
            # An instruction is that of 32 threads, and a multiply-add counts as two operations.
            key, each = ("instructions", 64) if job in CLPEAK else ("dram_bytes", 1)
            shares = [each * one[key] / amount(result) for one in counters]
            measured = ", ".join(f"{share:.1%}" for share in shares)
            self.row(f"{job}, {key} over what it counts", measured, min(shares) >= 0.97)

    def babelstream(self) -> None:
        """As many bytes as ours, in doubles. It reports the best of 100 runs, and we the median."""
        doubles = int(self.results["stream-copy"]["params"]["n"]) // 2
        rates: dict[str, dict[str, float]] = {name: {} for name in STREAM}
        for program in sorted(self.options.peers.glob("*-stream")):
            for row in csv.reader(output(program, "--csv", "-s", doubles).splitlines()):
                if row and row[0] in rates:
                    rates[row[0]][program.name] = float(row[4]) / 1e3
        for name, job in STREAM.items():
            self.against(f"stream-{job}", rates[name], 0.99, floors=True)

    def clpeak(self) -> None:
        file = self.folder / "clpeak.json"
        tests = {f"--{option}" for option, _, _ in CLPEAK.values()}
        output(self.options.peers / "clpeak", *tests, "--kernel-launch-latency", "-o", file)
        devices = [d for d in json.loads(file.read_text())["devices"] if d["type"] == "gpu"]

        def values(device: Json, test: str, start: str) -> list[float]:
            rows = next(entry["metrics"] for entry in device["tests"] if entry["id"] == test)
            return [row.get("value") or 0 for row in rows if row["id"].startswith(start)]

        for job, (_, test, start) in CLPEAK.items():
            theirs = {d["backend"]: max(values(d, test, start)) / 1e9 for d in devices}
            # It times many launches in a row, so one floor is as good as none.
            self.against(job, theirs, 0.99, floors=False)
        for device in devices:
            microseconds = 1e6 * values(device, "kernel_launch_latency", "roundtrip")[0]
            print(f"       clpeak's launch, {device['backend']}: {microseconds:.1f} µs")

    def libraries(self) -> None:
        for job, library in LIBRARIES.items():
            result = self.results[job]
            ns = float(output(self.options.peers / "library_peer", job, int(result["params"]["n"])))
            self.against(job, {library: amount(result) / ns}, 0.8, floors=False)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--save", type=Path, help="a folder for the runs")
    parser.add_argument("--pairs", type=int, default=1, help="of runs to hold against each other")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(Path(folder), options)
        try:
            suite.times()
            suite.repeats()
            suite.counted()
        finally:
            suite.user.gpucmp("stop")
        for peer in (suite.libraries, suite.babelstream, suite.clpeak) if options.peers else ():
            peer()
    return 1 if suite.missed else 0


if __name__ == "__main__":
    sys.exit(main())
