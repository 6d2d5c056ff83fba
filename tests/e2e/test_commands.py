"""What the commands print and save."""

import base64
import json
import os
import pty
import statistics

import pytest

from tests.harness import HAS_GPU, ROOT

BUILTINS = ["copy", "empty", "idct", "power-spectrum", "vector-add"]


def test_list(user):
    table, suites = user.gpucmp("list").out.split("\n\n")
    jobs = sorted(job.parent.name for job in ROOT.glob("kernels/*/job.toml"))
    assert [line.split()[0] for line in table.splitlines()[1:]] == jobs
    assert suites == "  Suites: all, health, quick, standard\n"


def test_every_built_in_job_runs(user):
    done = user.run(*BUILTINS, "--set", "n=1e4")
    assert done.status == 0
    results = json.loads(done.out)["results"]
    assert [(r["job"], r["params"]) for r in results] == [(job, {"n": 10000}) for job in BUILTINS]


def test_a_built_in_job_is_an_ordinary_file(user):
    digests = [
        user.run(job).variants["opencl"]["outputs"][0]["digest"]
        for job in ("copy", ROOT / "kernels/copy")
    ]
    assert digests[0] == digests[1]


def test_on_a_cpu_cuda_is_skipped_and_says_why(user):
    done = user.gpucmp("run", "copy", "--device", "cpu")
    assert done.status == 0
    assert "cuda was skipped: CUDA needs an NVIDIA GPU" in done.out
    assert "(CPU)" in done.out
    assert user.run("copy", "--device", "cpu", "--threshold", "3%").status == 3


def test_nothing_measured_is_incomplete(user, job):
    path = job("")
    path.write_text(path.read_text() + 'api = "cuda"\n')
    assert user.run(path, "--device", "cpu").status == 3
    done = user.run("copy", "--device", "abacus")
    assert done.status == 3
    assert 'no device matches "abacus"' in json.loads(done.out)["failures"][0]["message"]


def test_the_result_is_a_full_record(user):
    done = user.run("vector-add", "--set", "n=1Mi")
    assert json.loads(done.out)["format"] == 1
    result, variant = done.result, done.variants["opencl"]
    assert user.gpucmp("--version").out == f"gpucmp {result['gpucmp_version']}\n"
    assert all(result["device"][key] for key in ("name", "uuid", "driver"))
    assert result["device"]["kind"] == ("GPU" if HAS_GPU else "CPU")
    content = result["definition"]["variants"][1]["source"]["content"]
    assert base64.b64decode(content) == (ROOT / "kernels/vector-add/kernel.cl").read_bytes()
    assert variant["median_ns"] == statistics.median(variant["samples_ns"])
    assert len(variant["blocks"]) == len(result["rounds"])
    assert variant["compiler"] and "-cl-kernel-arg-info" in variant["flags"]
    assert variant["launch_overhead_ns"] > 0 and variant["floor_ns"] > 0
    cold = variant["cold"]
    assert all(cold[f"{phase}_ns"] > 0 for phase in ("context", "build", "upload", "download"))
    assert (cold["upload_bytes"], cold["download_bytes"]) == (8 << 20, 4 << 20)
    assert variant["work_bytes"] == 12 << 20


def test_programs_stay_built_until_their_source_changes(user, job):
    origins = [
        user.run(job(f"y[i] = {value};")).variants["a"]["cold"]["build_origin"]
        for value in (1, 1, 2)
    ]
    assert origins == ["COMPILED", "MEMORY_CACHE", "COMPILED"]


def test_an_edited_header_is_never_stale(user, job):
    path = job('\n#include "value.h"\n')
    path.write_text(path.read_text() + f'options = "-I {path.parent}"\n')
    digests = set()
    for value in (1, 2):
        (path.parent / "value.h").write_text(f"y[i] = {value};\n")
        digests.add(user.run(path).variants["a"]["outputs"][0]["digest"])
    assert len(digests) == 2


def test_the_environment_does_not_reach_builds(newcomer, job):
    newcomer.env["POCL_EXTRA_BUILD_FLAGS"] = "-DSMUGGLED"
    done = newcomer.run(job("y[i] = 1;\n#ifdef SMUGGLED\n#error\n#endif"), "--device", "cpu")
    assert done.status == 0
    assert "POCL_EXTRA_BUILD_FLAGS" not in done.result["environment"]


def test_a_kernel_that_prints_leaves_the_json_whole(user, job):
    assert user.run(job('y[i] = 1; if (i == 0) printf("}\\n");')).variants["a"]["status"] == "OK"


def test_saving(user, tmp_path):
    done = user.run("copy", "-o", tmp_path / "a.json")
    assert (tmp_path / "a.json").read_text() == done.out
    assert user.gpucmp("run", "copy", "-o", tmp_path / "a.run").status == 0
    assert b"KERNEL void copy" in (tmp_path / "a.run").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["a.json", "a.run"]


def test_a_full_standard_output_is_incomplete_and_the_file_is_saved(user, tmp_path):
    with open("/dev/full", "w") as full:
        done = user.gpucmp("run", "copy", "-o", tmp_path / "a.json", stdout=full)
    assert done.status == 3
    assert json.loads((tmp_path / "a.json").read_text())["results"]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(user, terminal):
    reader, writer = pty.openpty() if terminal else os.pipe()
    user.gpucmp("run", "copy", stderr=writer)
    os.write(writer, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(reader, 65536)
    os.close(reader)
    os.close(writer)
    assert (b"copy: measuring\r\x1b[K" in shown) if terminal else shown == b"end"


def test_devices_and_doctor(user):
    devices = json.loads(user.gpucmp("devices", "--json").out)["devices"]
    assert devices[0]["uuid"] in user.gpucmp("devices").out
    done = user.gpucmp("doctor")
    assert done.status == 0
    assert done.out.count("builds, runs and times a kernel") == len(devices)


@pytest.mark.skipif(HAS_GPU, reason="needs a host without a GPU")
def test_doctor_without_any_driver(newcomer, tmp_path):
    newcomer.env["OCL_ICD_VENDORS"] = str(tmp_path)
    done = newcomer.gpucmp("doctor")
    assert done.status == 3
    assert "install the GPU's driver, or pocl-opencl-icd" in done.out
