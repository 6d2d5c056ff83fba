"""Each report is read back by a parser that is not gpucmp's."""

import csv
import html
import io
import json
import os
import resource
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from tests import made_up_runs as made
from tests.harness import ROOT
from tests.kernels import RIGHT

REPORTS = ["html", "md", "csv", "junit", "gbench"]
SAVED = ROOT / "tests/client/saved/format-1"
COMPARE = Path("/usr/share/benchmark/compare.py")


@pytest.fixture
def report(user, tmp_path):
    def write(saved, name, *flags):
        path = tmp_path / "report"
        done = user.gpucmp(
            "report", made.save(saved, tmp_path), "-o", path, "--format", name, *flags
        )
        assert (done.status, done.out, done.err) == (0, "", "")
        return path.read_bytes().decode()

    return write


def rows(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def rendered(markdown):
    """As GitHub would show it, but with any raw HTML let through."""
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    page = subprocess.check_output(["cmark-gfm", "--unsafe", *extensions], input=markdown.encode())
    # HTML can hold that character, and XML cannot.
    return ET.fromstring("<page>" + page.decode().replace("\ufffe", "") + "</page>")


def cells(table):
    return [["".join(cell.itertext()) for cell in row] for row in table.iter("tr")]


def test_markdown_leads_with_the_answer(report):
    page = rendered(report(made.run(made.explained("add")), "md"))
    heading, answer, why = ("".join(part.itertext()) for part in page[:3])
    assert heading == "add n=1Ki on node1: Imaginary GPU, driver 1.2"
    assert answer == "opencl is 2.00x slower than cuda (1.99–2.01). Outputs are identical."
    assert why == "Why: It spills."
    assert cells(page.find("table"))[1][:2] == ["cuda", "100.0 µs"]


def test_markdown_of_several_jobs_is_one_table_and_the_logs(report):
    page = rendered(report(made.mixed(), "md"))
    summary, _record = page.findall("table")
    assert [row[0] for row in cells(summary)] == [
        "job",
        "slower",
        "same",
        "wrong",
        "broken",
        "skipped",
    ]
    assert page.find(".//pre/code").text == "  ```\n  nope;\n"
    assert "opencl is slower in 1 job, the same in 1," in "".join(page.itertext())


def test_a_probe_is_not_said_to_be_unchecked(report):
    job, probe = made.result("job"), made.result("probe")
    probe["definition"] = {"probe": {"kind": "LAUNCH"}}
    for result in (job, probe):
        result["comparisons"][0].update(outputs="UNCHECKED", outputs_detail="no outputs")
    text = report(made.run(job, probe), "md")
    assert "- In job: no outputs" in text
    assert text.count("Nothing was checked") == text.count("timer floor") == 1


def test_a_sweep_is_one_job_and_each_device_has_its_part(report):
    saved = made.sweep()
    saved["results"] += [made.result("swept") | {"host": "node2"}]
    page = rendered(report(saved, "md"))
    assert [heading.text.split(":")[0] for heading in page.iter("h2")] == [
        "swept on node1",
        "swept n=1Ki on node2",
    ]
    assert [row[0] for row in cells(page.find("table"))] == ["n", "1Ki", "2Ki", "4Ki", "8Ki"]


def test_a_sweep_of_two_parameters_is_one_table(report):
    points = [made.result("grid") | {"params": {"m": m, "n": n}} for m in (1, 2) for n in (3, 4)]
    lines = [("m", [0, 2]), ("m", [1, 3]), ("n", [0, 1]), ("n", [2, 3])]
    sweeps = [{"parameter": name, "results": indices} for name, indices in lines]
    page = rendered(report(made.run(*points, sweeps=sweeps), "md"))
    assert page.find("p/strong").text == "Against cuda, opencl is slower in 4 points."
    assert ["".join(row[:2]) for row in cells(page.find("table"))] == ["mn", "13", "14", "23", "24"]
    assert page.find("ul/li").text == "With n=3: At each m that has a winner, cuda beats opencl."


def test_csv_has_a_row_for_each_variant_and_failure(report):
    table = rows(report(made.mixed(), "csv"))
    assert len(table) == 11
    assert all(None not in row and None not in row.values() for row in table)
    wanted = {"job": "slower", "param_n": "1024", "variant": "opencl", "median_ns": "200000"}
    wanted |= {"ratio": "2", "verdict": "SLOWER", "rate": "1500", "share_of_peak": "0.375"}
    assert table[1].items() >= wanted.items()
    assert [(row["status"], row["median_ns"]) for row in table if row["exit_status"] != "0"] == [
        ("OK", "200000"),
        ("BUILD_FAILED", ""),
        ("INCOMPLETE", ""),
    ]


@pytest.mark.parametrize(
    ("flags", "slower", "skipped"),
    [((), "system-out", "skipped"), (("--threshold", "3%"), "failure", "error")],
)
def test_junit_fails_what_the_exit_status_would(report, flags, slower, skipped):
    root = ET.fromstring(report(made.mixed(), "junit", *flags))
    tests = list(root.iter("testcase"))
    assert {test.get("classname").split()[0]: test[0].tag for test in tests if len(test)} == {
        "slower": slower,
        "same": "system-out",
        "wrong": "failure",
        "broken": "error",
        "skipped": skipped,
        "lost": "error",
    }
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for suite in (root, *root):
        for count, tag in counted.items():
            assert int(suite.get(count)) == len(list(suite.iter(tag)))
    assert float(tests[0].get("time")) == 1e-4


def test_gbench_has_a_repetition_for_each_round_that_counts(report):
    result = made.result("add") | {"definition": {"version": 2}}
    result["rounds"][0]["disturbance"] = "the clock fell"
    entries = json.loads(report(made.run(result, result), "gbench"))["benchmarks"]
    name = "add/cuda/n:1024/version:2"
    assert [(entry["name"], round(entry["real_time"])) for entry in entries[:5]] == [
        (name, 100000),
        (name, 100100),
        (name + "_median", 100000),
        (name + "_mean", 100050),
        (name + "_stddev", 71),
    ]
    assert entries[0]["bytes_per_second"] == 3e12
    assert entries[-1]["run_name"] == "add#2/opencl/n:1024/version:2"


def test_gbench_gives_no_time_to_what_went_wrong(report):
    entries = json.loads(report(made.mixed(), "gbench"))["benchmarks"]
    assert {
        entry["name"]: entry["real_time"] for entry in entries if "error_occurred" in entry
    } == {
        "wrong/opencl/n:1024": 0,
        "broken/opencl/n:1024": 0,
        "lost": 0,
    }


@pytest.mark.skipif(not COMPARE.exists(), reason="needs libbenchmark-tools")
def test_google_benchmark_compares_two_runs(report, tmp_path):
    before, after, difference = (tmp_path / f"{name}.json" for name in "abc")
    before.write_text(report(made.mixed(), "gbench"))
    saved = made.mixed()
    saved["results"][0] = made.result("slower", 1.25e5)
    after.write_text(report(saved, "gbench"))
    subprocess.run(
        [sys.executable, COMPARE, "-d", difference, "benchmarks", before, after], check=True
    )
    changes = {
        row["name"]: row["measurements"][0]["time"] for row in json.loads(difference.read_text())
    }
    assert list(changes)[:2] == ["slower/cuda/n:1024", "slower/cuda/n:1024_median"]
    assert changes["slower/cuda/n:1024_median"] == 0.25
    assert changes["slower/opencl/n:1024_median"] == 0


@pytest.mark.parametrize("name", REPORTS)
def test_every_format_tells_of_failures(report, name):
    text = report(made.mixed(), name)
    for words in ("the daemon went away", "no such name", "y differs at 7", "not on this device"):
        assert words in text
    assert "the daemon went away" in report(made.run(failures=made.mixed()["failures"]), name)


@pytest.mark.parametrize("name", REPORTS)
def test_no_format_holds_control_characters(report, name):
    text = html.unescape(report(made.hostile(), name))
    assert "window.pwned" in text
    assert not set(text) & set(made.CONTROLS)


def test_names_stay_text_in_markdown(report):
    page = rendered(report(made.hostile(), "md"))
    ours = "page h2 h3 p strong ul li pre code table thead tbody tr th td"
    assert {element.tag for element in page.iter()} <= set(ours.split())
    tables = [cells(table) for table in page.iter("table")]
    suite = next(rows for rows in tables if rows[0][0] == "job" and "variant" not in rows[0])
    assert suite[1][0] == made.MARKUP


@pytest.mark.parametrize(
    "name", ["- a", "+ a", "1. a", "2) a", "# a", "> a", "    a", "===", "~~a~~"]
)
def test_a_name_starts_no_block_in_markdown(report, name):
    page = rendered(report(made.run(failures=[{"message": name}]), "md"))
    assert [(item.text, len(item)) for item in page.iter("li")] == [(name.strip(), 0)]


def test_names_stay_text_in_xml_and_json(report):
    root = ET.fromstring(report(made.hostile(), "junit"))
    assert root.findall(".//testcase")[1].get("name") == made.MARKUP
    assert root.findall(".//error")[-1].text == f"{made.MARKUP}\n```\n{made.MARKUP}"
    assert json.loads(report(made.hostile(), "gbench"))["benchmarks"][-1]["name"] == made.MARKUP


def test_names_are_no_formulas_in_a_spreadsheet(report):
    assert rows(report(made.hostile(), "csv"))[1]["variant"] == "'" + made.MARKUP
    names = ["=a", "+a", "-a", "@a", "\t=a", " =a", "\x00=a", "a;=b"]
    text = report(made.run(*map(made.result, names)), "csv")
    assert [row["job"] for row in rows(text)[::2]] == [
        *("'=a", "'+a", "'-a", "'@a", "'\t=a", "' =a", "'=a", "a;=b")
    ]
    assert '"a;=b"' in text


@pytest.mark.parametrize("name", [*REPORTS, "json"])
def test_both_forms_of_a_run_give_the_same(user, name):
    binary, text = (
        user.gpucmp("report", f"{SAVED}.{form}", "--format", name) for form in ("run", "json")
    )
    assert (binary.status, text.status) == (0, 0)
    for words in ("copy", "opencl", "example"):
        assert words in binary.out and words in text.out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"name = 'job'\n", "is not a run"),
        (b'{"context": {}, "benchmarks": []}', "is not a run"),
        (b"\x89PNG\r\n\x1a\n" * 9, "is not a run"),
        (SAVED.with_suffix(".run").read_bytes()[:-50], "is cut off or damaged"),
        (SAVED.with_suffix(".json").read_bytes()[:-50], "is cut off or damaged"),
        (SAVED.with_suffix(".run").read_bytes().replace(b"example", b"ex\xffmple"), "or damaged"),
        (SAVED.with_suffix(".json").read_bytes().replace(b"example", b"ex\xffmple"), "or damaged"),
        (json.dumps(made.sweep() | {"results": [made.result("a")]}).encode(), "or damaged"),
        (json.dumps(made.run(made.result("a") | {"rounds": []})).encode(), "or damaged"),
        (b'{"format": 1}', "holds no results"),
        (b'{"format": 9, "results": "of another shape"}', "has format 9"),
        (b"\x08\x09\x12\x7f", "has format 9"),
    ],
    ids=range(13),
)
def test_a_bad_file_gets_one_clear_line_and_replaces_nothing(user, tmp_path, content, words):
    (tmp_path / "bad.run").write_bytes(content)
    (tmp_path / "old.md").write_text("old")
    done = user.gpucmp("report", "bad.run", "-o", "old.md", cwd=tmp_path)
    assert done.status == 2
    assert done.err.startswith("gpucmp: bad.run ") and words in done.err
    assert done.err.count("\n") == 1
    assert (tmp_path / "old.md").read_text() == "old"
    assert len(os.listdir(tmp_path)) == 2


def test_fields_of_a_later_version_are_left_aside(report):
    assert "2.00x slower" in report(made.run(made.result("a") | {"later": [1]}), "md")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["report", "saved.json", "-o", "./saved.json", "--format", "gbench"], "would replace"),
        (["report", "saved.json", "-o", "link.md"], "would replace"),
        (["report", "saved.json", "-o", "a.pdf"], ".html, .md, .csv or .xml"),
        (["report", "saved.json", "--format", "gbenc"], 'did you mean "gbench"'),
        (["report", "saved.json", "--format", "run"], "name a file"),
        (["report", "saved.json", "--threshold", "3"], "a percentage"),
        (["report", "absent.json"], "cannot read absent.json"),
        (["run", "copy", "--format", "md"], "requires --output"),
    ],
)
def test_a_wrong_command_line(user, tmp_path, args, words):
    saved = made.save(made.mixed(), tmp_path)
    (tmp_path / "link.md").symlink_to(saved)
    done = user.gpucmp(*args, cwd=tmp_path)
    assert (done.status, done.out) == (2, "")
    assert words in done.err
    assert json.loads(saved.read_text()) == made.mixed()


def test_a_failed_write_keeps_the_earlier_file(user, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    page = tmp_path / "page.html"
    page.write_text("old")
    done = user.gpucmp("report", f"{SAVED}.run", "-o", page, preexec_fn=limit_files)
    assert done.status == 3 and "cannot write" in done.err
    assert (page.read_text(), os.listdir(tmp_path)) == ("old", ["page.html"])


def test_run_writes_what_report_would(user, job, tmp_path):
    path = tmp_path / "run.md"
    flags = ("--sweep", "n=1Ki,2Ki", "--max-time", "10ms", "--threshold", "3%", "-o", path)
    (tmp_path / "run.json").write_text(user.run(job(RIGHT, RIGHT), *flags).out)
    later = user.gpucmp("report", tmp_path / "run.json", "--threshold", "3%").out
    assert path.read_text() == later
    assert "| 2Ki |" in later and "Threshold 3%" in later


def test_a_run_that_measures_nothing_replaces_an_earlier_junit_file(user, job, tmp_path):
    path = tmp_path / "tests.out"
    path.write_text("<testsuites/>")
    assert user.gpucmp("run", job("nope;"), "-o", path, "--format", "junit").status == 2
    assert "nope" in ET.parse(path).find(".//error").text
