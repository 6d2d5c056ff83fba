"""--sweep and --cold."""

import json

import pytest

from tests.kernels import RIGHT

FAST = ("--max-time", "20ms")


def test_programs_are_built_once_and_a_point_fails_alone(user, job):
    path = job(RIGHT + "// once", RIGHT + "// only", change=('value = "n"', "value = 1"))
    done = user.run(path, "--sweep", "n=1Ki..4Ki,1024Gi,64", *FAST)
    run = json.loads(done.out)
    variants = [result["variants"][0] for result in run["results"]]
    assert [variant["status"] for variant in variants] == ["OK", "OK", "OK", "INVALID", "OK"]
    assert [variant["cold"]["build_origin"] for variant in variants[:3]] == [
        "COMPILED",
        "MEMORY_CACHE",
        "MEMORY_CACHE",
    ]
    assert run["sweeps"][0]["results"] == [4, 0, 1, 2, 3]
    assert done.status == 2 and "At n=1024Gi: a cannot be launched" in done.err


def test_the_summary_shows_where_the_winner_changes(user, job):
    spin = "float v = x[i]; for (int j = 0; j < {}; ++j) v = v * 0.5f + 1; y[i] = v > 0;"
    path = job(spin.format("n"), spin.format(2000), change=("n = 1024", "n = 1024\nsteps = 1"))
    path.write_text(path.read_text().replace('value = "n"', 'value = "steps"'))
    done = user.gpucmp("run", path, "--sweep", "steps=100,40000")
    assert "The winner changes from a to b between steps=100 and 40000." in done.out


def test_two_parameters_give_every_combination(user, job, tmp_path):
    path = job("y[i] = n;", change=("n = 1024", "n = 1024\nv = 1"))
    path.write_text(path.read_text().replace('value = "n"', 'value = "v"'))
    args = ("--sweep", "n=64..192+64", "--sweep", "v=1e3,1M", "--save-outputs", tmp_path / "out")
    run = json.loads(user.run(path, *args, *FAST).out)
    assert [(result["params"]["n"], result["params"]["v"]) for result in run["results"]] == [
        (n, v) for n in (64, 128, 192) for v in (1e3, 1e6)
    ]
    assert [sweep["parameter"] for sweep in run["sweeps"]] == ["n", "n", "v", "v", "v"]
    assert (tmp_path / "out/job.n=128,v=1000.a.y.npy").exists()


def test_an_error_is_told_once(user, job):
    done = user.run(job(RIGHT), "--sweep", "m=1..1Ki")
    assert done.status == 2 and done.err.count('has no parameter "m"') == 1
    done = user.run(job(RIGHT), "--sweep", "n=64,0.5,128", *FAST)
    assert len(json.loads(done.out)["results"]) == 2 and "at n=0.5: " in done.err
    assert "both --set and --sweep" in user.run("copy", "--sweep", "n=1,2", "--set", "n=3").err


def test_cold_starts_have_phases_with_and_without_caches(newcomer, job):
    done = newcomer.run(job(RIGHT + "// cold"), "--cold", *FAST)
    starts = done.variants["a"]["starts"]
    assert done.status == 0 and [start.pop("cached") for start in starts] == [False, True] * 3
    assert all(len(start) == 6 and min(start.values()) > 0 for start in starts)
    assert len(newcomer.workers()) == 1


@pytest.mark.parametrize("body", ["y[i + 1] = 1;", "y[(long)n << 30] = 1;"])
def test_a_wrong_kernel_gets_no_cold_start(user, job, body):
    assert user.run(job(body), "--cold", *FAST).variants["a"]["starts"] == []


def test_a_worker_is_replaced_before_it_has_grown(newcomer, job):
    path = job(RIGHT, change=('"x", "y", "n"', '"x", "y"'))
    workers = []
    for _ in range(3):
        assert newcomer.run(path, "--sweep", "n=1..700+1").err.count("takes 3 arguments") == 1
        workers += newcomer.workers()
    assert workers[0] == workers[1] != workers[2]
