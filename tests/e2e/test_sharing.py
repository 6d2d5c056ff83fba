"""One device among a daemon's users, and among daemons."""

import json
import signal
import time

import pytest

from tests.harness import STRANGER, alive, wait_until
from tests.kernels import RIGHT


def queue_of(user):
    return [(job["user"], job["job"]) for job in user.device()["jobs"]]


def enqueue(user, job):
    ahead = len(queue_of(user))
    client = user.start("run", job)
    wait_until(lambda: len(queue_of(user)) > ahead)
    return client


def test_a_short_job_passes_a_sweep_and_all_see_their_place(serve, lab, hold):
    service = serve(*lab.flags())
    alice, bob = lab.user("alice"), lab.user("bob")
    holder = hold(alice)
    clients = [*(enqueue(alice, "copy") for _ in range(3)), enqueue(bob, "empty")]
    hidden = ("cert:alice", "")
    assert queue_of(bob) == [hidden, hidden, ("cert:bob", "empty"), hidden, hidden]
    rows = [line.split()[:3] for line in service.client.gpucmp("status").out.splitlines()]
    assert ["running", "cert:alice", "job"] in rows and ["2", "cert:bob", "empty"] in rows
    holder.terminate()
    assert "empty: waiting for 2 other jobs" in [c.communicate() for c in clients][-1][1]
    assert [client.returncode for client in clients] == [0] * 4


def test_the_queue_is_bounded_and_a_vanished_client_leaves_it(serve, hold):
    service = serve("--queue-length", "8")
    owner = service.client
    holder = hold(owner)
    queued = enqueue(owner, "copy")
    refused = owner.run("copy")
    assert refused.status == 3 and "you have 2 jobs in its queue" in refused.err
    for client, left in ((queued, 1), (holder, 0)):
        client.kill()
        client.communicate()
        wait_until(lambda left=left: len(queue_of(owner)) == left)
    assert owner.run("copy").status == 0
    wait_until(lambda: len(service.lines("job")) == 4)


def test_a_client_that_stops_reading_holds_no_device(serve, hold, job):
    owner = serve().client
    holder = hold(owner)
    # The result repeats the source, and is more than a socket holds.
    sleeper = enqueue(owner, job(RIGHT + "//" + "x" * 3_000_000))
    sleeper.send_signal(signal.SIGSTOP)
    holder.terminate()
    wait_until(lambda: not queue_of(owner))
    assert owner.run("copy").status == 0
    sleeper.send_signal(signal.SIGCONT)
    sleeper.communicate()
    assert sleeper.returncode == 0


def test_contexts_are_released_when_idle(serve):
    service = serve("--release-after", "300ms")
    for _ in range(2):
        assert service.client.run("copy").status == 0
        wait_until(lambda: not service.workers())


def test_a_job_gets_only_its_part_of_the_memory(serve):
    client = serve("--job-memory", "64Mi").client
    done = client.run("vector-add", "--set", "n=8Mi")
    assert done.status == 2 and "(--job-memory) gives a job 64 MiB" in done.err
    assert client.run("vector-add", "--set", "n=1Mi").status == 0


def test_drain_waits_for_the_running_job_and_resume_undoes_it(serve, hold):
    service = serve()
    owner = service.client
    holder = hold(owner)
    queued = enqueue(owner, "copy")
    drain = owner.start("drain")
    assert "drained" in queued.communicate()[1] and queued.returncode == 3
    assert (owner.device()["state"], drain.poll(), holder.poll()) == ("DRAINING", None, None)
    holder.terminate()
    assert "Drained" in drain.communicate()[0]
    assert (owner.device()["state"], service.workers()) == ("DRAINED", [])
    assert owner.run("copy").status == 3
    assert "restart" not in owner.gpucmp("doctor").out
    assert owner.gpucmp("resume").status == 0
    assert owner.run("copy").status == 0


def test_private_daemons_honour_a_drain_except_in_a_slurm_job(newcomer, serve, hold):
    holder = hold(newcomer)
    owner = serve().client
    drain = owner.start("drain")
    wait_until(lambda: owner.device()["state"] == "DRAINING")
    assert drain.poll() is None
    holder.terminate()
    assert "Drained" in drain.communicate()[0]
    assert owner.gpucmp("resume").status == newcomer.run("copy").status == 0
    assert owner.gpucmp("drain").status == 0
    assert newcomer.workers() == []
    done = newcomer.run("copy")
    assert done.status == 3 and "drained by this host's gpucmpd" in done.err
    newcomer.env["SLURM_JOB_ID"] = "7"
    assert newcomer.run("copy").status == 0
    del newcomer.env["SLURM_JOB_ID"]
    assert owner.gpucmp("resume").status == 0
    assert newcomer.run("copy").status == 0


def test_daemons_of_different_users_take_turns(serve, stranger, hold):
    holder = hold(serve().client)
    done = stranger.run("copy", "--wait", "200ms")
    assert done.status == 3 and "another gpucmpd is measuring" in done.err
    patient = stranger.start("run", "copy")
    assert "waiting for a quiet device" in patient.stderr.readline()
    # Its wait is no part of the next job's, and it keeps its place.
    behind = stranger.start("run", "empty", "--wait", "1ms")
    assert "waiting for 1 other job" in behind.stderr.readline()
    time.sleep(0.5)
    jobs = stranger.device()["jobs"]
    assert [(job["job"], job["running"]) for job in jobs] == [("copy", False), ("empty", False)]
    holder.terminate()
    for client in (patient, behind):
        client.communicate()
        assert client.returncode == 0


def test_the_folder_for_locks_must_exist(newcomer):
    newcomer.env["GPUCMP_LOCK_DIR"] = "locks"
    assert "GPUCMP_LOCK_DIR must be the absolute path" in newcomer.run("copy").err


@pytest.mark.parametrize(("flags", "status"), [((), 3), (("--admin", STRANGER), 0)])
def test_only_the_owner_and_administrators_may_drain(serve, stranger, flags, status):
    service = serve("--group", STRANGER, *flags)
    for command, state in (("drain", "IDLE" if status else "DRAINED"), ("resume", "IDLE")):
        done = stranger.gpucmp(command, "--on", service.address)
        assert (done.status, service.client.device()["state"]) == (status, state)
        assert ("only the daemon's owner" in done.err) == (status != 0)
        assert f'user="{STRANGER}"' in service.lines(command)[0]


def test_sigterm_ends_a_busy_daemon_cleanly(serve, hold):
    service = serve()
    holder = hold(service.client)
    queued = enqueue(service.client, "copy")
    workers = service.workers()
    assert service.stop() == 0
    assert not service.path.exists() and not any(map(alive, workers))
    assert len(json.loads(holder.communicate()[0])["failures"]) == 1
    queued.communicate()
    assert (holder.returncode, queued.returncode) == (3, 3)
    assert len(service.lines("job")) == 2


def test_each_drain_needs_its_own_resume(serve):
    client = serve().client
    for args in ((), ("--for", "backup")):
        assert client.gpucmp("drain", *args).status == 0
    assert "stays drained until resume --for backup." in client.gpucmp("resume").out
    assert "drained for backup" in client.run("copy").err
    assert client.gpucmp("resume", "--for", "backup").out.startswith("Resumed")
    assert client.device()["state"] == "IDLE"
