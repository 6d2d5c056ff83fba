"""Inputs and expected outputs from files, and outputs to files."""

import numpy as np
import pytest

from tests.pairs import RUNNING, launch, outputs, write_pair

X = np.arange(64, dtype=np.float32)


def doubling(folder, file="x.npy", more="", count=64):
    return write_pair(
        folder,
        f'[data]\nx = {{ type = "float", file = "{file}" }}\n'
        f'y = {{ type = "float", count = {count}, role = "out"{more} }}\n'
        + launch("x", "y", threads=count),
        "KERNEL k(GLOBAL const float* x, GLOBAL float* y) { y[ID] = 2 * x[ID]; }",
    )


@pytest.mark.parametrize(
    "array", [X, X.reshape(4, 16), X.view(np.complex64), np.asfortranarray(X.reshape(64, 1))]
)
@pytest.mark.parametrize("file", ["x.NPY", "x.bin"])
def test_npy_and_raw_files_give_their_values(user, tmp_path, array, file):
    with (tmp_path / file).open("wb") as out:
        np.lib.format.write_array(out, array, (2, 0)) if file == "x.NPY" else array.tofile(out)
    assert all((y == 2 * X).all() for y in outputs(user, doubling(tmp_path, file), "y")[1])


def test_a_file_of_many_pieces_is_sent_once_and_anew_when_it_changes(serve, tmp_path):
    service, count = serve(), 5_000_000
    job = doubling(tmp_path, count=count)
    for seed, uploads in ((1, 1), (1, 1), (2, 2)):
        x = np.random.default_rng(seed).random(count, np.float32)
        np.save(tmp_path / "x.npy", x)
        assert all((y == 2 * x).all() for y in outputs(service.client, job, "y")[1])
        assert len(service.lines("upload")) == uploads


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (X.astype(np.float64), 'holds double values, but "x" is of float'),
        (X.astype(np.int32), '.astype("float32")'),
        (X.astype(">f4"), "is big-endian"),
        (X.reshape(8, 8).T, "is in Fortran's order"),
        (X.astype(str), "which no kernel takes"),
        (X.astype(object), "holds Python's objects"),
        (np.zeros(64, "f4,u1"), "holds records of 5 bytes"),
        (np.zeros(64, [("id", "i4")]), "records of other types"),
        (X[:0], "holds no values"),
    ],
)
def test_an_array_that_would_be_misread_is_refused(user, tmp_path, array, cause):
    np.save(tmp_path / "x.npy", array)
    done = user.run(doubling(tmp_path))
    assert done.status == 2 and "job.toml:2: " in done.err and cause in done.err


def test_a_file_that_is_no_array_is_refused(user, tmp_path):
    np.save(tmp_path / "x.npy", X)
    whole = (tmp_path / "x.npy").read_bytes()
    for name, content, cause in (
        ("x.npy", whole[:-4], "is not a whole .npy file"),
        ("x.npy", whole[:20], "is not a whole .npy file"),
        ("x.npy", whole * 2, "more than one array"),
        ("x.npy", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("x.csv", b"1,2\n", "numpy.save()"),
        ("x.dat", b"1.0e+00\n2.0e+00\n", "is text"),
        ("x.bin", b"12345", "holds 5 bytes"),
        ("x.bin", b"", "holds 0 bytes"),
    ):
        (tmp_path / name).write_bytes(content)
        done = user.run(doubling(tmp_path, name))
        assert done.status == 2 and cause in done.err


def test_records_must_have_the_structs_fields(user, tmp_path):
    job = write_pair(
        tmp_path,
        """[data]
        y = { type = "double", count = 64, role = "out" }
        s = { file = "s.npy", fields = [{ type = "int" }, { type = "double", count = 2 }] }
        """
        + launch("s", "y"),
        """typedef struct { int id; double at[2]; } S;
        KERNEL k(GLOBAL S* s, GLOBAL double* y) { y[ID] = s[ID].id + s[ID].at[1]; }""",
    )
    records = np.zeros(64, np.dtype([("id", "i4"), ("at", "f8", 2)], align=True))
    records["id"], records["at"][:, 1] = X, 0.5
    np.save(tmp_path / "s.npy", records)
    assert all((y == X + 0.5).all() for y in outputs(user, job, "y")[1])
    for wrong in (np.zeros(192), np.zeros(64, np.dtype("f8,f8,i4", align=True))):
        np.save(tmp_path / "s.npy", wrong)
        done = user.run(job)
        assert done.status == 2 and "the same fields in the same order" in done.err


def test_an_expected_output_catches_what_all_variants_get_wrong(user, tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", 2 * X + (X == 40))
    done = user.run(doubling(tmp_path, more=', expect = "y.npy"'))
    assert done.status == 1
    for name in RUNNING:
        assert (
            "differs in 1 of 64 values, first at element 40" in done.variants[name]["findings"][0]
        )
    assert user.run(doubling(tmp_path, more=', expect = "y.npy", atol = 1')).status == 0


def test_saved_outputs_stay_in_their_folder_and_spare_the_jobs_files(user, tmp_path):
    folder = tmp_path / "job"
    job = doubling(folder, "job.opencl.y.npy")
    np.save(folder / "job.opencl.y.npy", X)
    assert user.run(job, "--save-outputs", folder).status == 0
    assert (np.load(folder / "job.opencl.y.npy") == X).all()
    assert (np.load(folder / "job.opencl.y.2.npy") == 2 * X).all()
    job.write_text('name = "../x y"\n' + job.read_text())
    assert user.run(job, "--save-outputs", tmp_path / "out").status == 0
    assert (tmp_path / "out/%2E.%2Fx%20y.opencl.y.npy").exists()
    done = user.run(job, "--save-outputs", job)
    assert done.status == 2 and "--save-outputs: cannot write" in done.err


def test_outputs_are_saved_once_when_another_variant_faults(user, job, tmp_path):
    done = user.run(job("y[i] = i;", "y[(long)n << 30] = 1;"), "--save-outputs", tmp_path / "out")
    assert done.status == 3
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["job.a.y.npy"]


def test_a_daemon_limits_data_and_makes_room(serve, tmp_path):
    client = serve("--data-space", "1Mi").client
    for seed, count, status in ((1, 200_000, 0), (2, 200_000, 0), (3, 300_000, 3)):
        np.save(tmp_path / "x.npy", np.full(count, seed, np.float32))
        done = client.run(doubling(tmp_path))
        assert done.status == status and ("--data-space" in done.err) == (status == 3)


def test_users_share_no_data_and_jobs_send_none_from_elsewhere(serve, lab, tmp_path):
    service = serve(*lab.flags())
    np.save(tmp_path / "x.npy", X)
    job = doubling(tmp_path / "job", "../x.npy")
    done = lab.user("alice").run(job)
    assert done.status == 2 and "add --allow" in done.err
    for name in ("alice", "bob"):
        assert lab.user(name).run(job, "--allow", tmp_path).status == 0
    assert len(service.lines("upload")) == 2
