"""The service as other programs use it, with the very commands of docs/api.md."""

import json
import os
import subprocess

import pytest

from tests.harness import BIN, ROOT, TOOLS, documented
from tests.kernels import RIGHT, write_job

needs_tools = pytest.mark.skipif(not (TOOLS / "buf").exists(), reason="needs buf and grpcurl")
SLOW = (
    "float s = x[i]; for (int j = 0; j < 20000; ++j) s = s * 0.5f + 1; y[i] = 2 * x[i] + (s < 0);"
)


def shell(line, service, folder):
    for old, new in {
        "/run/gpucmp/gpucmp.sock": service.path,
        "/usr/include": ROOT / "proto",
        "/usr/share/gpucmp": ROOT / "deploy",
    }.items():
        line = line.replace(old, str(new))
    env = {**os.environ, "PATH": f"/usr/bin:/bin:{TOOLS}"}
    return subprocess.check_output(line, shell=True, cwd=folder, env=env, text=True)


@needs_tools
def test_the_protos_pass_buf_lint():
    subprocess.run([TOOLS / "buf", "lint", ROOT / "proto"], check=True)


@needs_tools
def test_grpcurl_runs_a_built_in_job(serve, tmp_path):
    text = shell(documented("api.md", "grpcurl"), serve(), tmp_path)
    result = json.loads(text[text.rindex("\n{\n") :])["result"]
    assert (result["job"], result["variants"][1]["status"]) == ("vector-add", "OK")


def test_the_python_client_runs_a_built_in_job(serve, tmp_path):
    assert len((ROOT / "deploy/api/client.py").read_text().splitlines()) <= 20
    service = serve()
    shell(documented("api.md", "protoc"), service, tmp_path)
    lines = shell(documented("api.md", "PYTHONPATH"), service, tmp_path).splitlines()
    assert lines[1].startswith("opencl: ") and lines[1].endswith(" µs")


@pytest.mark.parametrize(
    ("before", "after", "folder", "status"),
    [
        (SLOW, RIGHT, "k", 0),
        (RIGHT, SLOW, "k", 1),
        (RIGHT, SLOW, "renamed k", 1),
        (RIGHT, "oops", "k", 2),
        ("oops", RIGHT, "k", 3),
        (None, RIGHT, "k", 0),
    ],
)
def test_the_gate_passes_only_what_it_knows_to_be_no_worse(
    user, tmp_path, before, after, folder, status
):
    env = {**user.env, "PATH": f"{BIN}:{user.env['PATH']}", "THRESHOLD": "100%"}
    named = ("[params]", 'name = "k"\n[params]')
    if before:
        write_job(tmp_path / "k", before, change=named)
    commit = "git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m base"
    subprocess.run(f"git init -q && git add . && {commit}", shell=True, cwd=tmp_path, check=True)
    if folder != "k":
        subprocess.run(["git", "mv", "k", folder], cwd=tmp_path, check=True)
    write_job(tmp_path / folder, after, change=named)
    gate = [ROOT / "deploy/ci/regression-gate", "HEAD", f"{folder}/job.toml"]
    assert subprocess.call(gate, cwd=tmp_path, env=env) == status
