"""`gpucmp diff`, and the reports of a fleet, on runs with invented times."""

import json

import pytest

from tests import made_up_runs as made


@pytest.fixture
def diff(user, tmp_path):
    def compare(before, after, *options):
        files = made.save(before, tmp_path, "before.json"), made.save(after, tmp_path, "after.json")
        return user.gpucmp("diff", *files, *options)

    return compare


def test_equal_runs(diff):
    done = diff(made.fleet(8), made.fleet(8), "--threshold", "3%")
    assert done.status == 0
    assert "No regression shown beyond 3% in 48 pairs of times." in done.out
    assert "each paired with itself by UUID" in done.out
    assert "Smallest change that shows: about" in done.out


def test_a_driver_upgrade(diff):
    before, after = made.fleet(8), made.fleet(8, slow=5, driver="2.0")
    for run, digest in ((before, "01"), (after, "02")):
        run["results"][0]["variants"][0]["outputs"] = [{"name": "c", "digest": digest}]
    for result in after["results"][1::3]:
        result["variants"][1]["median_ns"] *= 0.8
    del after["results"][-1]
    done = diff(before, after)
    assert done.status == 1
    expected = [
        "8 devices of node[1-2]: driver: 1.2 → 2.0",
        "Regressions",
        "node2:1",
        "Gains",
        "fft (opencl)",
        "Changed outputs\n  add (cuda) on node1:0",
        "Missing after\n  scan (cuda), scan (opencl) on node2:3",
    ]
    places = [done.out.index(words) for words in expected]
    assert places == sorted(places)

    found = json.loads(diff(before, after, "--json").out)
    assert found["exit_status"] == 1
    slow = found["cohorts"][0]["exceptions"][0]
    assert (slow["device"], slow["verdict"]) == ("node2:1", "SLOWER")
    assert slow["ratio_low"] < 1.1 < slow["ratio_high"]


@pytest.mark.parametrize(("threshold", "status"), [("5%", 1), ("10%", 3), ("20%", 0)])
def test_the_threshold_sets_what_fails(diff, threshold, status):
    assert diff(made.fleet(8), made.fleet(8, slow=5), "--threshold", threshold).status == status


def test_what_no_longer_builds_is_a_finding(diff):
    sound = made.run(made.result("add"))
    broken = made.run(made.with_second("add", "BUILD_FAILED", "k.cl:3: no such name"))
    done = diff(sound, broken)
    assert done.status == 1
    assert "add (opencl) on node1:0: does not build: k.cl:3: no such name" in done.out
    assert diff(broken, sound).status == 0
    assert diff(broken, broken).status == 3
    for kind, status in (("BAD_INPUT", 1), ("INCOMPLETE", 3)):
        lost = made.run(failures=[{"job": "add", "kind": kind, "message": "no"}])
        assert diff(sound, lost).status == status


def test_nothing_to_compare(diff):
    newer = made.result("add") | {"definition": {"version": 2}}
    done = diff(made.run(made.result("add")), made.run(newer))
    assert done.status == 3
    assert "No times could be compared." in done.out
    assert "only version 2 of the job" in done.out


def test_bad_files(diff, user, tmp_path):
    run = made.fleet(1)
    assert diff(run, run, "-o", tmp_path / "before.json").status == 2
    assert json.loads((tmp_path / "before.json").read_text()) == run
    assert diff(run, run, "-o", tmp_path / "diff.csv").status == 2
    assert diff(run | {"format": 99}, run).status == 2
    done = user.gpucmp("diff", tmp_path / "after.json", tmp_path / "none.run")
    assert (done.status, done.out) == (2, "")
    assert "none.run" in done.err


def test_names_cannot_steer_a_terminal(diff):
    done = diff(made.hostile_fleet(), made.hostile_fleet(2))
    assert done.status == 1
    assert not set(made.CONTROLS) & set(done.out + done.err)


@pytest.mark.parametrize(("gpus", "parts"), [(2, 2), (8, 0)])
def test_a_fleets_markdown_leads_with_its_summary(user, tmp_path, gpus, parts):
    text = user.gpucmp("report", made.save(made.fleet(gpus), tmp_path)).out
    assert text.startswith(f"## {3 * gpus} results from {gpus} devices")
    assert "| fft | opencl | 2.00x slower | 200.0 µs |" in text
    assert text.count("Hardware and software") == parts
