"""Times the built-in `copy` with Triton's do_bench, and prints the calls' times as JSON."""

import json
import sys
import time
from pathlib import Path

import cupy
import torch
from triton.testing import do_bench


def main() -> None:
    started = float(sys.argv[1])
    folder = Path(__file__).resolve().parents[2] / "kernels/copy"
    code = (folder / "kernel.cl").read_text().replace("KERNEL", 'extern "C" KERNEL')
    kernel = cupy.RawKernel(code, "copy", options=(f"-I{folder}",))
    count = 50_000
    source, target = torch.rand(count, device="cuda"), torch.empty(count, device="cuda")
    args = (source.data_ptr(), target.data_ptr(), cupy.uint32(count))

    def measure() -> float:
        began = time.perf_counter()
        do_bench(lambda: kernel((count // 250,), (250,), args), return_mode="median")
        return time.perf_counter() - began

    measure()
    first = time.time() - started
    print(json.dumps({"first_s": first, "warm_s": sorted(measure() for _ in range(5))[2]}))


if __name__ == "__main__":
    main()
