"""The built-in jobs and suites."""

import hashlib
import json
import re

import numpy as np
import pytest

from tests.harness import HAS_GPU, ROOT
from tests.references import REFERENCES

KERNELS = ROOT / "kernels"
TRANSFERS = [f"{kind}-{way}" for kind in ("pinned", "pageable") for way in ("upload", "download")]
PROBES = ["launch-latency", "launch-throughput", *TRANSFERS, "build-time", "cold-start"]
FIRST_JOBS = ["vector-add", "copy", "power-spectrum", "idct", "empty"]
QUICKLY = ("--max-time", "1ms")


def measured(done):
    assert done.status == 0, done.err
    variants = [v for v in done.variants.values() if v["status"] == "OK"]
    assert len(variants) == (2 if HAS_GPU else 1)
    return variants


@pytest.mark.parametrize("name", REFERENCES)
def test_a_kernel_agrees_with_numpy(user, tmp_path, name):
    reference = REFERENCES[name]
    job = tmp_path / "job.toml"
    assert user.gpucmp("init", "--from", name, "-o", job).status == 0
    # Only outputs are saved, so the inputs become some.
    job.write_text(re.sub(r"(count = [^,]*) }", r'\1, role = "inout" }', job.read_text()))
    sizes = [word for size in reference.sizes.split() for word in ("--set", size)]
    done = user.run(job, *sizes, *QUICKLY, "--save-outputs", tmp_path / "out")
    for variant in measured(done):
        data = {key: int(value) for key, value in done.result["params"].items()}
        for file in (tmp_path / "out").glob(f"*.{variant['name']}.*.npy"):
            data[file.name.split(".")[-2]] = np.load(file).ravel()
        found, expected = data[reference.output], np.ravel(reference.compute(data))
        slack = reference.rtol * np.abs(expected).max() if found.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, expected, rtol=0, atol=slack)


def test_every_job_has_a_check_and_is_in_a_suite(user):
    listed = json.loads(user.gpucmp("list", "--json").out)["jobs"]
    names = sorted(job["name"] for job in listed)
    assert names == sorted([*REFERENCES, *PROBES, *FIRST_JOBS])
    suites = "".join((KERNELS / f"{name}.suite").read_text() for name in ("standard", "all"))
    assert sorted(re.findall(r"(?m)^\w.*", suites)) == sorted([*names, "standard"])


def test_a_changed_job_has_a_new_version(user):
    """Add a line to versions.txt for a new version, and never change one."""
    known = (ROOT / "tests/e2e/versions.txt").read_text().splitlines()
    assert len({line.rsplit(maxsplit=1)[0] for line in known}) == len(known)
    today = []
    for job in sorted(KERNELS.glob("*/job.toml")):
        source = re.search(r'source = "(.*)"', job.read_text())[1]
        files = (job, job.parent / source, KERNELS / "common/portable.h")
        text = "".join(file.read_text() for file in files)
        code = re.sub(r"(?m)//.*|^# .*|^description.*|\s", "", text)
        version = re.search(r"version = (\d+)", text)[1]
        today.append(
            f"{job.parent.name} {version} {hashlib.sha256(code.encode()).hexdigest()[:16]}"
        )
    missing = [line for line in today if line not in known]
    assert not missing, "\n".join(["", *missing])


@pytest.mark.parametrize("name", TRANSFERS)
def test_a_transfer_takes_longer_with_more_bytes(user, name):
    runs = [measured(user.run(name, "--set", f"bytes={n}", *QUICKLY)) for n in ("4Ki", "32Mi")]
    for small, large in zip(*runs, strict=True):
        assert (small["work_bytes"], large["work_bytes"]) == (4096, 32 << 20)
        assert large["median_ns"] > small["median_ns"] > 0


def test_no_build_comes_from_a_cache(user):
    for variant in measured(user.run("build-time", *QUICKLY)):
        assert min(variant["samples_ns"]) > variant["cold"]["build_ns"] / 50
        assert len(variant["samples_ns"]) >= 4


def test_a_cold_starts_samples_are_whole_starts_without_caches(user):
    for variant in measured(user.run("cold-start")):
        uncached = [start for start in variant["starts"] if not start["cached"]]
        assert variant["samples_ns"] == pytest.approx([sum(s.values()) for s in uncached])


def test_a_probe_is_refused_where_it_makes_no_sense(user):
    for args, cause in (
        (("explain", "launch-latency"), "nothing to explain"),
        (("run", "pinned-upload", "--set", "bytes=2Gi"), "at most 1"),
    ):
        done = user.gpucmp(*args)
        assert (done.status, cause in done.err) == (2, True), done.err


def test_a_suite_is_one_table_however_it_was_saved(user, tmp_path):
    (tmp_path / "my jobs").mkdir()
    user.gpucmp("init", "--from", "copy", "-o", tmp_path / "my jobs/job.toml")
    (tmp_path / "inner.suite").write_text("launch-throughput\ncopy\nmine.suite\n")
    lines = "\ufeffcopy  # the first\r\n\r\nmy jobs/job.toml\r\ninner.suite"
    (tmp_path / "mine.suite").write_bytes(lines.encode())
    done = user.gpucmp("run", tmp_path / "mine.suite", *QUICKLY)
    assert done.status == 0, done.err
    assert done.out.startswith("3 jobs  on ")
    rows = done.out.split("\n\n")[1].splitlines()
    assert [row.split()[0] for row in rows] == ["job", "copy", "my-copy", "launch-throughput"]
    assert "µs" in rows[3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "names no job"),
        ("copy\n".encode("utf-16"), "save it as UTF-8"),
        (b"absent.toml\n", "absent.toml"),
        (b"stream-tirad\n", "stream-triad"),
    ],
)
def test_a_wrong_suite_names_the_cause(user, tmp_path, content, cause):
    (tmp_path / "a.suite").write_bytes(content)
    done = user.gpucmp("run", tmp_path / "a.suite")
    assert (done.status, cause in done.err) == (2, True), done.err


def test_a_copy_replaces_no_file(user, tmp_path):
    (tmp_path / "kernel.cl").write_text("mine")
    done = user.gpucmp("init", "--from", "fft", cwd=tmp_path)
    assert (done.status, "kernel.cl exists" in done.err) == (2, True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kernel.cl", "mine")]


@pytest.mark.parametrize("suite", ["quick", "standard"] if HAS_GPU else ["quick"])
def test_a_suite_runs_at_the_devices_own_sizes(user, suite):
    done = user.run(suite, *QUICKLY)
    assert done.status == 0, done.err
    for result in json.loads(done.out)["results"]:
        assert result["definition"]["version"] > 0
        assert result["variants"][1]["status"] == "OK"
