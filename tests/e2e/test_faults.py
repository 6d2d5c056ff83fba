"""A fault costs the variant that caused it, and nothing else."""

import ctypes
import json
import os
import resource
import signal
import subprocess

import pytest

from tests.harness import BIN, HAS_GPU, alive, status_field, wait_until
from tests.kernels import ENDLESS, RIGHT, WILD

# M40 stands for 2^40 terms.
MACROS = "\n#define M0 1\n" + "".join(f"#define M{i + 1} M{i} + M{i}\n" for i in range(40))


def statuses(done):
    return [variant["status"] for variant in done.variants.values()]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [(WILD, "FAULTED", "buffers"), (ENDLESS, "TIMED_OUT", "raise --timeout")],
)
def test_a_bad_kernel(user, job, body, status, reason):
    done = user.run(job(RIGHT, body, RIGHT), "--timeout", "2s")
    assert (done.status, statuses(done)) == (3, ["OK", status, "OK"])
    assert reason in done.variants["b"]["message"]
    assert [c["outputs"] for c in done.result["comparisons"]] == ["UNCHECKED", "IDENTICAL"]


def test_a_compiler_that_hangs(user, job):
    assert user.run(job(RIGHT)).status == 0
    done = user.run(job(RIGHT, MACROS + "#if M40\n#endif"), "--build-timeout", "3s")
    assert (done.status, statuses(done)) == (3, ["OK", "TIMED_OUT"])
    assert "the compiler did not end within 3" in done.variants["b"]["message"]


def test_a_compiler_that_eats_memory(serve, job):
    done = serve("--worker-memory", "600Mi").client.run(job(RIGHT, MACROS + "y[i] = M40;"))
    assert (done.status, statuses(done)) == (3, ["OK", "FAULTED"])
    assert "the compiler took more than 600 MiB" in done.variants["b"]["message"]


def test_running_out_of_device_memory(newcomer, job):
    """A CPU device's memory is its worker's, which gets too little for the second variant."""
    path = job(RIGHT, RIGHT)
    assert newcomer.run(path, "--device", "cpu").status == 0
    (worker,) = newcomer.workers()
    room = 1024 * int(status_field(worker, "VmSize")) + (200 << 20)
    resource.prlimit(worker, resource.RLIMIT_AS, (room, room))
    path.write_text(path.read_text() + 'params = { n = "60Mi" }\n')
    done = newcomer.run(path, "--device", "cpu")
    assert (done.status, statuses(done)) == (3, ["OK", "UNAVAILABLE"])
    assert "make the job smaller" in done.variants["b"]["message"]


def test_a_device_without_free_memory_is_busy_rather_than_bad(serve):
    service = serve()
    check = ("check", "--device", "cpu")
    assert service.client.run("copy", "--device", "cpu", "--max-time", "1ms").status == 0
    service.client.gpucmp(*check)
    (worker,) = service.workers()
    room = 1024 * int(status_field(worker, "VmSize")) + (16 << 20)
    resource.prlimit(worker, resource.RLIMIT_AS, (room, room))
    done = service.client.gpucmp(*check)
    assert (done.status, done.out[:4]) == (3, "BUSY"), done.out
    assert "too little of its memory is free" in done.out


@pytest.mark.skipif(HAS_GPU, reason="NVIDIA's compilers need no disk")
def test_a_full_disk(newcomer, serve, job, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    newcomer.env["XDG_CACHE_HOME"] = str(cache)
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=32m none "$0" && exec "$@"',
        cache,
    ]
    if subprocess.run([*mount, "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    service = serve(launcher=[*mount, BIN / "gpucmpd"])
    assert service.client.run(job(RIGHT)).status == 0
    filler = f"/proc/{service.process.pid}/root{cache}/filler"
    with pytest.raises(OSError, match="No space"), open(filler, "wb") as file:
        file.write(bytes(33 << 20))
    done = service.client.run(job(RIGHT, "y[i] = x[i] + x[i];"))
    assert (done.status, statuses(done)[1]) == (3, "UNAVAILABLE")
    assert "on the daemon's host is full" in done.variants["b"]["message"]
    os.unlink(filler)
    assert service.client.run(tmp_path / "job.toml").status == 0


def test_a_killed_worker_fails_its_job_and_the_queue_goes_on(newcomer, hold):
    client = hold(newcomer)
    queued = newcomer.start("run", "copy")
    wait_until(lambda: len(newcomer.device()["jobs"]) == 2)
    os.kill(newcomer.workers()[0], signal.SIGKILL)
    variant = json.loads(client.communicate()[0])["results"][0]["variants"][0]
    assert (client.returncode, variant["status"]) == (3, "FAULTED")
    assert "was killed by SIGKILL" in variant["message"]
    queued.communicate()
    assert queued.returncode == 0


def test_a_worker_that_dies_while_idle_costs_no_job(newcomer):
    newcomer.run("copy")
    (worker,) = newcomer.workers()
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not alive(worker))
    assert newcomer.run("copy").status == 0


def test_no_worker_outlives_a_killed_daemon(serve, hold):
    service = serve()
    assert service.client.run("copy").status == 0
    client = hold(service.client)
    idle_and_busy = service.workers()
    assert len(idle_and_busy) == 2
    service.process.kill()
    service.process.wait()
    assert client.wait() == 3
    assert "the daemon went away" in client.notes()
    wait_until(lambda: not any(map(alive, idle_and_busy)))


def test_the_time_limit_holds_for_each_launch(user, job):
    path = job(RIGHT, ENDLESS)
    launch = '{ kernel = "k", args = ["x", "y", "n"], threads = ["n"] }'
    path.write_text(f"{path.read_text()}launch = [{', '.join([launch] * 256)}]\n")
    # With a limit for all launches together, this would take over eight minutes.
    with user.start("run", path, "--timeout", "2s") as client:
        try:
            assert "b timed out" in client.communicate(timeout=120)[0]
        finally:
            client.kill()


def test_a_hang_leaves_the_other_variants_half_of_the_jobs_time(serve, job):
    client = serve("--job-time", "12s").client
    assert client.run(job(RIGHT)).status == 0
    done = client.run(job(RIGHT, ENDLESS), "--timeout", "100s", "--max-time", "1ms")
    assert (done.status, statuses(done)) == (3, ["OK", "TIMED_OUT"])
    assert "half of what this daemon gives a job" in done.variants["b"]["message"]


def test_a_job_that_keeps_the_device_too_long(serve, job):
    client = serve("--job-time", "3s").client
    done = client.run(job(*[ENDLESS] * 4), "--timeout", "100s")
    assert (done.status, statuses(done)) == (3, ["TIMED_OUT"] * 4)
    assert "has had the device for the 3" in done.variants["d"]["message"]
    assert "--max-time must be less than" in client.run("copy", "--max-time", "1m").err


def test_a_worker_that_cannot_be_killed_means_quarantine(serve, hold, channel):
    """A process that is traced stays until its tracer lets it go, as one in a hung driver does."""
    service = serve()
    client = hold(service.client)
    (worker,) = (pid for pid in service.workers() if "uid-" in os.readlink(f"/proc/{pid}/cwd"))
    ptrace_seize = 0x4206
    if ctypes.CDLL(None).ptrace(ptrace_seize, worker, None, None) != 0:
        pytest.skip("needs ptrace")
    check = channel(service.address).unary_unary("/grpc.health.v1.Health/Check")
    serving, not_serving = b"\x08\x01", b"\x08\x02"
    try:
        client.terminate()
        wait_until(lambda: check(b"") == not_serving)
        assert service.client.device()["state"] == "QUARANTINED"
        for command in (["status"], ["doctor"], ["run", "copy"]):
            done = service.client.gpucmp(*command)
            assert done.status == 3
            assert f"worker {worker} cannot be killed" in done.out + done.err
        done = service.client.gpucmp("check")
        assert (done.status, done.out.split()[0]) == (3, "LOST")
    finally:
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
    wait_until(lambda: check(b"") == serving)
    assert service.client.run("copy").status == 0
