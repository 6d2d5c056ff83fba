"""gpucmp init, from sources to a job that runs as written."""

import shutil
import tomllib

import pytest

from tests.harness import HAS_GPU
from tests.pairs import RUNNING

needs_toolkit = pytest.mark.skipif(
    not HAS_GPU and not shutil.which("nvcc"), reason="needs CUDA's compilers"
)

INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
SAXPY = f"""__global__ void saxpy(int n, float a, const float* x, float* y) {{
  {INDEX} if (i < n) y[i] += a * x[i]; }}"""
SAXPY_CL = """__kernel void saxpy_cl(__global float* y, __global const float* x,
  float alpha, uint n) {
  int i = get_global_id(0); if (i < n) y[i] += alpha * x[i]; }"""


@pytest.fixture
def init(user, tmp_path):
    """Writes the sources, and returns the job that init makes of them once it has run soundly."""

    def make(*args, **sources):
        for extension, text in sources.items():
            (tmp_path / f"k.{extension}").write_text(text)
        done = user.gpucmp("init", *(f"k.{name}" for name in sources), *args, cwd=tmp_path)
        assert done.status == 0, done.err
        text = (tmp_path / "job.toml").read_text()
        if "cl" in sources or HAS_GPU:
            done = user.run(tmp_path / "job.toml", "--max-time", "10ms", "--set", "n=256")
            assert done.status == 0, text + done.err
        if len(sources) == len(RUNNING) == 2:
            assert done.comparison["outputs"] in ("IDENTICAL", "CLOSE"), text
        return tomllib.loads(text)

    return make


@needs_toolkit
def test_names_and_types_pair_the_arguments(init, tmp_path):
    job = init(cu=SAXPY, cl=SAXPY_CL)
    assert job["launch"]["args"] == ["n", "a", "x", "y"]
    assert job["variants"]["opencl"]["launch"] == {
        "kernel": "saxpy_cl",
        "args": ["y", "x", "a", "n"],
    }
    assert [datum.get("role") for datum in job["data"].values()] == [None, None, None, "inout"]
    lines = (tmp_path / "job.toml").read_text().splitlines()
    assert all("# guess: " in line for line in lines if "type =" in line or "threads =" in line)
    assert any(line.startswith("a = ") and "opencl's alpha" in line for line in lines)


def test_one_file_with_two_axes(init):
    job = init(cl="""__kernel void t(__global int* in, __global int* out, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1);  // out[0] += 1
        out[x * h + y] = in[y * w + x]; }""")  # fmt: skip
    assert job["launch"]["threads"] == ["n", "n"]
    assert job["data"]["out"] == {"type": "int", "count": "n * n", "role": "out"}
    assert "role" not in job["data"]["in"]


@needs_toolkit
def test_kernels_in_another_order_make_a_pipeline(init):
    job = init(
        cu=f"""__global__ void rows(float* a, float* t, int n) {{
          {INDEX} t[i] = a[i * n + n - 1]; }}
        __global__ void finish(float* t, double* y) {{ {INDEX} y[i] = t[i]; }}
        __global__ void extra(char c) {{}}""",
        cl="""__kernel void finish_kernel(__global double* y, __global float* t) {
          y[get_global_id(0)] = t[get_global_id(0)]; }
        __kernel void Rows(__global float* a, __global float* t, int n) {
          int i = get_global_id(0); t[i] = a[i * n + n - 1]; }""",
    )
    assert [launch["kernel"] for launch in job["launch"]] == ["rows", "finish"]
    assert [launch["args"] for launch in job["variants"]["opencl"]["launch"]] == [
        ["a", "t", "n"],
        ["y", "t"],
    ]
    assert job["data"]["a"]["count"] == "n * n"


@needs_toolkit
def test_a_member_is_not_taken_for_a_buffer_of_its_name(init):
    job = init(
        cu="__global__ void k(float* x, float* y, int k) { y[threadIdx.y] = x[threadIdx.x + k]; }"
    )
    assert [datum.get("role", datum.get("value")) for datum in job["data"].values()] == [
        None,
        "out",
        1,
    ]


@needs_toolkit
def test_templates_constants_and_local_memory(init):
    job = init(
        "-D", "SHIFT=3",
        cu=f"""__constant__ float c_taps[4];
        template <typename T> __global__ void k(const T* x, T* y) {{
          extern __shared__ float s[]; {INDEX}
          s[threadIdx.x] = x[i]; __syncthreads(); y[i] = s[threadIdx.x ^ SHIFT] * c_taps[3]; }}""",
        cl="""__kernel void k(__global const float* x, __global float* y,
                           __constant float* taps, __local float* s) {
          int i = get_global_id(0), l = get_local_id(0);
          s[l] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = s[l ^ SHIFT] * taps[3]; }""",
    )  # fmt: skip
    assert job["launch"]["kernel"] == "k<float>"
    assert job["launch"]["symbols"] == {"c_taps": "taps"}
    assert job["launch"]["shared_bytes"] == "256 * 4"


@needs_toolkit
def test_a_whole_program_alone(init):
    job = init(cu=f"#include <stdio.h>\n{SAXPY}\nint main() {{ return cudaThreadSynchronize(); }}")
    assert (job["launch"]["kernel"], list(job["variants"])) == ("saxpy", ["cuda"])


@needs_toolkit
def test_words_of_names_and_what_is_written_decide_between_equals(init):
    job = init(
        cu=f"""__global__ void vecAdd(float* A, float* C, size_t n, int iterations) {{
          {INDEX} if (i < n) C[i] = A[i] + iterations; }}
        __global__ void vecMul(float* A, float* D, size_t n, int iterations) {{
          {INDEX} if (i < n) D[i] = A[i] * iterations; }}""",
        cl="""#define I get_global_id(0)
        __kernel void vector_mul(__global float* out, __global float* x, int n, int iters) {
          if (I < n) out[I] = x[I] * iters; }
        __kernel void vector_add(__global float* out, __global float* x, int n, int iters) {
          if (I < n) out[I] = x[I] + iters; }""",
    )
    first = job["variants"]["opencl"]["launch"][0]
    assert (first["kernel"], first["args"]) == ("vector_add", ["C", "A", "n_2", "iterations"])


@needs_toolkit
def test_sizes_come_from_the_sources_macros(init):
    job = init(
        "-D", "TILE=32", "-D", "HALF=7/2",
        cu="""#define R 1
        __constant__ float F[2 * R + 1][3];
        __constant__ float gain;
        __global__ void k(int* rgb) { __shared__ int t[TILE][TILE];
          int i = (blockIdx.x + blockIdx.y) * 32 + threadIdx.x + threadIdx.y;
          if (i == 0 && F[2][2] * gain > 0) ++rgb[0]; }""",
        cl="""__kernel void k(__global int* rgb, __constant float* F, float gain) {
          if (get_global_id(0) + get_global_id(1) == 0 && F[8] * gain > 0) ++rgb[0]; }""",
    )  # fmt: skip
    assert job["launch"]["group"] == [32, 32]
    assert job["launch"]["symbols"] == {"F": "F", "gain": "gain"}
    assert job["data"]["F"]["count"] == "(2 * 1 + 1) * 3"
    assert job["data"]["rgb"] == {"type": "int", "count": "4 * n * n", "role": "inout"}
    assert job["variants"]["cuda"]["options"] == "-DTILE=32 -DHALF=7/2"


def test_a_kernel_is_chosen_by_name(init):
    other = "\n__kernel void other(__global int* z) { z[get_global_id(0)] = 1; }"
    assert init("--kernel", "other", cl=SAXPY_CL + other)["launch"]["args"] == ["z"]


def test_it_never_overwrites_and_writes_nothing_on_an_error(user, tmp_path):
    (tmp_path / "k.cl").write_text(SAXPY_CL)
    (tmp_path / "bad.cl").write_text("__kernel void k() { N; }")
    (tmp_path / "mine.toml").write_text("mine")
    (tmp_path / "link.toml").symlink_to("nowhere")
    for args, cause in (
        (["k.cl", "-o", "mine.toml"], "exists"),
        (["k.cl", "-o", "link.toml"], "exists"),
        (["bad.cl"], "-D NAME=VALUE"),
        (["missing.cu"], "cannot read missing.cu"),
        (["mine.toml"], "is not named .cu"),
        (["k.cl", "--kernel", "saxpy"], 'did you mean "saxpy_cl"?'),
    ):
        done = user.gpucmp("init", *args, cwd=tmp_path)
        assert done.status == 2 and cause in done.err
    assert len(list(tmp_path.iterdir())) == 4 and (tmp_path / "mine.toml").read_text() == "mine"


@pytest.mark.parametrize("name", ["kernels - Copy", "l'été", "my kernels", "$(x),y"])
def test_a_header_beside_an_ordinary_folder(user, tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / "k.h").write_text(SAXPY_CL)
    (tmp_path / name / "own.h").write_text('#include "../k.h"')
    (tmp_path / name / "k.cl").write_text('#include "own.h"')
    done = user.gpucmp("init", "k.cl", cwd=tmp_path / name)
    assert done.status == 0, done.err
    if shutil.which("nvcc"):
        (tmp_path / "k.h").write_text(f"#include <stdio.h>\n{SAXPY}")
        shutil.copy(tmp_path / name / "k.cl", tmp_path / name / "k.cu")
        done = user.gpucmp("init", "k.cu", "-o", "cuda.toml", cwd=tmp_path / name)
        assert done.status == 0, done.err


def test_paths_lead_from_the_job_file(user, tmp_path):
    for folder in ("jobs", 'é "src"', "inc"):
        (tmp_path / folder).mkdir()
    (tmp_path / "inc/k.h").write_text(SAXPY_CL)
    (tmp_path / 'é "src"/K.CL').write_text(SAXPY_CL)
    (tmp_path / "b.cl").write_text("#include <k.h>")
    for name, args in (("a", ['é "src"/K.CL']), ("b", ["b.cl", "-I", "inc"])):
        assert user.gpucmp("init", *args, "-o", f"jobs/{name}.toml", cwd=tmp_path).status == 0
        assert user.run(tmp_path / f"jobs/{name}.toml", "--max-time", "10ms").status == 0
