"""Small OpenCL jobs, written from their kernels' bodies."""

from pathlib import Path

RIGHT = "y[i] = 2 * x[i];"
WILD = "y[(long)n << 30] = 1;"
ENDLESS = "while (((volatile __global float*)x)[0] >= 0) y[i] = 1;"

JOB = """[params]
n = 1024
[data]
x = { type = "float", count = "n" }
y = { type = "float", count = "n", role = "out" }
n = { type = "int", value = "n" }
[launch]
kernel = "k"
args = ["x", "y", "n"]
threads = ["n"]
group = [64]
"""


def write_job(
    folder: Path, *bodies: str, change: tuple[str, str] = ("", ""), real: str = "float"
) -> Path:
    """Writes a job with variants a, b, ..., and one piece of its text replaced."""
    folder.mkdir(exist_ok=True)
    text = JOB.replace(*change).replace('"float"', f'"{real}"')
    for name, body in zip("abcd", bodies, strict=False):
        (folder / f"{name}.cl").write_text(
            f"__kernel void k(__global {real}* x, __global {real}* y, int n) {{\n"
            f"  int i = get_global_id(0);\n  {body}\n}}\n"
        )
        text += f'[variants.{name}]\nsource = "{name}.cl"\n'
    (folder / "job.toml").write_text(text)
    return folder / "job.toml"


def add_cuda(path: Path, body: str, keys: str = "") -> Path:
    """Adds a CUDA variant to such a job: cuda0, cuda1, ..."""
    name = f"cuda{path.read_text().count('[variants.cuda')}"
    (path.parent / f"{name}.cu").write_text(
        "__global__ void k(float* x, float* y, int n) {\n"
        f"  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n"
    )
    path.write_text(f'{path.read_text()}[variants.{name}]\nsource = "{name}.cu"\n{keys}\n')
    return path
