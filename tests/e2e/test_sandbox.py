"""What a job cannot reach. Every target is one that the test has made."""

import ctypes
import errno
import os
import platform
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.harness import STRANGER, User
from tests.kernels import RIGHT, write_job

SECRET = "swordfish"

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="makes x86-64 system calls")

# On a CPU device a kernel is native code. PoCL 5 aborts on inline assembly, so this is in bytes:
# mov rax, rdi; mov rdi, rsi; mov rsi, rdx; mov rdx, rcx; syscall; ret
# PoCL links only calls of LLVM's own names, and \01 gives the bytes that name in the binary alone.
SYSCALL = r"""
static __constant uchar code[] __asm__("\01llvm.gate") __attribute__((used, section(".text"))) = {
  0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0x48, 0x89, 0xd6, 0x48, 0x89, 0xca, 0x0f, 0x05, 0xc3};
long enter(long, long, long, long) __asm__("llvm.gate");
#define CALL(number, a, b, c) (code[i & 7] ? enter(number, (long)(a), (long)(b), (long)(c)) : 0)
"""
WRITE, OPEN, SOCKET, CONNECT, KILL, CHMOD = 1, 2, 41, 42, 62, 90


def succeeds(user, job, call, data=b""):
    """Whether a kernel's system call, which may use the bytes `data`, succeeds."""
    array = ", ".join(map(str, data + b"\0"))
    body = f"{SYSCALL} uchar data[] = {{{array}}}; y[i] = i == 0 && {call} >= 0;"
    done = user.run(job("y[i] = 0;", body), "--device", "cpu", "--max-time", "1ms")
    assert done.variants["b"]["status"] == "OK", done.err
    return {"DIFFERENT": True, "IDENTICAL": False}[done.comparison["outputs"]]


@pytest.fixture(scope="module")
def unconfined(user):
    """Shows that an attempt fails because of the sandbox, and not by itself."""
    other = User(user.folder, Path(user.env["HOME"]), GPUCMP_SANDBOX="off")
    assert other.run("copy").result["sandboxed"] is False
    assert user.run("copy").result["sandboxed"] is True
    return other


@pytest.mark.parametrize("place", [None, "/dev/shm"])
def test_an_include_of_a_file_outside_the_job(user, unconfined, job, place):
    with tempfile.NamedTemporaryFile("w", dir=place) as file:
        print(f"#error {SECRET}", file=file, flush=True)
        path = job(f'\n#include "{file.name}"\n')
        done = user.run(path)
        assert done.variants["a"]["status"] == "BUILD_FAILED"
        assert SECRET not in done.out + done.err
        assert SECRET in unconfined.run(path).out


@on_x86
@pytest.mark.parametrize(
    "call",
    [
        f"CALL({OPEN}, data, {os.O_RDONLY}, 0)",
        f"CALL({OPEN}, data, {os.O_WRONLY}, 0)",
        f"CALL({OPEN}, data, {os.O_RDONLY | os.O_TRUNC}, 0)",
        f"CALL({CHMOD}, data, 0666, 0)",
    ],
)
def test_a_kernel_touches_no_file(user, unconfined, job, tmp_path, call):
    file = tmp_path / "secret"
    file.write_text(SECRET)
    file.chmod(0o600)
    assert not succeeds(user, job, call, bytes(file))
    assert (file.read_text(), file.stat().st_mode & 0o777) == (SECRET, 0o600)
    assert succeeds(unconfined, job, call, bytes(file))


@on_x86
@pytest.mark.parametrize("family", [socket.AF_UNIX, socket.AF_INET])
def test_a_kernel_reaches_no_socket(user, unconfined, job, family):
    with socket.socket(family) as server, tempfile.TemporaryDirectory() as folder:
        if family == socket.AF_UNIX:
            server.bind(f"{folder}/s")
            address = f"{folder}/s".encode()
        else:
            server.bind(("127.0.0.1", 0))
            address = server.getsockname()[1].to_bytes(2) + socket.inet_aton("127.0.0.1") + bytes(8)
        server.listen(4096)
        server.setblocking(False)
        address = family.to_bytes(2, "little") + address
        call = f"CALL({CONNECT}, CALL({SOCKET}, {family:d}, 1, 0), data, {len(address)})"
        assert not succeeds(user, job, call, address)
        with pytest.raises(BlockingIOError):
            server.accept()
        assert succeeds(unconfined, job, call, address)


@on_x86
def test_a_kernel_reaches_no_other_process(user, unconfined, job):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        memory = f"/proc/{other.pid}/mem".encode()
        for call in (f"CALL({KILL}, {other.pid}, 0, 0)", f"CALL({OPEN}, data, 0, 0)"):
            assert not succeeds(user, job, call, memory)
            assert succeeds(unconfined, job, call, memory)


@on_x86
def test_a_kernel_that_talks_to_the_daemon_only_fails_itself(user, job):
    body = f"{SYSCALL} int junk[] = {{4, -1}}; if (i == 0) CALL({WRITE}, 3, junk, 8); {RIGHT}"
    done = user.run(job(RIGHT, body), "--device", "cpu")
    assert [variant["status"] for variant in done.variants.values()] == ["OK", "FAULTED"]
    assert "sent a garbled message" in done.variants["b"]["message"]


def test_users_share_no_worker_cache_or_folder(serve, lab, job, home):
    service = serve(*lab.flags())
    alice, bob = lab.user("alice"), lab.user("bob")
    path = job('\n#include "hers.h"\n')
    (path.parent / "hers.h").write_text(f"{RIGHT} // {SECRET}")
    origins = [user.run(path).variants["a"]["cold"]["build_origin"] for user in (alice, bob, alice)]
    assert origins == ["COMPILED", "COMPILED", "MEMORY_CACHE"]
    assert bob.run("copy").status == 0
    folders = {Path(f"/proc/{pid}/cwd").readlink() for pid in service.workers()}
    assert len(folders) == 3
    # Each has a copy now, and can include only their own.
    copies = [file for folder in folders for file in folder.glob("headers/*/hers.h")]
    exits = [bob.run(job(f'\n#include "{file}"\n')).status for file in copies]
    assert sorted(exits) == [0, 2]
    assert SECRET not in service.log.read_text()


@pytest.mark.parametrize("way", ["source", "link", "include", "hidden"])
def test_a_job_file_sends_nothing_from_outside_its_folder(newcomer, serve, tmp_path, way):
    path = write_job(tmp_path / "job", RIGHT)
    kernel = path.parent / "a.cl"
    outside = kernel.rename(path.parent / ".env" if way == "hidden" else tmp_path / "k.cl")
    if way == "source":
        path.write_text(path.read_text().replace('"a.cl"', '"../k.cl"'))
    elif way == "link":
        kernel.symlink_to(outside)
    else:
        kernel.write_text(f'#include "{os.path.relpath(outside, path.parent)}"')
    service = serve()
    done = service.client.run(path)
    assert done.status == 2 and f"add --allow {outside.parent}" in done.err
    assert service.lines("job") == []
    assert service.client.run(path, "--allow", outside.parent).status == 0
    assert newcomer.run(path).status == 0
    (tmp_path / ".git").mkdir()
    assert service.client.run(path).status == (2 if way == "hidden" else 0)


def test_a_flag_outside_the_allow_list(user, job):
    path = job(RIGHT)
    path.write_text(path.read_text() + f'options = "-w -include {path}"\n')
    done = user.run(path)
    assert done.status == 2 and 'job.toml:12: the option "-include" is not among' in done.err


def hide_landlock():
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    allow, fail = 0x7FFF0000, 0x50000
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    call = seccomp.seccomp_syscall_resolve_name(b"landlock_create_ruleset")
    assert seccomp.seccomp_rule_add(rules, fail | errno.ENOSYS, call, 0) == 0
    assert seccomp.seccomp_load(rules) == 0


def test_without_landlock_only_the_owner_submits_source(serve, stranger):
    service = serve("--group", STRANGER, preexec_fn=hide_landlock)
    guest, path = stranger.typing("--on", service.address), write_job(stranger.folder, RIGHT)
    done = guest.run(path)
    assert done.status == 3 and "only built-in jobs" in done.err and "Landlock" in done.err
    assert guest.run("copy").status == 0
    assert service.client.run(path).result["sandboxed"] is False
    assert "Landlock" in guest.gpucmp("doctor").out
