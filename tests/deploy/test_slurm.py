"""slurm:// and deploy/slurm against a real Slurm."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests import slurm
from tests.harness import HAS_GPU, wait_until
from tests.kernels import RIGHT

pytestmark = pytest.mark.skipif(not slurm.AVAILABLE or HAS_GPU, reason="needs root and Slurm")

BRIEFLY = ("--max-time", "1ms")


@pytest.fixture(scope="module")
def running_cluster():
    with tempfile.TemporaryDirectory() as folder:
        cluster = slurm.Cluster(Path(folder))
        yield cluster
        cluster.stop()


@pytest.fixture
def cluster(running_cluster, newcomer):
    running_cluster.admit(newcomer)
    yield running_cluster
    if jobs := running_cluster.jobs():
        running_cluster.cancel(*jobs)
    for node in running_cluster.ask("sinfo", "-hNt", "drain", "-o", "%N"):
        running_cluster.ask("scontrol", "update", f"nodename={node}", "state=resume")
    wait_until(lambda: running_cluster.ask("sinfo", "-ho", "%t") == ["idle"])


def hosts(text):
    return sorted(result["host"] for result in json.loads(text)["results"])


def nothing_is_left(cluster, user):
    wait_until(lambda: not cluster.jobs() and not user.daemons())
    return True


def last_job(cluster):
    """The fields of scontrol show job."""
    number = max(cluster.jobs("--states=all"), key=int)
    words = cluster.ask("scontrol", "show", "job", number)
    return dict(word.split("=", 1) for word in words if "=" in word)


def test_each_node_with_gpus_gets_a_job_that_ends_well(cluster, newcomer, job):
    done = newcomer.run(job(RIGHT), "--on", "slurm://gpu", *BRIEFLY)
    assert (done.status, hosts(done.out)) == (0, ["n1", "n2"]), done.err
    assert done.result["environment"]["CUDA_VISIBLE_DEVICES"] == "0,1"
    assert nothing_is_left(cluster, newcomer)
    assert last_job(cluster)["JobState"] == "COMPLETED"


def test_every_byte_passes_both_ways(cluster, newcomer, job, tmp_path):
    path = job("y[i] = x[i];", real="uchar", change=("n = 1024", 'n = "4Mi"'))
    values = bytes(range(256)) * (16 << 10)
    (tmp_path / "x.bin").write_bytes(values)
    path.write_text(path.read_text().replace('count = "n" }', 'count = "n", file = "x.bin" }'))
    saved = tmp_path / "saved"
    done = newcomer.run(path, "--on", "slurm://gpu/n3", "--save-outputs", saved, *BRIEFLY)
    assert done.status == 0, done.err
    assert next(saved.iterdir()).read_bytes().endswith(values)


def test_options_are_passed_on(cluster, newcomer, job):
    options = ("--gres", "gpu:1", "--constraint", "new", "--account", "ml", "--time", "7")
    done = newcomer.run(job(RIGHT), "--on", "slurm://gpu", *options, "--srun=-c2", *BRIEFLY)
    assert (done.status, hosts(done.out)) == (0, ["n1"]), done.err
    assert "left out: n2" in done.err
    assert done.result["environment"]["CUDA_VISIBLE_DEVICES"] == "0"
    newcomer.gpucmp("list", "--on", "slurm://gpu/n1", *options, "--srun=-c2")
    fields = last_job(cluster)
    assert [fields[key] for key in ("Account", "TimeLimit", "NumCPUs")] == ["ml", "00:07:00", "2"]


def test_going_on_does_not_queue_for_a_node_that_is_done(cluster, newcomer, job, tmp_path):
    args = (
        job(RIGHT),
        "--on",
        "slurm://gpu",
        "--gres",
        "gpu:1",
        "-o",
        tmp_path / "a.run",
        *BRIEFLY,
    )
    cluster.ask("scontrol", "update", "nodename=n2", "state=drain", "reason=fan")
    done = newcomer.run(*args)
    assert (done.status, hosts(done.out)) == (3, ["n1"])
    assert "n2: Slurm has it as drained" in done.err
    cluster.ask("scontrol", "update", "nodename=n2", "state=resume")
    wait_until(lambda: cluster.ask("sinfo", "-ho", "%t") == ["idle"])
    cluster.occupy("n1", 2)
    done = newcomer.run(*args, "--continue", "--srun=--immediate=10")
    assert (done.status, hosts(done.out)) == (0, ["n1", "n2"]), done.err


def test_results_are_taken_as_nodes_come_free(cluster, newcomer, job, tmp_path):
    other = cluster.occupy("n2", 1)
    saved = tmp_path / "a.run"
    args = (job(RIGHT), "--on", "slurm://gpu", "-o", saved, *BRIEFLY)
    with newcomer.started("waiting for Slurm to grant n2", *args) as (client, _):
        report = ("report", saved, "--format", "csv")
        wait_until(lambda: ",n1," in newcomer.gpucmp(*report).out)
        wait_until(lambda: len(cluster.jobs()) == 2)
        cluster.cancel(other)
        assert hosts(client.communicate()[0]) == ["n1", "n2"]


def test_a_spread_run_gives_up_the_nodes_that_it_no_longer_needs(cluster, newcomer, job):
    other = cluster.occupy("n2", 1)
    done = newcomer.run(job(RIGHT), "--on", "slurm://gpu", "--spread", *BRIEFLY)
    assert (done.status, hosts(done.out)) == (0, ["n1"]), done.err
    wait_until(lambda: cluster.jobs() == [other])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_neither_a_pending_nor_a_running_job_outlives_the_client(cluster, newcomer, hold, how):
    other = cluster.occupy("n2", 1)
    running = hold(newcomer, "--on", "slurm://gpu/n1")
    with newcomer.started("grant n2", "copy", "--on", "slurm://gpu/n2") as (pending, _):
        assert len(cluster.jobs()) == 3
        for client in (pending, running):
            client.send_signal(how)
            assert client.wait() in (-signal.SIGKILL, 128 + signal.SIGINT)
    wait_until(lambda: cluster.jobs() == [other] and not newcomer.daemons())


def test_a_cancelled_job_is_not_submitted_again(cluster, newcomer, hold):
    client = hold(newcomer, "--on", "slurm://gpu/n1")
    (number,) = cluster.jobs()
    cluster.cancel(number)
    assert "its Slurm job has ended" in client.communicate()[0] and client.returncode == 3
    assert last_job(cluster)["JobId"] == number


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (("--on", "slurm://cpu"), 2, "no partition"),
        (("--on", "slurm://--help"), 2, "is not slurm://PARTITION"),
        (("--on", "slurm://gpu/n9"), 2, "it has n[1-3]"),
        (("--on", "slurm://gpu", "--nodes", 3), 2, "asks for more"),
        (("--account", "ml"), 2, "need --on slurm://"),
        (("--on", "slurm://gpu/n1", "--time", "99"), 3, "time limit is invalid"),
        (("--on", "slurm://gpu", "--gres", "gpu:3"), 3, "not available"),
    ],
)
def test_mistakes_are_named(cluster, newcomer, args, status, cause):
    done = newcomer.gpucmp("run", "copy", *args)
    assert (done.status, cause in done.err) == (status, True), done.err


def test_a_batch_job_uses_its_own_gpu_and_leaves_no_process(cluster, newcomer, job):
    cluster.occupy("n1", 1)
    script = (cluster.scripts / "run.sbatch", job(RIGHT), *BRIEFLY)
    (number,) = cluster.ask("sbatch", "--parsable", "-w", "n1", *script, env=newcomer.env)
    wait_until(lambda: number not in cluster.jobs() and not newcomer.daemons())
    done = newcomer.gpucmp("report", cluster.folder / f"gpucmp-{number}.run", "--format", "json")
    assert done.result["environment"]["CUDA_VISIBLE_DEVICES"] == "1"


def test_the_commands_of_one_job_share_a_daemon(cluster, newcomer, job):
    run = f"gpucmp run {job(RIGHT)} --json --max-time 1ms"
    words = cluster.ask("srun", "sh", "-c", f"{run} >/dev/null; {run}", env=newcomer.env)
    assert "MEMORY_CACHE" in "".join(words)
    assert nothing_is_left(cluster, newcomer)


@pytest.mark.parametrize(
    ("launcher", "on", "expected"),
    [
        ("salloc -wn2 --gres=gpu:1", "", {"n2": "0"}),
        ("salloc -N2 --gres=gpu:1", "--on slurm://gpu", {"n1": "0", "n2": "0"}),
        ("salloc -N2 --gpus=3", "--on slurm://gpu", {"n1": "0,1", "n2": "0"}),
        ("salloc -wn1 --gres=gpu:2 --ntasks-per-gpu=1", "", {"n1": "0,1"}),
        ("salloc -wn1 -n2 --gpus-per-task=1", "", {"n1": "0,1"}),
        ("srun -wn1 --gres=gpu:1", "--on slurm://gpu", {"n1": "0"}),
        ("env SLURM_LABELIO=1 SLURM_GPUS=1", "--on slurm://gpu/n1", {"n1": "0,1"}),
        ("env", "--on slurm://gpu --srun=--exclude=n1", {"n2": "0,1"}),
        ("env", "--on slurm://gpu --nodes 2 --srun=--exclude=n3", {"n1": "0", "n2": "0"}),
    ],
)
def test_exactly_the_granted_gpus_are_seen(cluster, newcomer, job, launcher, on, expected):
    run = f"{launcher} timeout 25 gpucmp run {job(RIGHT)} --json --max-time 1ms {on}"
    results = json.loads(" ".join(cluster.ask(*run.split(), env=newcomer.env)))["results"]
    seen = {result["host"]: result["environment"]["CUDA_VISIBLE_DEVICES"] for result in results}
    assert seen == expected
    assert nothing_is_left(cluster, newcomer)


@pytest.fixture
def serve_n1(cluster, serve):
    return lambda: serve("--listen", f"unix:{cluster.socket_of('n1')}")


def test_a_daemon_is_drained_until_the_last_job_with_gpus_has_ended(cluster, serve_n1):
    service = serve_n1()
    assert service.client.run("copy", *BRIEFLY).status == 0
    cluster.occupy("n1", 0)
    assert service.client.device()["state"] == "IDLE"
    first, second = cluster.occupy("n1", 1), cluster.occupy("n1", 1)
    assert service.workers() == []
    cluster.cancel(first)
    assert service.client.device()["refusal"] == f"drained for slurm-{second}"
    cluster.cancel(second)
    assert service.client.device()["state"] == "IDLE"


def test_an_epilog_does_not_undo_an_administrators_drain(cluster, serve_n1):
    client = serve_n1().client
    number = cluster.occupy("n1", 1)
    client.gpucmp("drain")
    cluster.cancel(number)
    assert client.device()["state"] == "DRAINED"


def test_a_new_daemon_takes_up_the_drains_of_running_jobs(cluster, serve_n1):
    cluster.cancel(cluster.occupy("n1", 1))
    number = cluster.occupy("n1", 0, "--exclusive")
    cluster.occupy("n2", 1)
    client = serve_n1().client
    cluster.ask(cluster.scripts / "redrain", env={"GPUCMP_SOCKET": cluster.socket_of("n1")})
    assert client.device()["refusal"] == f"drained for slurm-{number}"


def test_the_health_check_drains_a_bad_node_but_no_busy_one(cluster, serve_n1, hold, tmp_path):
    service = serve_n1()
    env = {"SLURMD_NODENAME": "n1", "GPUCMP_SOCKET": cluster.socket_of("n1")}

    def check(*args):
        verdict = cluster.ask(cluster.scripts / "health-check", *args, env=env)[0]
        return verdict, cluster.ask("sinfo", "-hn", "n1", "-o", "%E")[0]

    assert check() == ("OK", "none")
    other = hold(service.client)
    assert check() == ("BUSY", "none")
    other.kill()
    wait_until(lambda: service.client.device()["state"] == "IDLE")
    number = cluster.occupy("n1", 1)
    assert check("--report") == ("BUSY", "none")
    cluster.cancel(number)

    run = json.loads(service.client.run("health", "--max-time", "0.2s").out)
    gone = [
        {**result, "device": {**result["device"], "kind": "GPU", "name": "G", "uuid": uuid}}
        for result in run["results"]
        for uuid in ("GPU-a", "GPU-b")
    ]
    env["GPUCMP_BASELINE"] = tmp_path / "more.json"
    env["GPUCMP_BASELINE"].write_text(json.dumps({**run, "results": run["results"] + gone}))
    assert check() == ("LOST", "gpucmp:")
    cluster.ask("scontrol", "update", "nodename=n1", "state=resume")

    for variant in (variant for result in run["results"] for variant in result["variants"]):
        variant["median_ns"] /= 50
        variant["error_ns"] /= 50
    env["GPUCMP_BASELINE"] = tmp_path / "faster.json"
    env["GPUCMP_BASELINE"].write_text(json.dumps(run))
    with pytest.raises(subprocess.CalledProcessError, match="status 1"):
        check("--report")
    assert check() == ("BAD", "gpucmp:")
