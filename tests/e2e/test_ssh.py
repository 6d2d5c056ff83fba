"""ssh:// against a real sshd on loopback."""

import os
import shutil
import subprocess

import pytest

from tests.harness import BIN, wait_until
from tests.kernels import RIGHT
from tests.service import free_address

SSHD = "/usr/sbin/sshd"
pytestmark = pytest.mark.skipif(not os.path.exists(SSHD), reason="needs sshd")


@pytest.fixture
def ssh(newcomer, tmp_path):
    """The newcomer, whose SSH configuration names a host `node` with a talkative shell."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", tmp_path / key], check=True)
    port = free_address().split(":")[1]
    names = ("HOME", "XDG_RUNTIME_DIR", "GPUCMP_LOCK_DIR")
    (tmp_path / "shell").write_text(
        "".join(f"export {name}='{newcomer.env[name]}'\n" for name in names)
        + f"export PATH='{BIN}' GPUCMP_SOCKET='{newcomer.folder}/0.sock'\n"
        + 'printf "Welcome!"\neval "$SSH_ORIGINAL_COMMAND"\n'
    )
    (tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nForceCommand /bin/sh {tmp_path}/shell\n"
        "PasswordAuthentication no\nUsePAM yes\n"
    )
    (tmp_path / "config").write_text(
        f"Host node*\nHostName 127.0.0.1\nPort {port}\nIdentityFile {tmp_path}/user\n"
        f"UserKnownHostsFile {tmp_path}/known\nStrictHostKeyChecking accept-new\nRequestTTY force\n"
    )
    # ssh finds its configuration by the password file, not by $HOME.
    (tmp_path / "ssh").write_text(
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/config "$@"\n'
    )
    (tmp_path / "ssh").chmod(0o755)
    newcomer.env["PATH"] = f"{tmp_path}:{newcomer.env['PATH']}"
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    log = tmp_path / "log"
    with subprocess.Popen([SSHD, "-D", "-f", tmp_path / "sshd_config", "-E", log]) as sshd:
        wait_until(lambda: log.exists() and "listening" in log.read_text())
        yield newcomer
        sshd.terminate()


def test_a_node_needs_nothing_but_gpucmp_and_stays_warm(ssh, job):
    runs = [ssh.run(job(RIGHT), "--on", "ssh://node[1-2]", "--max-time", "1ms") for _ in range(2)]
    assert [done.status for done in runs] == [0, 0], runs[0].err
    assert runs[1].out.count('"median_ns"') == 1, "both names are one device"
    assert runs[1].variants["a"]["cold"]["build_origin"] == "MEMORY_CACHE"
    assert "only your private daemon" in ssh.gpucmp("drain", "--on", "ssh://node").out


def test_a_nodes_own_daemon_is_preferred(ssh, serve):
    service = serve("--name", "shared")
    assert ssh.gpucmp("drain", "--on", f"ssh://node{BIN}/gpucmp").status == 0
    assert service.client.device()["state"] == "DRAINED"


def test_a_killed_client_frees_the_node(ssh, serve, hold):
    service = serve()
    hold(ssh, "--on", "ssh://node").kill()
    wait_until(lambda: service.client.device()["state"] == "IDLE")


@pytest.mark.parametrize(
    ("target", "cause"),
    [("ssh://node/absent/gpucmp", "put gpucmp on the path"), ("ssh://nobody@node", "denied")],
)
def test_what_ssh_says_is_passed_on(ssh, target, cause):
    done = ssh.gpucmp("devices", "--on", target)
    assert (done.status, cause in done.err) == (3, True), done.err
