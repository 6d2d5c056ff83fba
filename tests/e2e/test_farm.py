"""Many hosts at once."""

import json
import signal
from collections import Counter

import pytest

from tests.farms import FAKE_HOSTS, fake_hosts, node, on, saved, tally
from tests.harness import wait_until
from tests.kernels import RIGHT, WILD

simulated = pytest.mark.skipif(not FAKE_HOSTS.exists(), reason="needs the fake hosts")
QUICKLY = ("--max-time", "1ms")


@pytest.fixture
def nodes(newcomer):
    started = [node(newcomer, f"node{number}") for number in (1, 2, 3)]
    yield started
    for one in started:
        one.process.kill()
        one.process.wait()


def places(run):
    return Counter((result["host"], result["device"]["index"]) for result in run["results"])


def test_each_device_runs_each_job_once_whatever_it_is_called(newcomer, nodes, tmp_path):
    (tmp_path / "alias.sock").symlink_to(nodes[0].path)
    lines = ["\ufeff# ours", *(one.address for one in nodes), f" unix:{tmp_path}/alias.sock "]
    (tmp_path / "hosts.txt").write_bytes("\r\n".join(lines).encode())
    done = newcomer.run("copy", "empty", "--on", f"@{tmp_path}/hosts.txt", *QUICKLY)
    assert done.status == 0, done.err
    run = json.loads(done.out)
    assert places(run) == {(f"node{number}", 0): 2 for number in (1, 2, 3)}
    assert all(result["definition"]["variants"] for result in run["results"])


def test_equal_answers_are_folded(newcomer, nodes):
    user = on(newcomer, nodes)
    for command in ("devices", "doctor", "status"):
        done = user.gpucmp(command)
        assert (done.status, done.out.count("node")) == (0, 1), done.out
        assert done.out.startswith("node[1-3]")
    nodes[1].client.gpucmp("drain")
    headings = [line for line in user.gpucmp("status").out.splitlines() if "node" in line]
    assert [line.split(", ")[0] for line in headings] == ["node[1,3]", "node2"]
    assert user.gpucmp("resume").out == f"Resumed unix:{newcomer.folder}/[0-2].sock.\n"


def test_a_dead_and_a_drained_host_cost_only_their_own_measurements(newcomer, nodes, tmp_path):
    nodes[0].stop()
    nodes[1].client.gpucmp("drain")
    args = ("run", "copy", "--sweep", "n=1,2,3", *QUICKLY, "-o", tmp_path / "a.run")
    done = on(newcomer, nodes).gpucmp(*args, "--continue")
    assert done.status == 3
    assert done.err.count("drained") == done.err.count("is gpucmpd listening") == 1
    run = saved(newcomer, tmp_path / "a.run")
    assert (places(run), tally(run, "n")) == ({("node3", 0): 3}, {1: 3, 2: 3, 3: 3})
    assert Counter(f["obstacle"] for f in run["failures"]) == {"UNREACHABLE": 3, "DRAINED": 3}

    nodes[1].client.gpucmp("resume")
    nodes[2].stop()
    assert on(newcomer, nodes).gpucmp(*args, "--continue").status == 3
    run = saved(newcomer, tmp_path / "a.run")
    assert places(run) == {("node2", 0): 3, ("node3", 0): 3}
    assert tally(run, "n") == {1: 3, 2: 3, 3: 3}


def test_spread_jobs_leave_a_taken_and_a_frozen_host_alone(newcomer, nodes, hold):
    hold(nodes[0].client)
    nodes[1].process.send_signal(signal.SIGSTOP)
    done = on(newcomer, nodes).run("copy", "--sweep", "n=1,2,3", "--spread", *QUICKLY)
    assert (done.status, places(json.loads(done.out))) == (0, {("node3", 0): 3})


def test_a_kernels_own_fault_is_not_tried_again(newcomer, nodes, job):
    done = on(newcomer, nodes).run(job(RIGHT, WILD), "--spread", *QUICKLY)
    assert (done.status, done.variants["b"]["status"]) == (3, "FAULTED")
    assert sum(len(one.lines("job")) for one in nodes) == 1


def test_groups_bring_their_labels_and_certificates(newcomer, lab, serve, tmp_path):
    serve("--name", "secure", *lab.flags())
    plain = serve("--name", "plain")
    newcomer.env["XDG_CONFIG_HOME"] = str(tmp_path)
    (tmp_path / "gpucmp").mkdir()
    (tmp_path / "gpucmp/hosts.toml").write_text(
        f'[rack1]\non = ["{lab.address}"]\nlabels = ["lab", "new"]\n'
        'tls_cert = "../lab/users/alice/cert.pem"\n'
        f'[rack2]\non = "{plain.address}"\nlabels = ["lab"]\n'
    )

    def hosts(*args):
        lines = newcomer.gpucmp("devices", "--json", *args).out.splitlines()
        return [json.loads(line)["host"] for line in lines]

    assert hosts("--on", "lab") == ["secure", "plain"]
    assert hosts("--on", "rack2") == ["plain"]
    assert hosts("--on", "lab", "--label", "new") == ["secure"]
    wrong = newcomer.gpucmp("devices", "--on", "lab", "--label", "neww")
    assert (wrong.status, '"new"' in wrong.err) == (2, True)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("gpu[1-", "brackets"),
        ("gpu[1-999999]", "at most"),
        ("ssh://-oProxyCommand=x", "is not ssh://"),
        ("ftp://gpu", "not an address"),
        ("@absent.txt", "absent.txt"),
    ],
)
def test_a_wrong_target_is_refused(newcomer, target, cause):
    done = newcomer.gpucmp("run", "copy", "--on", target)
    assert (done.status, cause in done.err) == (2, True), done.err


@simulated
def test_busy_older_and_flaky_hosts_leave_one_outcome_each(lab, tmp_path):
    flags = ("--gpus", 4, "--busy", 0, 1, "--older", 2, "--flaky", 3)
    with fake_hosts(lab, 6, *flags) as user:
        done = user.gpucmp("run", "fp32", "--sweep", "x=1,2,3", "-o", tmp_path / "a.run")
    assert done.status == 3
    assert "gpu[0000-0001] (a GPU): busy (24 measurements)" in done.err
    assert "gpu0002: this gpucmpd does not know" in done.err
    run = saved(lab.admin, tmp_path / "a.run")
    assert tally(run, "x") == {1: 24, 2: 24, 3: 24}
    assert places(run) == {(f"gpu000{host}", gpu): 3 for host in (3, 4, 5) for gpu in range(4)}


@simulated
def test_spreading_passes_over_hosts_that_cannot_and_finds_room(lab):
    with fake_hosts(lab, 5, "--busy", 0, "--older", 1, "--flaky", 2, "--large", 4) as user:
        done = user.run("fp32", "--spread", "--set", "ms=50", "--sweep", "x=1..20+1")
        assert done.status == 0, done.err
        run = json.loads(done.out)
        assert tally(run, "x") == dict.fromkeys(range(1, 21), 1)
        assert {host for host, _ in places(run)} == {"gpu0002", "gpu0003", "gpu0004"}
        for choice in (("--set", "large=1"), ("--min-memory", "60Gi")):
            done = user.run("fp32", "--spread", "--sweep", "x=1..6+1", *choice)
            assert (done.status, places(json.loads(done.out))) == (0, {("gpu0004", 0): 6})
        assert user.run("fp32", "--spread", "--min-memory", "99Gi").status == 3


@simulated
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("way", [(), ("--spread",)])
def test_continue_does_only_what_is_left(lab, tmp_path, ending, way):
    file = tmp_path / "a.run"
    args = ("run", "fp32", "--set", "ms=20", "--sweep", "x=1..30+1", "-o", file, *way)
    with fake_hosts(lab, 2) as user:
        with user.start(*args) as client:
            wait_until(file.exists)
            client.send_signal(ending)
        assert client.returncode in (128 + ending, -signal.SIGKILL)
        before = saved(lab.admin, file)
        assert {failure["obstacle"] for failure in before["failures"]} == {"INTERRUPTED"}
        content = file.read_bytes()
        changed = user.gpucmp(*args, "--continue", "--set", "y=1")
        assert (changed.status, "other jobs" in changed.err) == (2, True)
        assert file.read_bytes() == content
        assert user.gpucmp(*args, "--continue").status == 0
    after = saved(lab.admin, file)
    assert after["results"][: len(before["results"])] == before["results"]
    assert (after["failures"], tally(after, "x")) == ([], dict.fromkeys(range(1, 31), 2 - len(way)))


@simulated
@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--half-busy", 0), 3)])
def test_continue_knows_what_a_dead_host_still_lacks(lab, tmp_path, flags, status):
    args = ("run", "fp32", "-o", tmp_path / "a.run")
    with fake_hosts(lab, 1, "--gpus", 2, *flags) as user:
        assert user.gpucmp(*args).status == status
    for _ in range(2):
        assert user.gpucmp(*args, "--continue").status == status
    run = saved(lab.admin, tmp_path / "a.run")
    assert len(run["results"]) + len(run["failures"]) == 2


@simulated
def test_a_run_too_large_for_memory_reaches_every_format_whole(lab, tmp_path):
    with fake_hosts(lab, 9, "--gpus", 8, "--busy", 8, "--slow", 0) as user:
        done = user.gpucmp("run", *["health"] * 11, "--json", "-o", tmp_path / "live.csv")
    run = json.loads(done.out)
    assert (len(run["results"]), len(run["failures"])) == (64 * 33, 8 * 33)
    assert run["repeats"]
    (tmp_path / "a.json").write_text(done.out)
    for source, target in (("a.json", "a.run"), ("a.run", "a.csv"), ("a.run", "a.xml")):
        assert lab.admin.gpucmp("report", tmp_path / source, "-o", tmp_path / target).status == 0
    assert saved(lab.admin, tmp_path / "a.run") == run
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "live.csv").read_text()
    cases = 2 * 64 * 33 + 8 * 33
    assert (tmp_path / "a.xml").read_text().count("<testcase") == cases
    gbench = json.loads(lab.admin.gpucmp("report", tmp_path / "a.run", "--format", "gbench").out)
    assert len({entry["family_index"] for entry in gbench["benchmarks"]}) == cases


@simulated
def test_an_outlier_is_measured_again_before_it_is_named(lab, tmp_path):
    with fake_hosts(lab, 8, "--gpus", 4, "--slow", 2, "--stumbles", 5) as user:
        done = user.gpucmp("run", "health", "-o", tmp_path / "a.run")
    assert (done.status, "gpu0002" in done.out, "gpu0005" in done.out) == (1, True, False), done.out
    run = saved(lab.admin, tmp_path / "a.run")
    assert len(run["results"]) == 3 * 32
    assert {"gpu0002", "gpu0005"} <= {result["host"] for result in run["repeats"]}


@simulated
def test_check_tells_a_bad_gpu_from_a_busy_one(lab, tmp_path):
    baseline = ("--baseline", tmp_path / "a.run")
    with fake_hosts(lab, 4, "--gpus", 2) as user:
        assert user.gpucmp("run", "health", "-o", baseline[1]).status == 0

    def check(hosts, *flags, args=baseline):
        with fake_hosts(lab, hosts, "--gpus", *flags) as user:
            done = user.gpucmp("check", *args)
        return done.status, done.out.splitlines()

    assert check(1, 2) == (0, ["OK gpu0000: 2 devices within 5% of the baseline"])
    assert check(1, 1) == (3, ["LOST gpu0000: it has 1 of the baseline's 2 GPUs"])
    assert check(1, 2, "--slow", 0, args=(*baseline, "--threshold", "20%"))[0] == 0
    assert check(1, 2, "--slow", 0, args=())[1][0].endswith("speed is not judged")
    assert check(1, 2, "--busy", 0) == (3, ["BUSY gpu0000: device 0,1: busy"])
    assert check(1, 2, "--half-busy", 0) == (3, ["BUSY gpu0000: device 0: busy"])
    assert check(1, 2, "--lost", 0) == (3, ["LOST gpu0000: no driver"])
    # The last two are not in the baseline.
    status, lines = check(6, 2, "--slow", 1, 5, "--stumbles", 2)
    assert status == 1
    assert lines[0] == "OK gpu[0000,0002-0003]: 2 devices within 5% of the baseline"
    assert "OK gpu0004: 2 devices within 5% of the baseline of the model" in lines
    bad = " ".join(line.split(":")[0] for line in lines if line.startswith("BAD"))
    assert ("0001" in bad, "0005" in bad) == (True, True)


@simulated
def test_check_judges_a_host_among_many_as_it_would_alone(lab, tmp_path):
    with fake_hosts(lab, 100, "--gpus", 8) as user:
        assert user.gpucmp("run", "health", "-o", tmp_path / "a.run").status == 0
    with fake_hosts(lab, 100, "--gpus", 8, "--slow", 99) as user:
        done = user.gpucmp("check", "--baseline", tmp_path / "a.run")
    verdicts = sorted(line.split(":")[0] for line in done.out.splitlines())
    assert verdicts == ["BAD gpu0099", "OK gpu[0000-0098]"]


def test_check_does_not_wait_for_another_job(newcomer, nodes, hold):
    hold(nodes[0].client)
    done = nodes[0].client.gpucmp("check")
    assert (done.status, done.out) == (3, "BUSY node1: other jobs have the device\n")
