"""explain on the CPU, with the little evidence that it gives."""

from tests.causes import HALVE, Pair, Side, chain, named

SMALL = 1 << 14


def explain(user, folder, slow, fast, *args):
    job = Pair("", slow, fast, n=SMALL).write("job", folder)
    return user.gpucmp("explain", job, "--device", "cpu", *args)


def steps(count, keys=""):
    return Side("cl", chain(HALVE).replace("256", "STEPS"), f"defines.STEPS = {count}\n{keys}")


def test_a_gap_is_traced_to_a_define_past_a_flag_that_does_not_matter(user, tmp_path):
    done = explain(user, tmp_path, steps(4000, 'options = "-cl-mad-enable"'), steps(100), "--json")
    assert (done.status, named(done.comparison)) == (0, "UNEXPLAINED?")
    assert done.comparison["causes"][0]["fix"] == "define STEPS as 100 in a"
    assert len(done.comparison["experiments"]) == 2
    assert "counters" in done.variants["a"]["evidence"]["missing"][0]


def test_unequal_launches_are_confirmed_and_stay_a_finding(user, tmp_path):
    busy = f"volatile float v = x[0]; for (int s = 0; s < 100; ++s) {HALVE};"
    job = Pair(
        "", Side("cl", busy, 'launch = { threads = ["64 * n"] }'), Side("cl", busy), n=SMALL
    ).write("job", tmp_path)
    job.write_text(job.read_text().replace('"out"', '"scratch"'))
    done = user.gpucmp("explain", job, "--device", "cpu", "--json")
    assert (done.status, named(done.comparison)) == (1, "GEOMETRY")
    assert (
        done.comparison["causes"][0]["fix"] == "launch a with threads = [16384] and group = [256]"
    )


def test_an_experiment_that_faults_costs_only_itself(user, tmp_path):
    slow = steps(4000, "launch = { group = [128] }")
    slow.body = "if (get_local_size(0) != 128) y[(long)n << 30] = 0;\n" + slow.body
    done = explain(user, tmp_path, slow, steps(100))
    assert done.status == 0
    assert "it did not run" in done.out
    assert "define STEPS as 100 in a" in done.out


def test_without_a_gap_nothing_is_blamed(user, tmp_path):
    done = explain(user, tmp_path, steps(100), steps(100), "--dump", tmp_path / "code")
    assert done.status == 0
    assert "No gap between the kernels is sure" in done.out
    assert "experiment" not in done.out


def test_a_variant_that_does_not_build_is_reported_as_by_run(user, tmp_path):
    done = explain(user, tmp_path, Side("cl", "oops"), steps(100))
    assert done.status == 2
    assert "a.cl:4" in done.out


def test_a_define_that_only_equals_the_group_is_not_blamed_on_the_launch(user, tmp_path):
    slow = steps(1024, "launch = { group = [1024] }")
    done = explain(user, tmp_path, slow, steps(64, "launch = { group = [64] }"), "--json")
    assert named(done.comparison) == "UNEXPLAINED?"
    assert done.comparison["causes"][0]["fix"] == "define STEPS as 64 in a"


def test_a_group_that_cannot_change_is_not_confirmed_by_a_define(user, tmp_path):
    slow = steps(4000, "launch = { group = [32] }")
    slow.top = "__attribute__((reqd_work_group_size(32, 1, 1)))"
    done = explain(user, tmp_path, slow, steps(100), "--json")
    assert named(done.comparison) == "UNEXPLAINED?"
