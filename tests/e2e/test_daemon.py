"""The lives of daemons and workers."""

import json
import os
import signal
import stat
import subprocess

import grpc
import pytest

from tests.harness import BIN, alive, read_proc, wait_until


def test_twenty_clients_at_once_share_one_daemon(newcomer):
    clients = [newcomer.start("run", "copy", "--json") for _ in range(20)]
    assert all(json.loads(client.communicate()[0])["results"] for client in clients)
    assert [client.returncode for client in clients] == [0] * 20
    assert (len(newcomer.daemons()), len(newcomer.workers())) == (1, 1)


def test_stop_leaves_nothing(newcomer):
    assert newcomer.gpucmp("stop").out == "No private daemon was running.\n"
    newcomer.run("copy")
    (worker,) = newcomer.workers()
    assert newcomer.gpucmp("stop").out == "Stopped 1 private daemon.\n"
    assert not alive(worker)
    assert os.listdir(newcomer.sockets) == []
    wait_until(lambda: not newcomer.daemons())
    assert newcomer.run("copy").variants["opencl"]["cold"]["build_origin"] == "DISK_CACHE"


def test_a_stale_socket_is_replaced(newcomer):
    newcomer.run("copy")
    (worker,) = newcomer.workers()
    os.kill(newcomer.daemons()[0], signal.SIGKILL)
    wait_until(lambda: not alive(worker))
    assert any(path.is_socket() for path in newcomer.sockets.iterdir())
    assert newcomer.run("copy").status == 0


def test_an_idle_daemon_goes(newcomer):
    newcomer.env["GPUCMP_IDLE_TIME"] = "300ms"
    assert newcomer.run("copy").status == 0
    wait_until(lambda: not newcomer.daemons())
    assert os.listdir(newcomer.sockets) == []


def test_the_daemon_keeps_nothing_of_its_starter(newcomer, tmp_path):
    reader, writer = os.pipe()
    newcomer.gpucmp("list", cwd=tmp_path, pass_fds=[writer])
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)
    assert os.readlink(f"/proc/{newcomer.daemons()[0]}/cwd") == "/"


def test_what_could_change_a_result_gets_its_own_daemon(newcomer):
    for count, (name, value) in zip(
        (1, 1, 2, 3),
        [("A", "1"), ("A", "2"), ("CUDA_VISIBLE_DEVICES", ""), ("SLURM_JOB_ID", "7")],
        strict=True,
    ):
        newcomer.env[name] = value
        newcomer.gpucmp("list")
        assert len(newcomer.daemons()) == count
    assert newcomer.gpucmp("stop").out == "Stopped 3 private daemons.\n"


def test_a_folder_that_others_can_write_is_refused(newcomer):
    newcomer.sockets.mkdir()
    newcomer.sockets.chmod(0o777)
    done = newcomer.gpucmp("list")
    assert done.status == 3
    assert "not a folder of yours alone" in done.err


def test_only_the_worker_loads_gpu_libraries(newcomer):
    newcomer.run("copy")
    daemon, worker = (
        read_proc(pids[0], "maps") for pids in (newcomer.daemons(), newcomer.workers())
    )
    assert b"libOpenCL" in worker
    assert b"libOpenCL" not in daemon and b"libcuda" not in daemon


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_was_finished_and_frees_the_device(newcomer, hold, tmp_path, number):
    saved = tmp_path / "saved.json"
    client = hold(newcomer, "-o", saved, "copy")
    (worker,) = newcomer.workers()
    client.send_signal(number)
    client.communicate()
    assert client.returncode == 128 + number
    run = json.loads(saved.read_text())
    assert ([r["job"] for r in run["results"]], [f["job"] for f in run["failures"]]) == (
        ["copy"],
        ["job"],
    )
    wait_until(lambda: not alive(worker))


def test_on_a_named_daemon(newcomer, serve):
    served = serve("--name", "node7").address
    assert newcomer.run("copy", "--on", served).result["host"] == "node7"
    assert newcomer.daemons() == []
    assert stat.S_IMODE(os.stat(served.removeprefix("unix:")).st_mode) == 0o600
    done = newcomer.run("copy", "--on", served + ".absent", "--on", served)
    assert (done.status, done.result["host"]) == (3, "node7")
    assert "is gpucmpd listening there?" in done.err


def test_a_daemon_takes_over_no_other_path(serve, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("data")
    orphan = serve()
    orphan.path.unlink()
    for address, message in (
        (orphan.address, "though its socket is gone"),
        (serve().address, "another program is serving"),
        (f"unix:{precious}", "not a socket"),
    ):
        done = subprocess.run(
            [BIN / "gpucmpd", "--listen", address], capture_output=True, text=True
        )
        assert done.returncode != 0 and message in done.stderr
    assert precious.read_text() == "data"


def test_health_and_reflection(serve, channel):
    channel = channel(serve().address)
    serving = b"\x08\x01"
    assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == serving
    reflect = channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    list_services, describe = b"\x3a\x00", b"\x22\x1agpucmp.v1.BenchmarkRequest"
    services, file = reflect(iter([list_services, describe]))
    assert b"gpucmp.v1.BenchmarkService" in services
    assert b"every_gpu" in file


def test_an_unknown_field_is_refused(serve, channel):
    channel = channel(serve("--name", "node7").address)
    copy, field_99 = b"\x0a\x04copy", b"\x98\x06\x01"
    call = channel.unary_stream("/gpucmp.v1.BenchmarkService/Benchmark")
    assert b"node7" in list(call(copy))[-1]
    with pytest.raises(grpc.RpcError) as error:
        list(call(copy + field_99))
    assert "gpucmp.v1.BenchmarkRequest#99" in error.value.details()
