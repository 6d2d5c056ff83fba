"""Who may call a daemon, and what it records of them."""

import fcntl
import json
import os
import re
import shutil
import socket
import stat
import subprocess

import grpc
import pytest

from tests.harness import BIN, STRANGER, wait_until
from tests.kernels import RIGHT, write_job
from tests.service import Lab

LIST_JOBS = "/gpucmp.v1.BenchmarkService/ListJobs"


def identity(user):
    done = user.gpucmp("status", "--json")
    return json.loads(done.out)["user"] if done.status == 0 else done.err


def expire(lab, certificate):
    key = certificate.with_name("key.pem")
    again = ["openssl", "x509", "-x509toreq", "-in", certificate, "-key", key]
    request = subprocess.check_output([*again, "-copy_extensions", "copy"])
    sign = [
        "openssl",
        "x509",
        "-req",
        "-CA",
        lab.folder / "ca.pem",
        "-CAkey",
        lab.folder / "ca.key",
    ]
    sign += ["-copy_extensions", "copy", "-days", "-1", "-out", certificate]
    subprocess.run(sign, input=request, check=True)


def test_a_second_uid_needs_the_group(serve, stranger):
    assert "you must be in the daemon's --group" in identity(
        stranger.typing("--on", serve().address)
    )
    service = serve("--group", STRANGER)
    guest = stranger.typing("--on", service.address)
    assert stat.S_IMODE(service.path.stat().st_mode) == 0o660
    assert (identity(guest), identity(service.client)) == (str(STRANGER), "root")
    assert guest.run(write_job(stranger.folder, RIGHT)).status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--listen", "127.0.0.1:7451"], "TCP is served only with mutual TLS"),
        (["--listen", "127.0.0.1:7451", "--tls-cert", "c", "--tls-key", "k"], "only with mutual"),
        (["--admin", "no-such-user"], "write cert:no-such-user"),
        (["--group", "no-such-group"], "this host has no group"),
        (["--job-memory", "150%"], "up to 100%"),
        (["--listen", "unix:/no-such-folder/s"], "/no-such-folder does not exist"),
        (["--job-time", "5"], "with its unit"),
    ],
)
def test_the_daemon_refuses_to_start(newcomer, flags, message):
    command = [BIN / "gpucmpd", "--listen", f"unix:{newcomer.folder}/s", *flags]
    done = subprocess.run(command, env=newcomer.env, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("fault", ["expired", "another's key", "a user's", "readable"])
def test_the_daemon_names_what_is_wrong_with_its_certificate(newcomer, serve, lab, fault):
    host, alice = lab.folder / "hosts/localhost", lab.folder / "users/alice"
    message = {
        "expired": r'localhost/cert.pem \("localhost"\) expired',
        "another's key": "does not belong to the key",
        "a user's": "is not one for a host",
        "readable": "users' kernels could read",
    }[fault]
    if fault == "expired":
        expire(lab, host / "cert.pem")
    elif fault == "readable":
        newcomer.env["GPUCMP_SANDBOX_READ"] = str(lab.folder)
    else:
        shutil.copy(alice / ("cert.pem" if fault == "a user's" else "key.pem"), host)
    with pytest.raises(AssertionError, match=message):
        serve(*lab.flags())


def test_a_certificate_is_the_identity(newcomer, serve, lab, tmp_path):
    serve(*lab.flags(), "--admin", "cert:alice")
    alice, bob = lab.user("alice"), lab.user("bob")
    assert (identity(alice), identity(bob)) == ("cert:alice", "cert:bob")
    assert (bob.gpucmp("drain").status, alice.gpucmp("drain").status) == (3, 0)
    for key in lab.folder.rglob("*key*"):
        assert stat.S_IMODE(key.stat().st_mode) == 0o600
    newcomer.env["XDG_CONFIG_HOME"] = str(tmp_path)
    newcomer.env["https_proxy"] = newcomer.env["grpc_proxy"] = f"http://{lab.address}"
    by_name = newcomer.typing("--on", lab.address.replace("127.0.0.1", "localhost"))
    assert f"there is no {tmp_path}/gpucmp/cert.pem" in identity(by_name)
    shutil.copytree(lab.certificate("bob").parent, tmp_path / "gpucmp")
    assert identity(by_name) == "cert:bob"


def test_errors_say_which_certificate_and_why(newcomer, serve, lab, tmp_path):
    assert "is gpucmpd listening there?" in identity(lab.user("alice"))
    serve(*lab.flags())
    other = Lab(newcomer, tmp_path / "other", "mallory")
    mallory = newcomer.typing("--on", lab.address, "--tls-cert", other.certificate("mallory"))
    assert re.search(
        'host\'s certificate \\("localhost"\\) was issued by .* not the CA in .*/mallory/ca.pem',
        identity(mallory),
    )
    assert re.search(
        "does not accept the certificate .*/mallory/cert.pem: its --tls-client-ca lacks the issuer",
        identity(mallory.typing("--tls-ca", lab.folder / "ca.pem")),
    )
    expire(lab, lab.certificate("bob"))
    assert 'bob/cert.pem ("bob") expired' in identity(lab.user("bob"))


def test_a_host_under_another_name(serve, lab):
    lab.address = lab.address.replace("127.0.0.1", "127.0.0.2")
    serve(*lab.flags())
    assert 'is not for the name "127.0.0.2"' in identity(lab.user("alice"))


@pytest.mark.parametrize("shown", ["valid", "no TLS", "none", "expired", "foreign", "a host's"])
def test_the_daemon_itself_checks_certificates(newcomer, serve, lab, channel, tmp_path, shown):
    serve(*lab.flags())
    folder = lab.certificate("alice").parent
    if shown == "expired":
        expire(lab, folder / "cert.pem")
    elif shown == "foreign":
        folder = Lab(newcomer, tmp_path / "other", "alice").certificate("alice").parent
    elif shown == "a host's":
        folder = lab.folder / "hosts/localhost"
    own = [] if shown == "none" else [folder / "key.pem", folder / "cert.pem"]
    tls = grpc.ssl_channel_credentials(*(f.read_bytes() for f in [lab.folder / "ca.pem", *own]))
    call = channel(lab.address, None if shown == "no TLS" else tls).unary_unary(LIST_JOBS)
    assert (call.future(b"").code() == grpc.StatusCode.OK) == (shown == "valid")


def test_one_user_is_revoked_without_a_restart(newcomer, serve, lab, tmp_path):
    service = serve(*lab.flags())
    assert "add --revoke bob" in newcomer.gpucmp("certs", lab.folder, "--user", "bob").err
    # Bob has been handed two certificates, and the folder has neither.
    for name in ("first", "second"):
        lab.certificate("bob").parent.rename(lab.folder / "users" / name)
        more = ["--revoke", "bob"] if name == "second" else []
        assert newcomer.gpucmp("certs", lab.folder, "--user", "bob", *more).status == 0
    for name in ("first", "second"):
        assert 'your certificate "bob" has been revoked' in identity(lab.user(name))
    assert "has been revoked" in service.lines("status")[0]
    assert (identity(lab.user("alice")), identity(lab.user("bob"))) == ("cert:alice", "cert:bob")
    for text in ("", (Lab(newcomer, tmp_path / "other").folder / "ca.pem").read_text()):
        (lab.folder / "ca.pem").write_text(text)
        assert "cannot be checked" in identity(lab.user("first"))


def test_a_revoked_users_jobs_end(newcomer, serve, lab, hold):
    serve(*lab.flags())
    running = hold(lab.user("bob"))
    assert newcomer.gpucmp("certs", lab.folder, "--revoke", "bob").status == 0
    assert running.wait() == 3 and "has been revoked" in running.notes()
    assert lab.user("alice").device()["jobs"] == []


@pytest.mark.parametrize("name", ["../x", "a b", "gpu01:7451", "", "x" * 65])
def test_a_name_for_a_certificate_is_no_path(newcomer, tmp_path, name):
    assert newcomer.gpucmp("certs", tmp_path / "lab", "--user", "ok", "--user", name).status == 2
    assert list(tmp_path.iterdir()) == []


def test_each_job_has_one_audit_line_that_it_cannot_forge(serve, lab, job):
    service = serve(*lab.flags())
    name = r"x\" user=\"root\n2027-01-01T00:00:00.000Z job \u001b[2J"
    path = job(RIGHT, "oops", change=("[params]", f'name = "{name}"\n[params]'))
    assert "\x1b" not in lab.user("alice").gpucmp("run", path, "no-such-job").out
    first, second = service.lines("job")
    assert re.fullmatch(
        r'\S+ job user="cert:alice" from="ipv4:127.0.0.1:\d+" '
        r'job="x\\" user=\\"root\\n.*\\033\[2J" '
        r'source="\w{32}" outcome="0:OK,BUILD_FAILED" seconds="[\d.]+"',
        first,
    )
    assert 'refused="invalid"' in second


def test_a_stalled_log_costs_lines_but_no_job(newcomer):
    reader, writer = os.pipe()
    address = f"unix:{newcomer.folder}/s"
    owner = newcomer.typing("--on", address)
    command = [BIN / "gpucmpd", "--listen", address]
    with subprocess.Popen(command, env=newcomer.env, stderr=writer) as daemon:
        try:
            assert b"listening" in os.read(reader, 4096)
            full = os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
            assert [owner.run("empty").status for _ in range(2)] == [0, 0]
            assert len(os.read(reader, full)) == full
            owner.run("empty")
            assert b'lines_lost="2"' in os.read(reader, 4096)
        finally:
            daemon.terminate()
    os.close(reader)
    os.close(writer)


def test_too_large_a_request(serve, channel, job):
    service = serve()
    call = channel(service.address).unary_stream("/gpucmp.v1.BenchmarkService/Benchmark")
    assert call(bytes(17 << 20)).code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    path = job(*[RIGHT + '\n#include "large.h"\n' + " " * 2_000_000] * 4)
    (path.parent / "large.h").write_text(" " * 3_000_000)
    done = service.client.run(path)
    assert done.status == 2 and "a job takes at most 16 MiB" in done.err


def test_too_many_connections_lock_out_only_their_origin(serve, stranger):
    service = serve("--group", STRANGER)
    sockets = [socket.socket(socket.AF_UNIX) for _ in range(256)]
    for one in sockets:
        one.connect(str(service.path))
    assert "at most 256 connections from uid 0" in identity(service.client)
    assert identity(stranger.typing("--on", service.address)) == str(STRANGER)
    assert service.client.gpucmp("drain").status == 0
    for one in sockets:
        one.close()
    wait_until(lambda: identity(service.client) == "root")
