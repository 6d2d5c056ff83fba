"""k8s:// through a fake kubectl, and the DaemonSet's command and probes without a cluster."""

import json
import subprocess

import pytest
import yaml

from tests.harness import BIN, ROOT, wait_until
from tests.kernels import RIGHT
from tests.service import fetch, free_address


@pytest.fixture
def operator(newcomer):
    newcomer.env["PATH"] = f"{ROOT / 'tests/fakes'}:{BIN}:{newcomer.env['PATH']}"
    newcomer.env["PODS"] = str(newcomer.folder)
    return newcomer


def test_each_running_pod_measures_and_the_others_are_named(operator, serve, job):
    for node in ("node0", "node1"):
        serve("--name", node)
    done = operator.run(job(RIGHT), "--on", "k8s://lab", "--device", "cpu", "--max-time", "1ms")
    run = json.loads(done.out)
    assert sorted(result["host"] for result in run["results"]) == ["node0", "node1"]
    assert (done.status, [failure["host"] for failure in run["failures"]]) == (3, ["node9"])
    done = operator.gpucmp("status", "--on", "k8s://lab/node[1-2]")
    assert done.out.startswith("node1,") and "node2: it has no pod" in done.err


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("k8s://empty", 3, "has no pod with the label"),
        ("k8s://other", 3, "Forbidden"),
        ("k8s://--all", 2, "is not k8s://NAMESPACE"),
    ],
)
def test_mistakes_are_named(operator, target, status, cause):
    done = operator.gpucmp("devices", "--on", target)
    assert (done.status, cause in done.err) == (status, True), done.err


def test_the_daemonsets_command_starts_and_its_probes_pass(operator, lab):
    manifest = (ROOT / "deploy/kubernetes/daemonset.yaml").read_text()
    metrics = free_address()
    for old, new in {
        "/run/gpucmp": operator.folder,
        "/etc/gpucmp": lab.folder / "hosts/localhost",
        "0.0.0.0:7451": lab.address,
        "0.0.0.0:7452": metrics,
    }.items():
        manifest = manifest.replace(old, str(new))
    (container,) = yaml.safe_load(manifest)["spec"]["template"]["spec"]["containers"]
    assert "nvidia.com/gpu" not in str(container["resources"])
    ready = container["readinessProbe"]["exec"]["command"]
    assert subprocess.call(ready, env=operator.env) != 0
    with subprocess.Popen(container["command"], env=operator.env) as daemon:
        try:
            wait_until(lambda: subprocess.call(ready, env=operator.env) == 0)
            assert fetch(metrics, container["livenessProbe"]["httpGet"]["path"])
            assert lab.user("alice").gpucmp("devices").status == 0
        finally:
            daemon.terminate()
