"""64 clients send one daemon 5,000 mixed jobs on loopback, a tenth faulting or cancelled.

    python3 -m tests.stress [--jobs N] [--tsan GPUCMPD]

Each job must get exactly one answer and one audit line, the daemon's descriptors and memory must
stay flat, and it must end cleanly. For a daemon built with ThreadSanitizer that means without a
report; its memory is mostly the sanitizer's, and is not judged.
"""

import argparse
import functools
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness import BIN, User, status_field, wait_until
from tests.kernels import ENDLESS, RIGHT, WILD, write_job
from tests.service import Lab, Service

CLIENTS = 64
BATCHES = 5
USERS = ("alice", "bob", "carol", "dave", "erin")
# Of every hundred jobs.
KINDS = (
    ["built-in"] * 50
    + ["submitted"] * 37
    + ["rare user", "different", "invalid"]
    + ["wild"] * 4
    + ["endless"]
    + ["cancelled"] * 4
    + ["cancelled while running"]
)


class Load:
    def __init__(self, folder: Path, program: Path) -> None:
        owner = User(folder, folder)
        lab = Lab(owner, folder / "lab", *USERS)
        self.service = Service(owner, *lab.flags(), launcher=[program])
        self.users = [self.service.client, *map(lab.user, USERS)]
        self.job = functools.cache(
            lambda *bodies: write_job(Path(tempfile.mkdtemp(dir=folder)), *bodies)
        )

    def one(self, number: int, kind: str) -> None:
        dice = random.Random(number)
        # The size tells whose answer it is.
        args: tuple[object, ...] = (
            "--device",
            "cpu",
            "--max-time",
            "1ms",
            "--set",
            f"n={64 * number}",
        )
        user = dice.choice(self.users if kind in ("built-in", "rare user") else self.users[:2])
        if kind.startswith("cancelled"):
            progress = "job: checking a" if kind.endswith("running") else "job: "
            with user.started(progress, self.job(ENDLESS), *args) as (client, _):
                client.send_signal(dice.choice([signal.SIGINT, signal.SIGKILL]))
                out = client.communicate()[0]
            if client.returncode != -signal.SIGKILL:
                run = json.loads(out)
                assert (client.returncode, run["results"], len(run["failures"])) == (130, [], 1), (
                    out
                )
            return
        second, status, outcome = {
            "different": ("y[i] = 7;", 1, "OK"),
            "invalid": ("oops", 2, "BUILD_FAILED"),
            "wild": (WILD, 3, "FAULTED"),
            "endless": (ENDLESS, 3, "TIMED_OUT"),
        }.get(kind, (RIGHT, 0, "OK"))
        job = dice.choice(["copy", "vector-add"]) if kind == "built-in" else self.job(RIGHT, second)
        done = user.run(job, *args, *(["--timeout", "1s"] if kind == "endless" else []))
        run = json.loads(done.out)
        assert (done.status, len(run["results"]), run["failures"]) == (status, 1, []), done.err
        assert done.result["params"]["n"] == 64 * number
        statuses = [variant["status"] for variant in done.variants.values()]
        assert statuses == ["SKIPPED" if kind == "built-in" else "OK", outcome], done.err

    def usage(self) -> tuple[int, float]:
        """The daemon's descriptors, with no worker or client left, and its resident MiB."""
        for command in ("drain", "resume"):
            assert self.service.client.gpucmp(command).status == 0
        time.sleep(1)
        pid = self.service.process.pid
        return len(os.listdir(f"/proc/{pid}/fd")), int(status_field(pid, "VmRSS")) / 1024

    def run(self, jobs: int, judge_memory: bool) -> None:
        kinds = (KINDS * jobs)[:jobs]
        random.Random(1).shuffle(kinds)
        print(dict(Counter(kinds)))
        began = time.monotonic()
        usage = []
        for batch in range(BATCHES):
            numbers = range(jobs * batch // BATCHES, jobs * (batch + 1) // BATCHES)
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(lambda number: self.one(number + 1, kinds[number]), numbers))
            usage.append(self.usage())
            descriptors, mib = usage[-1]
            seconds = time.monotonic() - began
            print(
                f"{numbers.stop} jobs, {seconds:.0f} s: {descriptors} descriptors, {mib:.1f} MiB",
                flush=True,
            )
        wait_until(lambda: len(self.service.lines("job")) == jobs)
        assert usage[-1][0] <= usage[0][0], "descriptors leak"
        assert not judge_memory or usage[-1][1] <= 1.1 * usage[1][1], "memory grows"


def stress(program: Path, jobs: int, judge_memory: bool) -> int:
    """Returns the daemon's exit status."""
    with tempfile.TemporaryDirectory() as folder:
        load = Load(Path(folder), program)
        try:
            load.run(jobs, judge_memory)
        finally:
            status = load.service.stop()
            lines = load.service.log.read_text().splitlines()
            print(*(line for line in lines if " user=" not in line), sep="\n")
    print(f"The daemon exited with {status}.")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--tsan", type=Path, metavar="GPUCMPD")
    options = parser.parse_args()
    return stress(options.tsan or BIN / "gpucmpd", options.jobs, judge_memory=not options.tsan)


if __name__ == "__main__":
    sys.exit(main())
