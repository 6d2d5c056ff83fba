"""Launches in a row, and all that a kernel can be given. With a GPU these run in both APIs."""

import numpy as np
import pytest

from tests.pairs import RUNNING, launch, outputs, write_pair

Y = 'y = { type = "float", count = 64, role = "out" }\n'


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_a_loop_with_a_swap_and_a_setup(user, tmp_path, steps):
    job = write_pair(
        tmp_path,
        f"""[params]
        steps = {steps}
        [data]
        a = {{ type = "int", count = 64, role = "inout", fill = "i" }}
        b = {{ type = "int", count = 64, role = "scratch" }}
        t = {{ type = "int", value = "t + 1" }}
        {launch("a", table="[[setup]]", kernel="negate")}
        {launch("a", "b", "t", table="[[launch]]")}
        for = {{ t = "steps" }}
        swap = ["a", "b"]""",
        """KERNEL negate(GLOBAL int* a) { a[ID] = -a[ID]; }
        KERNEL k(GLOBAL int* a, GLOBAL int* b, int t) { b[ID] = 2 * a[(ID + 1) % 64] + t; }""",
    )
    expected = -np.arange(64)
    for t in range(steps):
        expected = 2 * np.roll(expected, -1) + t + 1
    done, found = outputs(user, job, "a")
    assert all((array == expected).all() for array in found)
    records = done.variants["opencl"]["launches"]
    assert [(record["setup"], record["count"]) for record in records] == [(True, 1), (False, steps)]


def test_a_loops_body_shrinks_to_no_threads(user, tmp_path):
    loop = "for = { j = 3 }\n"
    job = write_pair(
        tmp_path,
        '[data]\ny = { type = "int", count = 64, role = "inout", fill = 1 }\n'
        + launch("y", table="[[launch]]", threads="64 - 32 * j", kernel="twice") + loop
        + launch("y", table="[[launch]]") + loop,
        "KERNEL twice(GLOBAL int* y) { y[ID] *= 2; }\nKERNEL k(GLOBAL int* y) { y[ID] += 1; }",
    )  # fmt: skip
    assert all(list(array) == [8] * 32 + [5] * 32 for array in outputs(user, job, "y")[1])


def test_each_kernel_has_its_share(user, tmp_path):
    job = write_pair(
        tmp_path,
        f"""[data]
        {Y}few = {{ type = "int", value = 10000 }}
        many = {{ type = "int", value = 90000 }}
        {launch("y", "few", table="[[launch]]")}{launch("y", "many", table="[[launch]]")}""",
        """KERNEL k(GLOBAL float* y, int n) {
          float v = ID; while (n--) v = v * 0.5f + 1; y[ID] = v; }""",
    )
    done = user.run(job)
    for name in RUNNING:
        few, many = (record["share"] for record in done.variants[name]["launches"])
        assert few + many == pytest.approx(1) and few < many
    assert "launches  share" in user.gpucmp("run", job).out


def test_fills(user, tmp_path):
    job = write_pair(
        tmp_path,
        f"""[params]
        n = 7
        [data]
        x = {{ type = "int", count = "64Ki", fill = "i % n == 0 ? -i / 2 : 1000 + 10 * random()" }}
        y = {{ type = "int", count = "64Ki", role = "out" }}
        {launch("x", "y", threads="64Ki")}""",
        "KERNEL k(GLOBAL int* x, GLOBAL int* y) { y[ID] = x[ID]; }",
    )
    first, *others = outputs(user, job, "y")[1] + outputs(user, job, "y")[1]
    assert all((first == other).all() for other in others)
    assert (first[::7] == -np.arange(0, 65536, 7) // 2).all()
    assert set(first[1::7]) == set(range(1000, 1010))
    job.write_text(job.read_text().replace("-i / 2", "1 / (i - 14)"))
    done = user.run(job)
    assert done.status == 2 and "job.toml:4: data.x.fill is inf at i = 14" in done.err


def test_structs_and_vectors(user, tmp_path):
    job = write_pair(
        tmp_path,
        f"""[data]
        p = {{ fields = [{{ type = "char", value = -3 }}, {{ type = "double", value = 0.5 }},
                         {{ type = "short", count = 2, value = [4, 5] }}] }}
        v = {{ type = "float3", value = [1, 2, 3] }}
        s = {{ count = 64, role = "inout", fields = [{{ type = "uchar", fill = "i" }},
                                                     {{ type = "float2", fill = "2 * i" }}] }}
        {launch("p", "v", "s")}""",
        """typedef struct { signed char c; double d; short s[2]; } P;
        typedef struct { unsigned char tag; float2 f; } S;
        KERNEL k(P p, float3 v, GLOBAL S* s) {
          s[ID].f.y += p.c + p.d + p.s[1] * v.z + s[ID].tag; }""",
    )
    layout = np.dtype({"names": ["tag", "f"], "formats": ["u1", "2f4"], "offsets": [0, 8]})
    for array in outputs(user, job, "s")[1]:
        assert array.view(layout)["f"].tolist() == [[2 * i, 3 * i + 12.5] for i in range(64)]
    job.write_text(job.read_text().replace('"double"', '"float"'))
    done = user.run(job)
    assert done.status == 2 and "it has 12 bytes, not 24" in done.err


def test_halves(user, tmp_path):
    job = write_pair(
        tmp_path,
        f'[data]\nx = {{ type = "half", count = 64, fill = "i / 8" }}\n'
        f'y = {{ type = "half", count = 64, role = "out" }}\n{launch("x", "y")}',
        """#ifdef __CUDACC__
        #include <cuda_fp16.h>
        KERNEL k(const __half* x, __half* y) { y[ID] = __float2half(__half2float(x[ID]) + 1); }
        #else
        KERNEL k(GLOBAL const half* x, GLOBAL half* y) {
          vstore_half(vload_half(ID, x) + 1, ID, y); }
        #endif""",
    )
    for array in outputs(user, job, "y")[1]:
        assert array.dtype == np.float16 and (array == np.arange(64) / 8 + 1).all()


def test_local_memory_and_constants(user, tmp_path):
    job = write_pair(
        tmp_path,
        f"""[data]
        {Y}w = {{ type = "float", count = 2, fill = "i + 3" }}
        tile = {{ type = "float", local = 32 }}
        {launch("y")}shared_bytes = 128
        symbols = {{ w = "w" }}""",
        """#ifdef __CUDACC__
        __constant__ float w[2];
        extern __shared__ float tile[];
        #define WAIT __syncthreads()
        KERNEL k(float* y)
        #else
        #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
        KERNEL k(__local float* tile, __constant float* w, GLOBAL float* y)
        #endif
        { tile[ID % 32] = ID * w[1]; WAIT; y[ID] = tile[31 - ID % 32]; }""",
        opencl='launch = { args = ["tile", "w", "y"] }',
    )
    assert all(
        list(array) == [4 * (i ^ 31) for i in range(64)] for array in outputs(user, job, "y")[1]
    )


def test_partial_results_are_compared_by_their_sum(user, tmp_path):
    job = write_pair(
        tmp_path,
        '[params]\nn = 64\n[data]\nn = { type = "int", value = "n" }\n'
        'y = { type = "float", count = "n", role = "out", compare = "sum" }\n'
        + launch("y", "n", threads="n"),
        "KERNEL k(GLOBAL float* y, int n) { y[ID] = TOTAL / n; }",
        cuda='options = "-DTOTAL=1.0f"',
        opencl='options = "-DTOTAL=1.0f"\nparams = { n = 96 }',
    )
    for total, outcome in (("1.0f", "CLOSE"), ("1.01f", "DIFFERENT")):
        other = tmp_path / "other.toml"
        other.write_text(
            f'{job.read_text()}[variants.b]\nsource = "k.cl"\noptions = "-DTOTAL={total}"'
        )
        other.write_text(
            other.read_text().replace(
                '[variants.cuda]\nsource = "k.cu"',
                '[variants.a]\nsource = "k.cl"\nparams = { n = 32 }',
            )
        )
        assert [pair["outputs"] for pair in user.run(other).result["comparisons"]] == [
            "CLOSE",
            outcome,
        ]
    assert user.run(job).status == 0


def test_a_flags_macro_that_the_source_overrides_is_an_error(user, tmp_path):
    code = "#define V 5\nKERNEL k(GLOBAL float* y) { y[ID] = V; }"
    keys = 'options = "-DV=7"'
    done = user.run(write_pair(tmp_path, f"[data]\n{Y}{launch('y')}", code, keys, keys))
    assert done.status == 2
    assert all("the job defines V" in done.variants[name]["message"] for name in RUNNING)


def test_printf_reaches_neither_stream(user, tmp_path):
    code = 'KERNEL k(GLOBAL float* y) { printf("}{ noise %d\\n", ID); y[ID] = 1; }'
    done = user.gpucmp(
        "run", write_pair(tmp_path, f"[data]\n{Y}{launch('y')}", code), "--max-time", "50ms"
    )
    assert done.status == 0 and "noise" not in done.out + done.err


def test_sources_as_editors_save_them(newcomer, tmp_path):
    folder = tmp_path / "Größe à l'été"
    job = write_pair(
        folder,
        f"[data]\n{Y}{launch('y')}",
        '#include "my size.h"\nKERNEL k(GLOBAL float* y) { y[ID] = HALF; }',
    )
    (folder / "my size.h").write_text("#define HALF 0.5f")
    for name in ("k.cu", "k.cl", "my size.h"):
        text = b"\xef\xbb\xbf// caf\xe9\n" + (folder / name).read_bytes()
        (folder / name).unlink()
        (folder / name.replace("k.c", "K.C").replace("Cu", "CU").replace("Cl", "CL")).write_bytes(
            text.replace(b"\n", b"\r\n")
        )
    text = job.read_text().replace("k.cu", "K.CU").replace("k.cl", "K.CL")
    job.write_text(text, encoding="utf-8-sig", newline="\r\n")
    newcomer.env["LC_ALL"] = "de_DE.UTF-8"
    assert all((array == 0.5).all() for array in outputs(newcomer, job, "y")[1])
