"""The metrics endpoint, by itself and as a real Prometheus sees it."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest

from tests.harness import ROOT, read_proc, wait_until
from tests.kernels import RIGHT, WILD
from tests.service import fetch, free_address

ALERTS = ROOT / "deploy/prometheus/alerts.yml"
needs_prometheus = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")


@pytest.fixture
def service(serve):
    address = free_address()
    service = serve("--metrics", address)
    service.metrics = address
    return service


def values(service, name, label):
    """The series of a metric that are not 0, by one of their labels."""
    pattern = rf'^gpucmp_{name}{{.*\b{label}="(.*?)".*}} (\S+)$'
    found = re.findall(pattern, fetch(service.metrics, "/metrics"), re.MULTILINE)
    return {key: float(value) for key, value in found if float(value) != 0}


def test_jobs_are_counted_without_anything_that_a_user_wrote(service, job, hold):
    client = service.client.typing("--device", "cpu")
    for bodies in ([RIGHT], [RIGHT], [RIGHT, "y[i] = 1;"], ["oops"], [WILD]):
        client.run(job(*bodies, change=("[params]", 'name = "secret"\n[params]')), "--max-time=1ms")
    client.run("copy", "--set", "secret=1")
    outcomes = {"ok": 2, "wrong": 1, "build_failed": 1, "faulted": 1, "refused": 1}
    assert values(service, "jobs_total", "outcome") == outcomes
    assert values(service, "programs_total", "origin") == {"compiled": 2, "memory_cache": 2}
    assert list(values(service, "worker_restarts_total", "device").values()) == [1]
    other = hold(client)
    assert list(values(service, "queue_jobs", "device").values()) == [1]
    assert "running" in values(service, "device_state", "state")
    text = fetch(service.metrics, "/metrics")
    assert "secret" not in text and "root" not in text
    other.kill()
    wait_until(lambda: "incomplete" in values(service, "jobs_total", "outcome"))
    service.client.gpucmp("drain")
    assert client.run("copy").status == 3
    assert values(service, "device_state", "state") == {"drained": 1}
    assert values(service, "jobs_total", "outcome")["drained"] == 1


def test_unequal_work_is_counted_as_wrong(service, job):
    path = job(RIGHT, RIGHT, change=('"out"', '"scratch"'))
    path.write_text(path.read_text() + "launch = { threads = [512] }\n")
    assert service.client.run(path, "--device", "cpu", "--max-time=1ms").status == 1
    assert values(service, "jobs_total", "outcome") == {"wrong": 1}


def test_only_a_check_gives_figures(service, channel):
    service.client.run("fp32", "--max-time", "1ms")
    # A BenchmarkRequest with builtin "empty" and health_check.
    call = channel(service.address).unary_stream("/gpucmp.v1.BenchmarkService/Benchmark")
    assert list(call(b"\x0a\x05empty\x40\x01"))
    assert values(service, "check_seconds", "kernel") == {}
    # A disturbed kernel has no figure.
    wait_until(lambda: service.client.gpucmp("check").status == 0, seconds=120)
    kernels = {"stream-triad": 1, "fp32": 1, "matrix-product": 1}
    assert values(service, "check_passed", "kernel") == kernels
    assert values(service, "check_seconds", "kernel").keys() == kernels.keys()


def test_no_port_is_opened_unasked(serve):
    pid = serve().process.pid
    links = subprocess.check_output(["ls", "-l", f"/proc/{pid}/fd"], text=True)
    tcp = (read_proc(pid, "net/tcp") + read_proc(pid, "net/tcp6")).decode().split()
    assert set(re.findall(r"socket:\[(\d+)", links)).isdisjoint(tcp)


def test_a_port_that_is_taken_is_an_error(service, serve):
    with pytest.raises(AssertionError, match="already in use"):
        serve("--metrics", service.metrics)


@needs_prometheus
def test_the_rules_fire_when_they_should():
    subprocess.run(["promtool", "check", "rules", ALERTS], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/deploy/alerts_test.yml"], check=True)


@needs_prometheus
def test_prometheus_scrapes_all_that_the_rules_use(service, tmp_path):
    wait_until(lambda: service.client.gpucmp("check").status == 0, seconds=120)
    text = fetch(service.metrics, "/metrics")
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    scrape = {"job_name": "gpucmpd", "static_configs": [{"targets": [service.metrics]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}
    (tmp_path / "config.yml").write_text(json.dumps({**config, "rule_files": [str(ALERTS)]}))
    address = free_address()

    def series(name):
        with suppress(OSError):
            return json.loads(fetch(address, f"/api/v1/query?query={quote(name)}"))["data"][
                "result"
            ]

    flags = [
        "--config.file=config.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address",
        address,
    ]
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path) as prometheus:
        try:
            wait_until(lambda: series('up{job="gpucmpd"} == 1'))
            names = set(re.findall(r"gpucmp_\w+", ALERTS.read_text()))
            assert names and all(map(series, names))
        finally:
            prometheus.terminate()
