"""Pairs whose gap has a known cause. As a program, it records them for explain's unit tests."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.harness import Json, User

JOB = """name = "{name}"
[params]
n = {n}
[data]
x = {{ type = "float", count = "n" }}
y = {{ type = "{out}", count = "n", role = "out", fill = 0 }}
n = {{ type = "int", value = "n" }}
[launch]
kernel = "k"
args = ["x", "y", "n"]
{launch}
"""

SOURCES = {
    "cu": "{top}\n__global__ void k(const float* x, {out}* y, int n) {{\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n",
    "cl": "{top}\n__kernel void k(__global const float* x, __global {out}* y, int n) {{\n"
    "  int i = get_global_id(0);\n  {body}\n}}\n",
}


@dataclass
class Side:
    extension: str
    body: str
    keys: str = ""
    top: str = ""


@dataclass
class Pair:
    """`causes` are all that must be named, in order; a ? marks one that is not confirmed."""

    causes: str
    slow: Side
    fast: Side
    n: int = 1 << 20
    out: str = "float"
    launch: str = 'threads = ["n"]\ngroup = [256]'

    def write(self, name: str, folder: Path) -> Path:
        text = JOB.format(name=name, n=self.n, out=self.out, launch=self.launch)
        apis = self.slow.extension != self.fast.extension
        for label, side in (("a", self.slow), ("b", self.fast)):
            variant = {"cu": "cuda", "cl": "opencl"}[side.extension] if apis else label
            file = f"{'k' if apis else label}.{side.extension}"
            code = SOURCES[side.extension].format(top=side.top, out=self.out, body=side.body)
            (folder / file).write_text(code)
            text += f'[variants.{variant}]\nsource = "{file}"\n{side.keys}\n'
        (folder / "job.toml").write_text(text)
        return folder / "job.toml"


def named(comparison: Json) -> str:
    """A comparison's causes, as Pair has them."""
    return " ".join(c["kind"] + ("" if c["confirmed"] else "?") for c in comparison["causes"])


def chain(step: str, pragma: str = "", steps: int = 256) -> str:
    return f"float v = x[i];\n  {pragma}\n  for (int s = 0; s < {steps}; ++s) {step};\n  y[i] = v;"


def hashing(integer: str) -> str:
    return (
        f"{integer} h = i % 4096;\n"
        "  for (int s = 0; s < 64; ++s) h = (h * 31 + s) % 65521 + h / 7;\n  y[i] = h;"
    )


def pieces(top: str) -> Side:
    return Side("cu", "((Quad*)y)[i] = ((const Quad*)x)[i];", top=top + " Quad { float v[4]; };")


def tile(space: str = "__shared__", barrier: str = "__syncthreads()") -> str:
    return (
        f"{space} float t[256];\n  t[i % 256] = x[i];\n  {barrier};\n  float v = 0;\n"
        "  for (int s = 0; s < 256; ++s) v = v * 0.5f + t[s];\n  y[i] = v;"
    )


BARRIER = "barrier(CLK_LOCAL_MEM_FENCE)"
COPY = "y[i] = 2 * x[i];"
HALVE = "v = v * 0.5f + 0.25f"
DIVIDE = "v = 1.5f / (v + 2.0f)"
STATE = """float s[40];
  for (int j = 0; j < 40; ++j) s[j] = x[i] + j;
  for (int t = 0; t < 24; ++t) {
    #pragma unroll
    for (int j = 0; j < 40; ++j) s[j] = s[j] * 0.5f + s[(j + 9) % 40] * 0.125f;
  }
  float v = 0;
  for (int j = 0; j < 40; ++j) v += s[j];
  y[i] = v;"""
TABLE = """float t[16];
  for (int j = 0; j < 16; ++j) t[j] = x[i] + j;
  for (int s = 0; s < 8; ++s)
    for (int j = 0; j < 16; ++j) t[INDEX] = t[INDEX] * 0.5f + s;
  float v = 0;
  for (int j = 0; j < 16; ++j) v += t[j];
  y[i] = v;"""
LOOK_UP = chain("v = v * 0.5f + t[(i + 33 * s) % 256]", steps=2048)
QUARTER = 'threads = ["n / 4"]\ngroup = [256]'
QUADS = "((__global float4*)y)[i] = ((__global const float4*)x)[i];"
LARGE = 1 << 24

PAIRS = {
    "groups": Pair(
        "GEOMETRY", Side("cl", COPY, "launch = { group = [32] }"), Side("cu", COPY), n=LARGE
    ),
    "debug": Pair(
        "OPTIMIZATION_OFF", Side("cu", chain(HALVE), 'options = "-G"'), Side("cl", chain(HALVE))
    ),
    "rounding": Pair("MATH_PRECISION", Side("cu", chain(DIVIDE)), Side("cl", chain(DIVIDE))),
    "intrinsics": Pair(
        "MATH_PRECISION",
        Side("cl", chain("v = cos(v)", steps=64)),
        Side("cu", chain("v = __cosf(v)", steps=64)),
    ),
    "literals": Pair(
        "DOUBLE_PRECISION",
        Side("cu", chain("v = v * 0.3 + 0.2")),
        Side("cl", chain("v = v * 0.3f + 0.2f")),
    ),
    "spills": Pair(
        "REGISTERS", Side("cl", STATE, 'options = "-cl-nv-maxrregcount=24"'), Side("cu", STATE)
    ),
    "stack": Pair(
        "LOCAL_MEMORY?",
        Side("cu", TABLE.replace("INDEX", "(j + n) & 15")),
        Side("cl", TABLE.replace("INDEX", "j")),
    ),
    "constant": Pair(
        "LOCAL_MEMORY",
        Side("cu", LOOK_UP, 'launch = { symbols = { t = "x" } }', "__constant__ float t[8192];"),
        Side("cl", LOOK_UP, top="#define t x"),
        n=8192,
    ),
    "unrolling": Pair(
        "UNROLLING",
        Side("cl", chain(HALVE, "#pragma unroll 1")),
        Side("cu", chain(HALVE, "#pragma unroll")),
    ),
    "wide": Pair("INDEX_WIDTH", Side("cl", hashing("size_t")), Side("cu", hashing("unsigned"))),
    "unaligned": Pair("ACCESS_WIDTH", pieces("struct"), Side("cl", QUADS), LARGE, launch=QUARTER),
    "tile": Pair("ACCESS_WIDTH", Side("cl", tile("__local", BARRIER)), Side("cu", tile())),
    "strided": Pair(
        "ACCESS_PATTERN?",
        Side("cl", "i = i % 4096 * 4096 + i / 4096;\n  " + COPY),
        Side("cu", COPY),
        LARGE,
    ),
    "axes": Pair(
        "ACCESS_PATTERN",
        Side("cu", "i = i * 4096 + blockIdx.y * blockDim.y + threadIdx.y;\n  " + COPY),
        Side("cl", "i += get_global_id(1) * 4096;\n  " + COPY),
        LARGE,
        launch="threads = [4096, 4096]\ngroup = [32, 8]",
    ),
    "atomics": Pair(
        "ATOMICS?",
        Side("cu", "for (int s = 0; s < 32; ++s) atomicAdd(&y[i], i ^ s);"),
        Side(
            "cl", "int v = 0;\n  for (int s = 0; s < 32; ++s) v += i ^ s;\n  atomic_add(&y[i], v);"
        ),
        out="int",
    ),
    "work": Pair(
        "INSTRUCTION_COUNT?", Side("cl", chain(HALVE, steps=1024)), Side("cu", chain(HALVE))
    ),
    "define": Pair(
        "INSTRUCTION_COUNT",
        Side("cu", chain(HALVE).replace("256", "STEPS"), "defines = { STEPS = 1024 }"),
        Side("cu", chain(HALVE).replace("256", "STEPS"), "defines = { STEPS = 256 }"),
    ),
    "launches": Pair(
        "RUNTIME",
        Side("cl", COPY),
        Side("cu", COPY),
        n=256,
        launch='threads = ["n"]\ngroup = [256]\nfor = { step = 500 }',
    ),
    # The flags differ without mattering.
    "decoy": Pair(
        "DOUBLE_PRECISION",
        Side("cu", chain("v = v * 0.3 + 0.2"), 'options = "-maxrregcount=64 -lineinfo"'),
        Side("cl", chain("v = v * 0.3f + 0.2f"), 'options = "-cl-denorms-are-zero"'),
    ),
    "two": Pair(
        "DOUBLE_PRECISION MATH_PRECISION",
        Side("cu", chain("{ v = v * 0.3 + 0.2; v = v * 0.7 + 0.1; " + DIVIDE + "; }")),
        Side("cl", chain("{ v = v * 0.3f + 0.2f; v = v * 0.7f + 0.1f; " + DIVIDE + "; }")),
    ),
    # The same instructions, in one chain or in four.
    "unknown": Pair(
        "UNEXPLAINED?",
        Side("cu", chain("{ " + f"{HALVE}; " * 4 + "}", steps=4096)),
        Side(
            "cu",
            "float a = x[i], b = a + 1, c = a + 2, d = a + 3;\n  for (int s = 0; s < 4096; ++s) { "
            + "".join(HALVE.replace("v", name) + "; " for name in "abcd")
            + "}\n  y[i] = (a + b + c + d) / 4;",
        ),
        n=256,
    ),
    "same": Pair("", Side("cu", COPY, 'options = "-maxrregcount=64"'), Side("cl", COPY), n=4096),
}


def without_defaults(value: object) -> object:
    """A message's JSON without samples and zero values."""
    if isinstance(value, list):
        return [without_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    unused: tuple[str, ...] = (
        "samples_ns",
        "blocks",
        "rounds",
        "environment",
        "build_log",
        "flags",
        "elapsed",
    )
    unused += ("nvrtc", "nvcc", "uuid")
    return {
        key: without_defaults(item)
        for key, item in value.items()
        if key not in unused and item not in ("", 0, [])
    }


def main() -> None:
    """Writes NAME.json for each pair into the folder that is given."""
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        user = User(folder, folder / "home")
        for name, pair in PAIRS.items():
            job = pair.write(name, folder).name
            done = user.gpucmp("explain", job, "--json", cwd=folder)
            print(f"{name}: {named(done.comparison)} ({pair.causes}), {done.seconds:.2f} s")
            result = {**done.result, "host": "", "job": pair.causes}
            (target / f"{name}.json").write_text(json.dumps(without_defaults(result)) + "\n")
        user.gpucmp("stop")


if __name__ == "__main__":
    main()
