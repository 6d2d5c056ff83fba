"""CUDA's compilers, toolkits and binaries on a GPU."""

import json
import subprocess

import pytest

from tests.harness import HAS_GPU
from tests.pairs import launch, outputs, write_pair

pytestmark = pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")

JOB = f'[data]\ny = {{ type = "float", count = 64, role = "out" }}\n{launch("y")}'
CODE = "KERNEL k(GLOBAL float* y) { y[ID] = ID; }\n"
HOST = "#ifdef __CUDACC__\n#include <iostream>\nint main() { cudaThreadSynchronize(); }\n#endif\n"


@pytest.fixture(scope="module")
def gpu(user):
    return json.loads(user.gpucmp("devices", "--json").out)["devices"][0]


@pytest.mark.parametrize(
    ("code", "keys", "compiler"),
    [(CODE, "", "NVRTC"), (CODE + HOST, "", "nvcc"), (CODE, 'compiler = "nvcc"', "nvcc")],
)
def test_the_result_names_the_compiler(user, tmp_path, code, keys, compiler):
    done, _ = outputs(user, write_pair(tmp_path, JOB, code, keys), "y")
    assert done.variants["cuda"]["compiler"].startswith(compiler)
    assert done.comparison["outputs"] == "IDENTICAL" and done.result["sandboxed"]


@pytest.mark.parametrize("kind", ["ptx", "cubin"])
def test_compiled_code_runs(user, gpu, tmp_path, kind):
    code = "#ifdef __CUDACC__\n__constant__ float c;\n#else\n#define c 3\n#endif\n" + CODE.replace(
        "= ID", "= c"
    )
    job = (
        JOB.replace("[data]", '[data]\nc = { type = "float", value = 3 }') + 'symbols = { c = "c" }'
    )
    path = write_pair(tmp_path, job, code)
    subprocess.run(
        ["nvcc", f"-{kind}", f"-arch={gpu['architecture']}", "k.cu"], cwd=tmp_path, check=True
    )
    path.write_text(path.read_text().replace("k.cu", f"k.{kind}"))
    assert outputs(user, path, "y")[0].comparison["outputs"] == "IDENTICAL"
    assert user.gpucmp("init", f"k.{kind}", "k.cl", "-o", "new.toml", cwd=tmp_path).status == 0
    path.write_text(path.read_text().replace("['y']", "['y', 'c']"))
    assert "takes 1 argument" in user.run(path).variants["cuda"]["message"]


@pytest.mark.parametrize("host", ["", HOST])
@pytest.mark.parametrize(
    ("kernel", "value"), [("k", 1), ("k(int*)", None), ("n::t<float, 7>", 7), ("u", 3)]
)
def test_overloads_templates_and_namespaces(user, tmp_path, host, kernel, value):
    code = """#ifdef __CUDACC__
    KERNEL k(int* y) { y[ID] = 2; }
    namespace n { template <class T, int N> KERNEL t(T* y) { y[ID] = N; }
                  KERNEL u(float* y) { y[ID] = 3; } }
    #endif
    KERNEL k(GLOBAL float* y) { y[ID] = 1; }
    """
    path = write_pair(tmp_path, JOB, code + host, f'launch = {{ kernel = "{kernel}" }}')
    if value is None:
        assert "make it int" in user.run(path).variants["cuda"]["message"]
    else:
        path.write_text(
            path.read_text().split("[variants.opencl]")[0]
            + '[variants.b]\nsource = "k.cu"\n'
            + f'launch = {{ kernel = "{kernel}" }}'
        )
        assert (outputs(user, path, "y")[1][0] == value).all()


@pytest.mark.parametrize("host", ["", HOST])
def test_a_pasted_command_line(user, tmp_path, host):
    code = (
        "#ifdef __CUDA_ARCH__\n#define ARCH __CUDA_ARCH__\n#else\n#define ARCH 750\n#endif\n"
        + CODE.replace("= ID", "= ARCH")
    )
    options = "nvcc -O3 -G0 -Xcompiler -fPIC --std c++17 "
    options += "-gencode arch=compute_75,code=[sm_75,compute_75] -lm"
    done, _ = outputs(user, write_pair(tmp_path, JOB, code + host, f'options = "{options}"'), "y")
    assert done.comparison["outputs"] == "IDENTICAL"
    assert "-G" in done.variants["cuda"]["flags"]
    assert "set aside: nvcc -O3 -Xcompiler=-fPIC -lm" in done.err


@pytest.mark.parametrize("host", ["", HOST])
def test_a_define_that_the_source_overrides(user, tmp_path, host):
    done = user.run(write_pair(tmp_path, "[defines]\nN = 4\n" + JOB, "#define N 8\n" + CODE + host))
    assert done.status == 2
    assert all("the job defines N" in variant["message"] for variant in done.variants.values())


def test_toolkits_are_compared_in_one_run(user, gpu, tmp_path):
    versions = [toolkit["version"] for toolkit in gpu["apis"][0]["toolkits"]]
    assert all(f"toolkit {version}: " in user.gpucmp("devices").out for version in versions)
    path = write_pair(
        tmp_path,
        JOB,
        "KERNEL k(GLOBAL float* y) {\n#ifdef __CUDACC__\n"
        "y[ID] = __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__;\n#endif\n}",
    )
    path.write_text(path.read_text().split("[variants.opencl]")[0])
    done = user.run(path, "--toolkit", "99.9")
    assert done.status == 3 and 'no CUDA toolkit "99.9"' in done.err
    if len(versions) < 2:
        pytest.skip("needs a second toolkit, in GPUCMP_TOOLKITS")
    done = user.run(path, "--toolkit", ",".join(versions[:2]))
    first, second = (100 * int(v.split(".")[0]) + int(v.split(".")[1]) for v in versions[:2])
    assert (
        f"cuda@{versions[0]} has {first} and cuda@{versions[1]} {second}"
        in done.comparison["outputs_detail"]
    )
