"""Jobs with a CUDA and an OpenCL variant from one text, and their outputs."""

import tempfile
from pathlib import Path
from typing import Any

import numpy

from tests.harness import HAS_GPU, Done, User

RUNNING = ["cuda", "opencl"] if HAS_GPU else ["opencl"]

PRELUDES = {
    "cu": "#define KERNEL __global__ void\n#define GLOBAL\n"
    "#define ID (int)(blockIdx.x * blockDim.x + threadIdx.x)\n",
    "cl": "#define KERNEL __kernel void\n#define GLOBAL __global\n"
    "#define ID (int)get_global_id(0)\n",
}


def write_pair(folder: Path, job: str, code: str, cuda: str = "", opencl: str = "") -> Path:
    """`code` may use KERNEL, GLOBAL and ID. `cuda` and `opencl` are more keys of the variants."""
    folder.mkdir(exist_ok=True)
    for extension, prelude in PRELUDES.items():
        (folder / f"k.{extension}").write_text(prelude + code)
    (folder / "job.toml").write_text(
        f'{job}\n[variants.cuda]\nsource = "k.cu"\n{cuda}\n'
        f'[variants.opencl]\nsource = "k.cl"\n{opencl}\n'
    )
    return folder / "job.toml"


def launch(*args: str, threads: object = 64, table: str = "[launch]", kernel: str = "k") -> str:
    sizes = f"threads = [{threads!r}]\ngroup = [32]"
    return f'{table}\nkernel = "{kernel}"\nargs = {list(args)}\n{sizes}\n'


def outputs(user: User, job: Path, buffer: str, *args: object) -> tuple[Done, list[Any]]:
    """A sound run, and the buffer as an array from each variant that this host runs."""
    with tempfile.TemporaryDirectory() as folder:
        done = user.run(job, "--save-outputs", folder, "--max-time", "10ms", *args)
        assert done.status == 0, done.err
        files = sorted(Path(folder).glob(f"*.{buffer}.npy"))
        assert len(files) >= len(RUNNING), done.err
        return done, [numpy.load(file) for file in files]
