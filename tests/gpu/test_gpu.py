"""What needs an NVIDIA GPU."""

import json
import statistics
import subprocess

import pytest

from tests.harness import HAS_GPU, JOBS, ROOT
from tests.kernels import add_cuda

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")

SPIN = JOBS / "spin/job.toml"
APIS = ("cuda", "opencl")


@pytest.mark.parametrize("name", ["vector-add", "copy", "power-spectrum", "idct"])
def test_both_apis_agree_on_the_gpu(user, name):
    done = user.run(name)
    assert done.status == 0
    assert done.comparison["outputs"] in ("IDENTICAL", "CLOSE")
    assert done.result["conditions"]["state"] == "QUIET"
    assert done.result["rounds"][0]["telemetry"]["sm_clock_mhz"] > 0
    assert done.result["device"]["uuid"] in subprocess.check_output(["nvidia-smi", "-L"], text=True)
    for variant in done.variants.values():
        assert variant["launches"][0]["resources"]["registers"] > 0


def test_nvidias_opencl_is_found_without_a_vendor_file(newcomer, tmp_path):
    newcomer.env["OCL_ICD_VENDORS"] = str(tmp_path)
    newcomer.env.pop("OCL_ICD_FILENAMES", None)
    assert "NVIDIA" in newcomer.run("copy").variants["opencl"]["compiler"]


def test_nvidias_opencl_is_listed_once_with_a_vendor_file(newcomer, tmp_path):
    (tmp_path / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    newcomer.env["OCL_ICD_VENDORS"] = str(tmp_path)
    gpus = subprocess.check_output(["nvidia-smi", "-L"], text=True).count("UUID: GPU-")
    assert newcomer.gpucmp("devices").out.count("(GPU)") == gpus
    assert newcomer.run("copy").status == 0


def test_with_all_gpus_hidden_the_cpu_is_used(newcomer):
    newcomer.env["CUDA_VISIBLE_DEVICES"] = ""
    done = newcomer.run("copy")
    assert (done.status, done.result["device"]["kind"]) == (0, "CPU")
    assert "CUDA_VISIBLE_DEVICES" in done.variants["cuda"]["message"]


@pytest.mark.parametrize("cache", ["cold", "warm"])
@pytest.mark.parametrize("ns", [1e3, 1e5])
def test_the_timers_own_time_is_removed(user, ns, cache):
    done = user.run(SPIN, "--set", f"ns={ns}", "--cache", cache)
    assert done.comparison["verdict"] == "SAME"
    for api in APIS:
        assert done.variants[api]["median_ns"] == pytest.approx(ns, abs=250 + 0.0005 * ns)


def test_the_flush_empties_the_cache(user):
    cold, warm = (
        user.run("copy", "--set", "n=2Mi", "--cache", c).variants for c in ("cold", "warm")
    )
    assert all(cold[api]["median_ns"] > 1.05 * warm[api]["median_ns"] for api in APIS)


def test_precision_flags_are_never_served_from_a_stale_cache(user, job):
    body = "float v = x[i]; for (int s = 0; s < 256; ++s) v = sqrtf(v + 2) / (v + 1.5f); y[i] = v;"
    path = add_cuda(job(), body)
    path = add_cuda(path, "", 'options = "--prec-div=false --prec-sqrt=false"')
    path.write_text(path.read_text().replace("cuda1.cu", "cuda0.cu"))
    assert user.run(path, "--set", "n=1Mi").comparison["ratio"] < 0.8


def test_spills_are_reported_in_both_apis(user, job):
    body = """float s[64];
      _Pragma("unroll") for (int j = 0; j < 64; ++j) s[j] = x[(i + j) % n];
      for (int t = 0; t < n; ++t) { _Pragma("unroll") for (int j = 0; j < 64; ++j) s[j] = s[j] * 0.5f + s[(j + 7) % 64] * 0.25f; }
      float sum = 0; _Pragma("unroll") for (int j = 0; j < 64; ++j) sum += s[j];
      y[i] = sum;"""  # noqa: E501
    path = job(body)
    path.write_text(path.read_text() + 'options = "-cl-nv-maxrregcount=32"\n')
    for variant in user.run(add_cuda(path, body, 'options = "-maxrregcount=32"')).variants.values():
        resources = variant["launches"][0]["resources"]
        assert resources["registers"] <= 32 and resources["spill_store_bytes"] > 0


@pytest.mark.parametrize(
    ("body", "keys", "status", "outputs"),
    [
        ("y[i] = x[i] * 2.00001f;", "", 0, "CLOSE"),
        ("y[i] = x[i];", "", 1, "DIFFERENT"),
        ("y[i] = 2 * x[i]; y[n] = 0;", "", 1, "IDENTICAL"),
        ("y[(long long)n << 30] = 0;", "", 3, "UNCHECKED"),
        ("extern __shared__ volatile float s[]; s[20000 + i] = x[i]; y[i] = 2 * s[20000 + i];",
         "launch = { shared_bytes = 90000 }", 0, "IDENTICAL"),
        ("y[i] = 0;", "launch = { shared_bytes = 9000000 }", 2, "UNCHECKED"),
        ("y[i] = 2 * x[i];", 'options = "-arch=sm_75"', 0, "IDENTICAL"),
        ("y[i] = 0;", 'options = "-gencode=arch=compute_75,code=sm_75"', 2, "UNCHECKED"),
    ],
)  # fmt: skip
def test_cuda_against_opencl(user, job, body, keys, status, outputs):
    done = user.run(add_cuda(job("y[i] = 2 * x[i];"), body, keys))
    assert (done.status, done.comparison["outputs"]) == (status, outputs)
    assert done.variants["a"]["status"] == "OK"


def test_a_job_too_large_for_two_copies_says_so(user):
    memory = int(user.run("copy").result["device"]["memory_bytes"])
    done = user.run(ROOT / "kernels/idct", "--set", f"n={min(memory // 48, 2**32 - 1)}")
    assert done.status == 2
    assert "a copy for each API" in done.variants["cuda"]["message"]


def test_clearing_freed_memory_does_not_slow_the_samples(user):
    """The driver goes on clearing a large job's memory for a while after the job has ended."""
    large = [ROOT / "kernels/power-spectrum", "--set", "n=16Mi"]
    alone = user.run(*large).variants["cuda"]["median_ns"]
    path = ROOT / "tests/jobs/large"
    after = json.loads(user.run(path, *large).out)["results"][1]
    for variant in after["variants"]:
        first = statistics.median(variant["blocks"][0]["raw_ns"]) - variant["floor_ns"]
        assert first == pytest.approx(variant["median_ns"], rel=0.025)
    assert after["variants"][0]["median_ns"] == pytest.approx(alone, rel=0.01)


def test_state_in_a_device_variable_is_a_finding_every_time(user, job):
    body = "static int next; int at = atomicAdd(&next, 1); if (at < n) y[at] = 2 * x[at];"
    path = add_cuda(job(), body)
    for _ in range(2):
        assert "and later runs 0" in user.run(path).variants["cuda0"]["findings"][0]
