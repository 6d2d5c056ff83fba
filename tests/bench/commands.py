"""Times every command on small and large inputs, on the default device and on simulated hosts.

    python3 -m tests.bench.commands [--run STANDARD.run] [SECTION...]

It prints one row for each, and exits with 1 if one fails, or takes over 10 s or 1 GiB.
"""

import sys
from pathlib import Path

from tests.bench.farm import standard_jobs, weighed
from tests.bench.targets import Bench, parser_for
from tests.farms import H200, fake_hosts
from tests.harness import User
from tests.kernels import RIGHT, write_job
from tests.service import Lab

SECTIONS = ("small", "jobs", "sources", "sweep", "fleet")
FORMATS = ("html", "md", "csv", "junit", "gbench", "json", "run")


class Commands(Bench):
    def time(self, what: str, *args: object, user: User | None = None) -> None:
        status, seconds, _, mib = weighed(user or self.user, *args)
        failed = f", exit status {status}" if status else ""
        met = status == 0 and seconds <= 10 and mib <= 1024
        self.row(what, f"{seconds:.3f} s, {mib:.0f} MiB{failed}", met)

    def reports(self, what: str, run: Path) -> None:
        for name in FORMATS:
            file = self.folder / f"report.{name}"
            self.time(f"report of {what} as {name}", "report", run, "--format", name, "-o", file)
        self.time(f"diff of {what}", "diff", run, run)
        self.time(f"report of {what}, from JSON", "report", self.folder / "report.json")

    def small(self) -> None:
        run = self.folder / "small.run"
        self.time("run, first", "run", "copy")
        self.time("run", "run", "copy", "-o", run)
        self.reports("one result", run)
        for command in ("explain copy", "doctor", "check"):
            self.user.gpucmp(*command.split())
            self.time(command, *command.split())
        for command in ("list", "devices", "status", "drain", "resume", "stop"):
            self.time(command, command)
        self.time("init --from", "init", "--from", "fft", "-o", self.folder / "fft")
        self.time("certs", "certs", self.folder / "ca", "--host", "gpu1", "--user", "alice")

    def jobs(self) -> None:
        """Near the limits of a job, with the fewest samples."""
        quick = ("--max-time", "1ms", "--timeout", "100s")
        self.user.gpucmp("run", "copy", *quick)
        looped = write_job(
            self.folder / "loop",
            RIGHT,
            RIGHT,
            change=("[launch]", "[[launch]]\nfor = { k = 4096 }"),
        )
        self.time("run of 4,096 launches", "run", looped, *quick)
        many = write_job(self.folder / "many", RIGHT)
        variants = [f'[variants.v{n}]\nsource = "a.cl"\noptions = "-DV={n}"\n' for n in range(31)]
        many.write_text(many.read_text() + "".join(variants))
        self.time("run of 32 variants", "run", many, *quick)
        read = write_job(
            self.folder / "data", RIGHT, RIGHT, change=('"n" }\ny', '"n", file = "x.raw" }\ny')
        )
        (read.parent / "x.raw").write_bytes(b"\x00\x00\x80\x3f" * (64 << 20))
        large = ("run", read, "--set", "n=64Mi", *quick)
        self.time("run with a file of 256 MiB", *large)
        self.time("the same, saving its outputs", *large, "--save-outputs", self.folder / "out")

    def sources(self) -> None:
        small = write_job(self.folder / "init", RIGHT).parent / "a.cl"
        self.time("init", "init", small, "-o", self.folder / "small.toml")
        large = self.folder / "large.cl"
        helpers = (f"float f{n}(float x) {{ return x * {n}; }}\n" for n in range(5000))
        large.write_text("".join(helpers) + small.read_text())
        self.time("init of 5,000 functions", "init", large, "-o", self.folder / "large.toml")
        names = [f"--host=gpu{n}" for n in range(1000)]
        self.time("certs for 1,000 hosts", "certs", self.folder / "large-ca", *names)

    def sweep(self) -> None:
        run = self.folder / "sweep.run"
        with fake_hosts(Lab(self.user, self.folder / "sweep", "alice"), 1) as user:
            sweep = ("run", "fp32", "--sweep", "n=1..1024+1", "-o", run)
            self.time("run of 1,024 simulated points", *sweep, user=user)
        self.reports("1,024 points", run)

    def fleet(self) -> None:
        lab = Lab(self.user, self.folder / "fleet", "alice")
        run = self.folder / "fleet.run"
        with fake_hosts(lab, 200, "--gpus", 8, run=self.options.run) as user:
            self.time("run on 200 hosts", "run", *standard_jobs(), "-o", run, user=user)
            self.time("devices of 200 hosts", "devices", user=user)
            self.time("check of 200 hosts", "check", "--baseline", run, user=user)
        with fake_hosts(lab, 1, "--gpus", 8, run=self.options.run) as user:
            self.time("check of one host against them", "check", "--baseline", run, user=user)
        self.reports("48,000 results", run)


def main() -> int:
    parser = parser_for(__doc__, SECTIONS)
    parser.add_argument("--run", type=Path, default=H200)
    return Commands.measure(parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
