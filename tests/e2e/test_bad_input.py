"""Bad input gets status 2 and a message with the place and the cause."""

import os

import pytest

from tests.kernels import RIGHT


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("group", "gruop"), 'job.toml:11: unknown key "gruop" in launch; did you mean "group"?'),
        (('threads = ["n"]', 'threads = ["n +"]'), 'job.toml:10: threads = "n +"'),
        (('kernel = "k"', 'kernel = "kk"'), 'has no kernel "kk"; did you mean "k"?'),
        ((', "n"]', "]"), 'job.toml:9: kernel "k" takes 3 arguments, but launch.args lists 2'),
        (('"y", "n"', '"n", "y"'), 'as argument 2, which "n" does not fit: it is a scalar'),
        (
            ('"int"', '"long"'),
            'takes int n as argument 3, which "n" does not fit: its type is long',
        ),
        (("[64]", "[65536]"), "job.toml:11: a group of 65,536 threads is more than this device's"),
        (('count = "n" }', 'count = "1000Gi" }'), 'job.toml:4: "x" takes 3.9 TiB'),
    ],
)
def test_a_wrong_job(user, job, change, message):
    done = user.gpucmp("run", job(RIGHT, change=change))
    assert done.status == 2
    assert message in done.out + done.err


def test_a_compile_error_costs_only_its_variant(user, job):
    done = user.run(job(RIGHT, "y[i] = undeclared; /* café */"))
    assert done.status == 2
    assert [variant["status"] for variant in done.variants.values()] == ["OK", "BUILD_FAILED"]
    assert "b.cl:3:" in done.variants["b"]["message"]
    assert "b.cl:3:" in done.err


def test_bytes_that_are_not_text_in_a_log(user, job):
    path = job(RIGHT)
    (path.parent / "a.cl").write_bytes(b"#error caf\xe9 \x1b[2J\n")
    assert user.run(path).variants["a"]["status"] == "BUILD_FAILED"
    assert "\x1b" not in user.gpucmp("run", path).out


def test_files_that_cannot_be_read(user, job):
    path = job(RIGHT)
    source = path.parent / "a.cl"
    source.unlink()
    assert "job.toml:13: cannot read" in user.gpucmp("run", path).err
    os.mkfifo(source)
    assert "not a regular file" in user.gpucmp("run", path).err
    path.write_text("#" * 100_000)
    assert "limit of 64 KiB" in user.gpucmp("run", path).err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Usage"),
        (["run"], "JOB is required"),
        (["frobnicate"], "frobnicate"),
        (["run", "vectoradd"], 'did you mean "vector-add"?'),
        (["run", "absent.toml"], "cannot read absent.toml: No such file"),
        (["run", "kernel.cu"], "run takes a job file"),
        (["run", "copy", "--set", "n"], "NAME=VALUE"),
        (["run", "copy", "--set", "size=1"], 'no parameter "size"'),
        (["run", "copy", "--set", "n=0.5"], "not a whole number"),
        (["run", "copy", "--set", "n=1e10"], "uint cannot hold"),
        (["run", "copy", "--threshold", "0.03"], "such as 3%"),
        (["run", "copy", "--threshold", ""], "empty"),
        (["run", "copy", "--timeout", "10"], "with its unit"),
        (["run", "copy", "--cache", "hot"], "hot"),
        (["run", "copy", "--on", "gpu01:port"], "unix:PATH or HOST:PORT"),
        (["run", "copy", "--wait", "48h"], "a day at most"),
        (["run", "copy", "-o", "out.txt"], ".json or .run"),
        (["run", "copy", "-o", "/absent/out.json"], "cannot write /absent/out.json"),
    ],
)
def test_a_wrong_command_line(user, args, message):
    done = user.gpucmp(*args)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_scalar_is_no_struct(user, job):
    path = job(RIGHT)
    kernel = path.parent / "a.cl"
    kernel.write_text(
        "struct S { int v[64]; };\n" + kernel.read_text().replace("int n", "struct S n")
    )
    assert "it has 4 bytes, not 256" in user.run(path).variants["a"]["message"]


def test_too_much_local_memory(user, job):
    body = "__local float t[1 << 22]; t[i] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = t[n - i];"
    assert user.run(job(body)).variants["a"]["status"] == "BUILD_FAILED"
