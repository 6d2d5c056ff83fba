"""explain on an NVIDIA GPU."""

import pytest

from tests.causes import COPY, PAIRS, Pair, Side, chain, named
from tests.harness import HAS_GPU

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")

HOST_CODE = "#include <stdio.h>\nint main() {}"


@pytest.mark.parametrize("name", PAIRS)
def test_a_known_cause_is_found(user, tmp_path, name):
    done = user.gpucmp("explain", PAIRS[name].write(name, tmp_path), "--json")
    assert done.status == 0
    assert named(done.comparison) == PAIRS[name].causes


def test_both_apis_get_code_and_counters(user, tmp_path):
    job = PAIRS["rounding"].write("job", tmp_path)
    done = user.gpucmp("explain", job, "--json", "--dump", tmp_path / "code")
    for name, variant in done.variants.items():
        evidence = variant["evidence"]
        assert evidence["crossover"]["faithful"]
        assert evidence["bound"] == "ARITHMETIC"
        assert evidence["counters"]["sectors"] == 2 * 4 * (1 << 20) / 32
        assert evidence["kernels"][0]["sass"]["loads"] == {"4": 1}
        assert ".entry" in (tmp_path / f"code/job.{name}.ptx").read_text()
        assert "STG" in (tmp_path / f"code/job.{name}.sass").read_text()


def test_groups_local_arguments_and_nvccs_code_cross_over(user, tmp_path):
    mirror = "t[l] = x[i]; BARRIER; y[i] = t[255 - l] + GROUP + GROUPS;"
    opencl = Side(
        "cl",
        "int l = get_local_id(0);" + mirror,
        'launch = { args = ["x", "y", "n", "t"] }',
        "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n#define GROUP get_group_id(0)\n"
        "#define GROUPS get_num_groups(0)\n#define k(...) k(__VA_ARGS__, __local float* t)\n"
        "__kernel void unused(__local int* t, __constant int* c) { t[0] = c[0]; }",
    )
    cuda = Side(
        "cu",
        "extern __shared__ float t[]; int l = threadIdx.x;" + mirror,
        "launch = { shared_bytes = 1024 }",
        "#define BARRIER __syncthreads()\n#define GROUP blockIdx.x\n#define GROUPS gridDim.x\n"
        + HOST_CODE,
    )
    job = Pair("", cuda, opencl).write("job", tmp_path)
    job.write_text(job.read_text() + '[data.t]\ntype = "float"\nlocal = 256\n')
    done = user.gpucmp("explain", job, "--json")
    assert done.variants["cuda"]["compiler"].startswith("nvcc")
    assert [v["evidence"]["crossover"]["obstacle"] for v in done.variants.values()] == ["", ""]


def test_another_order_of_kernels_is_found(user, tmp_path):
    # Down its columns the matrix is read a miss at a time, unless the other kernel has cached it.
    walk = "for (int s = 0; s < 2048; ++s) y[i] += x[n ? i + 2048 * s : 2048 * i + s];"
    steps = ['args = ["x", "y", "n"]', 'args = ["x", "z", "zero"]']
    steps = [f'{{ kernel = "k", {args}, threads = [2048], group = [256] }}' for args in steps]
    sides = [Side("cu", walk, f"launch = [{', '.join(order)}]") for order in (steps, steps[::-1])]
    job = Pair("", *sides, n=1 << 22).write("job", tmp_path)
    more = '[data.z]\ntype = "float"\ncount = 2048\nrole = "inout"\n'
    job.write_text(job.read_text() + more + '[data.zero]\ntype = "int"\nvalue = 0\n')
    comparison = user.gpucmp("explain", job, "--json").comparison
    assert named(comparison) == "ACCESS_PATTERN"
    assert "in the order" in comparison["causes"][0]["fix"]


def test_an_experiment_that_faults_costs_only_itself(user, tmp_path):
    slow = "if (blockDim.x != 128) y[(long long)n << 30] = 0;\n" + chain("v = v * 0.3 + 0.2")
    pair = Pair(
        "",
        Side("cu", slow, "launch = { group = [128] }"),
        Side("cl", chain("v = v * 0.3f + 0.2f")),
    )
    done = user.gpucmp("explain", pair.write("job", tmp_path), "--json")
    assert (done.status, named(done.comparison)) == (0, "DOUBLE_PRECISION")
    assert "illegal memory access" in done.comparison["experiments"][0]["note"]


def test_no_gap_is_told_with_what_plain_timers_show(user, tmp_path):
    job = Pair("", Side("cu", COPY), Side("cl", COPY), n=4096).write("job", tmp_path)
    out = user.gpucmp("explain", job).out
    assert "There is no gap between the kernels" in out
    assert "plain timers" in out
