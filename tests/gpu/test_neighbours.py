"""Other programs on an NVIDIA GPU. The newcomer's daemon plays them: it has a lock of its own."""

import json
import subprocess
import sys
import time

import pytest

from tests.harness import HAS_GPU, JOBS, ROOT, source, wait_until, with_variants

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")

SPIN = JOBS / "spin/job.toml"
CHAIN = JOBS / "chain/job.toml"


def utilization():
    query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    return max(map(int, subprocess.check_output(query).split()))


@pytest.fixture
def load(newcomer, tmp_path):
    """Holds a context and memory at once, and starts to spin when it is called."""
    path = with_variants(SPIN, tmp_path, source(SPIN, "cu"))
    assert newcomer.run(path).status == 0
    hogs = []

    def start():
        args = ("--set", "ns=60e9", "--timeout", "100s", "--anyway")
        hogs.append(newcomer.start("run", path, *args))
        wait_until(lambda: utilization() == 100)

    yield start
    for hog in hogs:
        hog.terminate()
        hog.communicate()


def test_a_process_that_only_holds_memory_is_no_load(user, load):
    done = user.run(CHAIN, "--wait", "3s")
    assert (done.status, done.result["conditions"]["state"]) == (0, "QUIET")


@pytest.mark.parametrize("steps", [100, 200_000])
def test_a_busy_gpu_gives_no_verdict(user, load, steps):
    load()
    # For so long after a job, a daemon takes the utilisation for that job's.
    time.sleep(2)
    args = (CHAIN, "--set", f"steps={steps}", "--max-time", "500ms")
    done = user.run(*args, "--wait", "500ms")
    assert done.status == 3 and "other programs use" in done.err
    done = user.run(*args, "--anyway")
    assert done.result["conditions"]["state"] == "DISTURBED"
    assert (done.status, done.comparison["verdict"]) == (0, "INCONCLUSIVE")


def test_load_that_starts_in_mid_run_is_caught(user, load, tmp_path):
    twins = with_variants(CHAIN, tmp_path, *[source(CHAIN, "cu")] * 2)
    args = (twins, "--set", "steps=6e6", "--max-time", "5s", "--wait", "1s")
    with user.started("measuring", *args) as (client, _):
        load()
        result = json.loads(client.communicate()[0])["results"][0]
    assert any(round_["disturbance"] for round_ in result["rounds"])
    assert result["comparisons"][0]["verdict"] in ("SAME", "INCONCLUSIVE")


def test_check_takes_a_loaded_gpu_for_busy(user, load, tmp_path):
    baseline = tmp_path / "baseline.run"
    assert user.run("health", "-o", baseline).status == 0
    assert "OK" in user.gpucmp("check", "--baseline", baseline).out
    load()
    # At first the daemon takes the utilisation for its own last job's.
    for pause in (0, 2):
        time.sleep(pause)
        done = user.gpucmp("check", "--baseline", baseline)
        assert (done.status, "BUSY" in done.out) == (3, True), done.out


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize("left_mib", [16, 800, 1500])
def test_check_takes_a_full_gpu_for_busy(newcomer, warm, left_mib):
    if warm:
        assert newcomer.gpucmp("check").status == 0
    command = [sys.executable, ROOT / "tests/gpu/fill_memory.py", str(left_mib)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hog:
        assert hog.stdout.readline()
        done = newcomer.gpucmp("check")
    assert (done.status, "BUSY" in done.out) == (3, True), done.out
    done = newcomer.gpucmp("check")
    assert done.status == 0, done.out
