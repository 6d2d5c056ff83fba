"""Load and modes of a GPU, told by the libraries of tests/fakes about the CPU device."""

import json
import shutil

import pytest

from tests.harness import BIN, HAS_GPU, read_proc, wait_until
from tests.kernels import RIGHT, add_cuda

FAKES = BIN.parent / "tests/fakes"
pytestmark = pytest.mark.skipif(HAS_GPU or not FAKES.exists(), reason="needs the fake libraries")

THERMAL_SLOWDOWN = 0x40
EXCLUSIVE_PROCESS = 3


@pytest.fixture
def drivers(newcomer, tmp_path):
    folder = tmp_path / "drivers"
    folder.mkdir()
    shutil.copy(FAKES / "libnvidia-ml.so.1", folder)
    newcomer.env["LD_LIBRARY_PATH"] = str(folder)
    return folder


@pytest.fixture
def cuda(drivers):
    if not (FAKES / "libcuda.so.1").exists():
        pytest.skip("needs a CUDA toolkit")
    shutil.copy(FAKES / "libcuda.so.1", drivers)


@pytest.fixture
def nvml(drivers):
    """Sets what the fake NVML reports."""

    def report(**state):
        for name, value in state.items():
            (drivers / "next").write_text(str(value))
            (drivers / "next").rename(drivers / name)

    return report


def test_a_busy_device_is_reported_unless_the_user_insists(newcomer, nvml):
    nvml(load=80)
    done = newcomer.run("copy", "--wait", "200ms")
    assert done.status == 3 and "other programs use 80% of it" in done.err
    done = newcomer.run("copy", "--anyway")
    assert (done.status, done.result["conditions"]["foreign_load_percent"]) == (0, 80)
    assert done.result["conditions"]["state"] != "QUIET"
    assert "when this was measured anyway" in done.err
    assert newcomer.run("copy", "--wait", "0").status == 3


def test_a_job_waits_for_the_load_to_end(newcomer, nvml):
    nvml(load=80)
    client = newcomer.start("run", "copy")
    assert "waiting for a quiet device" in client.stderr.readline()
    nvml(load=0)
    client.communicate()
    assert client.returncode == 0


def test_jobs_that_measure_nothing_do_not_keep_load_hidden(newcomer, nvml, job):
    assert newcomer.run("empty").status == 0
    nvml(load=80)
    path = job("oops")
    statuses = [newcomer.run(path, "--wait", "0").status for _ in range(3)]
    assert statuses[-1] == 3


def test_a_process_that_only_holds_memory_is_no_load(newcomer, nvml):
    nvml(processes=1)
    assert newcomer.run("copy", "--wait", "0").status == 0


def test_throttling_costs_the_verdict(newcomer, nvml, job):
    body = "float v = x[i]; for (int s = 0; s < {}; ++s) v = v * 0.5f + 1; y[i] = v;"
    nvml(reasons=THERMAL_SLOWDOWN)
    done = newcomer.run(job(body.format(100), body.format(16000)), "--max-time", "100ms")
    assert done.comparison["verdict"] == "INCONCLUSIVE"
    assert "the clocks were cut for heat" in done.result["conditions"]["detail"]


@pytest.mark.parametrize("mode", ["mps", "display"])
def test_where_faults_spread_submitted_source_needs_leave(newcomer, nvml, serve, lab, job, mode):
    nvml(**{mode: 1})
    alice, path = lab.user("alice"), job(RIGHT)
    strict = serve(*lab.flags())
    for user in (alice, strict.client):
        done = user.run(path)
        assert done.status == 3 and f"--allow-{mode}" in done.err
    assert alice.run("copy").status == 0
    assert newcomer.run(path).status == 0
    strict.stop()
    serve(*lab.flags(), f"--allow-{mode}")
    assert alice.run(path).status == 0


def test_an_exclusive_device_is_let_go_at_once_and_waited_for(newcomer, nvml):
    nvml(mode=EXCLUSIVE_PROCESS)
    assert newcomer.run("copy").status == 0
    assert newcomer.workers() == []
    nvml(processes=1)
    done = newcomer.run("copy", "--wait", "0", "--anyway")
    assert done.status == 3 and "it allows one process, and has one" in done.err


def test_mig_instances_are_devices_of_their_own(newcomer, nvml, cuda, hold, job):
    nvml(instances=2)
    devices = json.loads(newcomer.gpucmp("devices", "--json").out)["devices"]
    assert [device["name"] for device in devices[:2]] == ["Fake MIG-1", "Fake MIG-2"]
    assert [device["kind"] for device in devices] == ["GPU", "GPU", "CPU"]
    # One device being busy keeps no other waiting, and one being drained none from working.
    hold(newcomer, "--device", "cpu")
    for uuid in ("MIG-1", "MIG-2"):
        done = newcomer.run(add_cuda(job(), RIGHT), "--device", uuid)
        assert f"loading the kernel: {uuid}" in done.variants["cuda0"]["message"]
        assert any(uuid.encode() in read_proc(pid, "environ") for pid in newcomer.workers())
        assert newcomer.gpucmp("drain", "--device", uuid).status == 0
    wait_until(lambda: len(newcomer.workers()) == 1)


def test_nvrtc_in_the_sandbox_finds_the_jobs_headers_and_no_others(newcomer, cuda, job, tmp_path):
    (tmp_path / "own.h").write_text(RIGHT)
    (tmp_path / "secret").write_text("#error swordfish")
    path = add_cuda(job(), '\n#include "own.h"\n')
    kernel = tmp_path / "cuda0.cu"
    kernel.write_text("#include <cuda_fp16.h>\n" + kernel.read_text())
    done = newcomer.run(add_cuda(path, f'\n#include "{tmp_path}/secret"\n'))
    assert "loading the kernel" in done.variants["cuda0"]["message"]
    assert done.variants["cuda1"]["status"] == "BUILD_FAILED" and "swordfish" not in done.out
