"""What the checked run finds in kernels."""

import pytest

from tests.kernels import RIGHT


@pytest.mark.parametrize(
    ("first", "second", "outputs"),
    [
        (RIGHT, "y[i] = x[i] + x[i];", "IDENTICAL"),
        (RIGHT, "y[i] = 2.00001f * x[i];", "CLOSE"),
        # Near zero the tolerance follows the buffer's root mean square.
        ("y[i] = i ? 1 : 0;", "y[i] = i ? 1 : 1e-5f;", "CLOSE"),
        ("if (i > 0) y[i] = x[i];", "if (i != 0) y[i] = x[i];", "IDENTICAL"),
        ("y[i] = i ? x[i] : 1e30f;", "y[i] = i ? -x[i] : 1e30f;", "UNCHECKED"),
        ("y[i] = NAN;", "y[i] = x[i] * NAN;", "UNCHECKED"),
    ],
)
def test_outputs_that_agree(user, job, first, second, outputs):
    done = user.run(job(first, second))
    assert (done.status, done.comparison["outputs"]) == (0, outputs)


@pytest.mark.parametrize(
    ("second", "detail"),
    [
        ("y[i] = i == 1000 ? 7 : 2 * x[i];", "in 1 of 1,024 values, first at element 1,000: a has"),
        ("y[i] = 2.01f * x[i];", "differs in"),
        ("if (i < 512) y[i] = 2 * x[i];", "they wrote 1,024 and 512 values"),
        ("y[i] = i == 3 ? NAN : 2 * x[i];", "first at element 3"),
    ],
)
def test_outputs_that_differ(user, job, second, detail):
    done = user.run(job(RIGHT, second))
    assert done.status == 1
    assert (done.comparison["outputs"], done.comparison["verdict"]) == (
        "DIFFERENT",
        "NOT_COMPARABLE",
    )
    assert detail in done.comparison["outputs_detail"]
    assert "ratio" not in done.comparison


def test_a_difference_far_into_a_large_buffer(user, job):
    done = user.run(job(RIGHT, RIGHT + "if (i == n - 1) y[i] = -1;"), "--set", "n=5Mi")
    assert "first at element 5,242,879" in done.comparison["outputs_detail"]


def test_tolerances_come_from_the_job(user, job):
    path = job(RIGHT, "y[i] = 2.01f * x[i];", change=('"out"', '"out", rtol = 0.01'))
    assert user.run(path).comparison["outputs"] == "CLOSE"


def test_integers_must_be_equal(user, job):
    done = user.run(job("y[i] = 1000000;", "y[i] = 1000000 + (i == 5);", real="int"))
    assert "a has 1000000 and b 1000001" in done.comparison["outputs_detail"]


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        (RIGHT + "y[n] = 0;", 'job.toml:5: the kernel wrote past the end of "y", at element 1024'),
        (
            RIGHT + "x[-2] = 0;",
            'job.toml:4: the kernel wrote before the start of "x", at element -2',
        ),
        ("y[i] = x[i]; y[n] = x[n];", 'past the end of "y", at element 1024'),
        (RIGHT + "x[i] = -1;", 'changed 1,024 values of its input "x"'),
        ("", 'wrote nothing to its output "y"'),
    ],
)
def test_findings(user, job, body, finding):
    done = user.run(job(body))
    assert done.status == 1
    assert finding in done.variants["a"]["findings"][0]


def test_a_variant_that_spoils_its_input_does_not_spoil_the_next(user, job):
    done = user.run(job(RIGHT, RIGHT + "x[i] = 0;", RIGHT))
    assert [c["outputs"] for c in done.result["comparisons"]] == ["IDENTICAL", "IDENTICAL"]
    assert done.variants["c"]["findings"] == []


@pytest.mark.parametrize("role", ['"inout", fill = 1', '"scratch", fill = 1', '"out", fill = 1'])
def test_buffers_are_restored_before_each_sample(user, job, role):
    body = "if (y[i] != 1) y[(long)n << 30] = 0; y[i] = 2;"
    done = user.run(job(body, change=('"out"', role)))
    assert done.variants["a"]["status"] == "OK"
    assert len(done.variants["a"]["samples_ns"]) > 10


def test_more_work_is_slower_and_trips_a_threshold(user, job):
    body = "float v = x[i]; for (int s = 0; s < {}; ++s) v = v * 0.5f + 1; y[i] = v;"
    done = user.run(job(body.format(1000), body.format(16000)), "--threshold", "5%")
    assert (done.status, done.comparison["verdict"]) == (1, "SLOWER")
    assert "exceeded by b" in done.err


def test_unequal_launches_without_outputs_are_not_comparable(user, job):
    path = job("", "", change=('"out"', '"scratch"'))
    path.write_text(path.read_text() + 'launch = { grid = ["n"] }\n')
    done = user.run(path)
    assert (done.status, done.comparison["verdict"]) == (1, "NOT_COMPARABLE")
    assert "a starts 1,024 threads and b 65,536" in done.comparison["reason"]


def test_several_launches_run_in_order(user, job):
    path = job("y[i] = 4 * x[i];", "y[i] = n ? 2 * x[i] : 2 * y[i];")
    launch = '{{ kernel = "k", args = ["x", "y", "{}"], threads = ["n"] }}'
    text = path.read_text().replace("[launch]", 'zero = { type = "int", value = 0 }\n[launch]')
    path.write_text(f"{text}launch = [{launch.format('n')}, {launch.format('zero')}]\n")
    assert user.run(path).comparison["outputs"] == "IDENTICAL"


def test_an_output_with_a_fill_must_change(user, job):
    done = user.run(job("", change=('"out"', '"out", fill = 0')))
    assert done.status == 1
    assert 'changed nothing in its output "y"' in done.variants["a"]["findings"][0]


def test_a_mostly_unwritten_output_is_pointed_out(user, job):
    done = user.run(job("if (i < 4) y[i] = 1;"))
    assert done.status == 0
    assert 'a wrote only 4 of the 1,024 values of "y"' in done.err


@pytest.mark.parametrize(("body", "keys"), [("\n#define N 2\n", ""), ("", 'options = "-DN=2"')])
def test_a_define_that_does_not_take_effect_is_refused(user, job, body, keys):
    path = job(body + "y[i] = N;")
    path.write_text(path.read_text() + f"defines = {{ N = 1 }}\n{keys}\n")
    done = user.run(path)
    assert done.status == 2
    assert "the job defines N" in done.variants["a"]["message"]
