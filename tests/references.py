"""What each built-in kernel must compute, in NumPy, and sizes at which that is quick."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Arrays = dict[str, Any]  # The job's buffers after a run, and its parameters.


@dataclass
class Reference:
    sizes: str
    output: str
    compute: Callable[[Arrays], Any]
    rtol: float = 1e-6  # Of the largest value. Integers must be equal.


def scramble(x: Any) -> Any:
    x = x.astype(np.uint32) * np.uint32(0x9E3779B1)
    x = (x ^ (x >> 15)) * np.uint32(0x85EBCA6B)
    return x ^ (x >> 13)


def gather(d: Arrays) -> Any:
    return d["table"][scramble(np.arange(d["loads"])) % d["n"]].reshape(-1, 8).sum(1)


def read_l2(d: Arrays) -> Any:
    runs = d["table"].reshape(-1, 8, 256, 4).sum((1, 3))
    visits = np.arange(d["groups"] * d["rounds"]).reshape(d["groups"], -1)
    return runs[visits % len(runs)].sum(1)


def read_local(d: Arrays) -> Any:
    firsts = (np.arange(256)[:, None] + 32 * np.arange(d["rounds"])) % 512
    places = firsts[:, :, None] + 32 * np.arange(16)
    return np.tile(d["table"].reshape(-1, 4).sum(1)[places].sum((1, 2)), d["groups"])


def chase(d: Arrays) -> Any:
    visited = [0]
    for _ in range(d["steps"]):
        visited.append(d["next"][visited[-1]])
    assert len({at // 32 for at in visited}) == len(visited), "a line would come from the cache"
    return np.array(visited[-1:])


def multiply_add(factor: Any) -> Callable[[Arrays], Any]:
    def compute(d: Arrays) -> Any:
        terms = d["terms"].astype(factor.dtype)[:, None]
        x = terms + np.arange(8, dtype=factor.dtype)
        for _ in range(d["rounds"] * d["steps"]):
            x = x * factor + terms
        return x.sum(1, dtype=factor.dtype)

    return compute


def sines(d: Arrays) -> Any:
    return np.sin(d["starts"][:, None] + np.linspace(0, 1, 32 * d["rounds"], endpoint=False)).sum(1)


def atomics(d: Arrays) -> Any:
    visits = np.arange(d["groups"] * d["rounds"])
    tiles = d["n"] // 256
    return np.repeat(np.bincount(visits % tiles, visits % d["rounds"] + 1, tiles), 256)


def fft(d: Arrays) -> Any:
    signal = d["signal"].astype(float).view(complex).reshape(-1, d["points"])
    return np.fft.fft(signal).view(float)


def square(d: Arrays, name: str) -> Any:
    return d[name].astype(float).reshape(d["n"], d["n"])


def stencil(d: Arrays) -> Any:
    u = np.pad(d["now"].astype(float).reshape(-1, d["width"]), 1, mode="edge")
    return u[1:-1, 1:-1] / 2 + (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 8


def spmv(d: Arrays) -> Any:
    assert d["starts"][-1] == d["n"], "the rate counts every entry"
    products = d["values"].astype(float) * d["x"][d["columns"]]
    return np.add.reduceat(products, d["starts"][:-1].astype(int))


def n_body(d: Arrays) -> Any:
    bodies = d["bodies"].astype(float).reshape(-1, 4)
    ways = bodies[None, :, :3] - bodies[:, None, :3]
    strengths = bodies[:, 3] * ((ways**2).sum(2) + 0.01) ** -1.5
    return np.pad((ways * strengths[:, :, None]).sum(1), ((0, 0), (0, 1)))


FACTOR = float(np.float32(0.4))
CHAINS = "groups=3 rounds=3"

# tests/server/worker/data_test.cc has those of vector-add, copy, power-spectrum, idct and empty.
REFERENCES = {
    "stream-copy": Reference("n=64Ki", "c", lambda d: d["a"], 0),
    "stream-scale": Reference("n=64Ki", "c", lambda d: FACTOR * d["a"]),
    "stream-add": Reference("n=64Ki", "c", lambda d: d["a"] + d["b"], 0),
    "stream-triad": Reference("n=64Ki", "c", lambda d: d["a"] + FACTOR * d["b"]),
    "stream-dot": Reference("n=256Ki", "total", lambda d: d["a"].astype(float) @ d["b"]),
    "reduction": Reference("n=1Mi items=2", "total", lambda d: d["a"].sum(dtype=float)),
    "strided": Reference("n=64Ki", "to", lambda d: d["from"][::16], 0),
    "random-access": Reference("n=64Ki", "sums", gather),
    "l2-bandwidth": Reference("table_bytes=160Ki " + CHAINS, "sums", read_l2),
    "local-bandwidth": Reference("groups=2 rounds=19", "sums", read_local),
    "latency": Reference("lines=4Ki", "last", chase),
    "fp32": Reference(CHAINS, "sums", multiply_add(np.float64(np.float32(0.99999))), 1e-5),
    "fp64": Reference(CHAINS, "sums", multiply_add(np.float64(0.99999)), 1e-13),
    "int32": Reference(CHAINS, "sums", multiply_add(np.uint32(1664525))),
    "special-functions": Reference(CHAINS, "sums", sines, 1e-5),
    "atomics": Reference("n=1Ki " + CHAINS, "counters", atomics),
    "fft": Reference("n=8Ki", "spectrum", fft),
    "matrix-product": Reference("n=384", "c", lambda d: square(d, "a") @ square(d, "b"), 1e-5),
    "scan": Reference("n=96Ki tiles=3", "running", lambda d: d["values"].cumsum()),
    "stencil": Reference("n=16Ki width=1Ki", "next", stencil),
    "transpose": Reference("n=192", "to", lambda d: square(d, "from").T, 0),
    "histogram": Reference("n=64Ki", "bins", lambda d: np.histogram(d["values"], 256, (0, 1))[0]),
    "spmv": Reference("n=32Ki", "y", spmv),
    "n-body": Reference("n=512", "pulls", n_body, 1e-5),
}
