"""The HTML report in a real browser."""

import json
import shutil

import pytest

from tests import made_up_runs as made
from tests.harness import ROOT

webdriver = pytest.importorskip("selenium.webdriver")
DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not DRIVER, reason="needs chromium-driver")

# For each chart that is drawn: its title, and whether all its plots have marks, on their canvas and
# in colour. Axes and labels are grey.
CHARTS = """
const coloured = (canvas) => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
  return data.some((red, i) => i % 4 === 0 && data[i + 3] > 99 && Math.abs(red - data[i + 2]) > 60);
};
const inSight = (chart) => {
  const marks = chart.getSortedVisibleDatasetMetas().flatMap(({ data }) => data);
  return marks.length > 0 && marks.every(({ x, y }) =>
    x >= 0 && x <= chart.width && y >= 0 && y <= chart.height);
};
return [...document.querySelectorAll("figure:has(.chart canvas)")].map((figure) => [
  figure.querySelector("h3").textContent,
  [...figure.querySelectorAll("canvas")].every((c) => coloured(c) && inSight(Chart.getChart(c)))]);
"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root. No name resolves, so the browser is offline.
    for flag in ("--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=webdriver.chrome.service.Service(DRIVER), options=options) as it:
        it.set_window_size(1200, 900)
        it.get("about:blank")
        yield it


@pytest.fixture
def show(browser, user, tmp_path):
    """Opens a run's page, or that of its regressions since `before`.

    It must end without a word on the console or another request.
    """
    page = tmp_path / "page.html"

    def open_page(saved, before=None):
        command = ("diff", made.save(before, tmp_path, "before.json")) if before else ("report",)
        done = user.gpucmp(*command, made.save(saved, tmp_path), "-o", page)
        assert done.status == (1 if before else 0)
        browser.get_log("performance")
        browser.get(page.as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")}
    assert asked - {"data:,"} == {page.as_uri()}


def charts(page):
    drawn = page.execute_script(CHARTS)
    assert [title for title, sound in drawn if not sound] == []
    return [title for title, _ in drawn]


def find(page, selector):
    return page.find_element("css selector", selector)


def test_one_result(show):
    page = show(made.run(made.explained("add")))
    answer = find(page, ".answer")
    assert answer.text.startswith("opencl is 2.00x slower than cuda (1.99–2.01).")
    assert "It spills." in answer.text and answer.rect["y"] < 150
    assert charts(page) == [
        "Time against the baseline",
        "Every sample",
        "Causes of the gap",
        "Cold against warm",
        "A fresh process, by phase",
        "Roofline",
    ]
    samples = "return Chart.getChart(arguments[0]).data.datasets[1].data.map(({ x }) => x)"
    strip = find(page, "figure:nth-child(2) canvas")
    assert page.execute_script(samples, strip) == pytest.approx(
        made.variant("cuda", 1e5)["samples_ns"]
    )
    assert "CUDA 13.0" in find(page, "main").text
    assert "Permission is hereby granted" in find(page, "footer").get_attribute("textContent")


def test_a_sweep_has_logarithmic_axes(show):
    page = show(made.sweep())
    assert charts(page) == ["Time by n", "Time against the baseline by n", "Rate by n", "Roofline"]
    axes = "const { x, y } = Chart.getChart(arguments[0]).scales; return [x.type, y.type]"
    assert page.execute_script(axes, find(page, "canvas")) == ["logarithmic"] * 2


def test_a_suite_draws_a_job_when_its_row_is_followed(show):
    page = show(made.mixed())
    assert "the daemon went away" in find(page, ".failures").text
    assert find(page, "tr.troubled").text.startswith("wrong")
    assert charts(page) == ["Time against the baseline", "Share of the device's peak", "Roofline"]
    page.find_element("link text", "same").click()
    assert "take the same time" in find(page, "details[open] .answer").text
    assert charts(page).count("Every sample") == 1


def test_an_early_run_on_a_cpu(show):
    page = show(json.loads((ROOT / "tests/client/saved/format-1.json").read_text()))
    assert charts(page) == ["Every sample", "Cold against warm"]


def test_a_roofline_without_peaks_and_a_probe_without_costs(show):
    result = made.result("add")
    del result["device"]["peaks"]
    result["definition"] = {"probe": {"kind": "LAUNCH"}}
    page = show(made.run(result))
    assert charts(page) == ["Time against the baseline", "Every sample", "Roofline"]
    assert "other peaks are not known" in find(page, "figure:last-child").text


def red_columns(page):
    """For each column of the first heat map, whether all its cells are red."""
    return page.execute_script(
        """
        const canvas = document.querySelector(".heat canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const at = (x, y) => 4 * (y * canvas.width + x);
        const red = (x, y) => data[at(x, y)] - data[at(x, y) + 2];
        return Array.from({ length: canvas.width }, (_, x) =>
          Array.from({ length: canvas.height }, (_, y) => red(x, y)).every((by) => by > 100));
        """
    )


def point_at_first_column(page):
    canvas = find(page, ".heat canvas")
    page.execute_script("arguments[0].scrollIntoView({ block: 'center' })", canvas)
    offset = 3 - canvas.rect["width"] // 2, 3 - canvas.rect["height"] // 2
    webdriver.ActionChains(page, duration=0).move_to_element_with_offset(canvas, *offset).perform()
    return find(page, ".pointed").text


def test_a_fleet_has_a_heat_map_with_the_slowest_first(show):
    page = show(made.fleet(20, slow=6))
    assert find(page, "h1").text == "60 results from 20 devices on 5 hosts"
    assert red_columns(page) == [True] + [False] * 19
    assert point_at_first_column(page) == "node2:2, add (cuda): +10.0%"
    assert page.find_elements("css selector", ".job") == []


def test_before_against_after(show):
    page = show(made.fleet(8, slow=5, driver="2.0"), before=made.fleet(8))
    assert find(page, ".troubled .verdict").text == "1 regression in 48 pairs of times."
    assert "driver: 1.2 → 2.0" in find(page, "main").text
    assert charts(page) == ["Time after against before"]
    assert red_columns(page) == [True] + [False] * 7
    assert point_at_first_column(page) == "node2:1, add (cuda): +10.0%"


@pytest.mark.parametrize("before", [None, made.hostile_fleet()], ids=["report", "diff"])
def test_a_fleets_names_stay_text(show, before):
    page = show(made.hostile_fleet(2), before)
    assert find(page, ".heat li").get_attribute("textContent") == f"{made.MARKUP} (cuda)"
    assert point_at_first_column(page).startswith(made.MARKUP[:60])
    assert page.execute_script("return [window.pwned, document.scripts.length]") == [None, 2]
    assert page.find_elements("css selector", "img") == []


def test_names_stay_text(show):
    page = show(made.hostile())
    page.execute_script(
        "for (const each of document.querySelectorAll('details')) each.open = true; drawShown();"
    )
    assert "A fresh process, by phase" in charts(page)
    assert page.execute_script("return [window.pwned, document.scripts.length]") == [None, 2]
    assert page.find_elements("css selector", "img") == []
    assert find(page, ".job b").text == made.MARKUP
    assert find(page, "#source-0 pre").text == made.MARKUP
