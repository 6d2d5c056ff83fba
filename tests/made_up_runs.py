"""Saved runs with invented times, for the tests of reports."""

import base64
import json
from pathlib import Path
from typing import Any

from tests.harness import Json

DEVICE = {
    "name": "Imaginary GPU",
    "uuid": "GPU-0",
    "driver": "1.2",
    "kind": "GPU",
    "peak_bytes_per_s": 4e12,
    "peaks": {"fp32": 6e13, "fp64": 3e13},
    "apis": [{"api": "CUDA", "state": "READY", "version": "CUDA 13.0"}],
}

# What would be markup in one format or another, and then what no report may hold.
MARKUP = (
    "=1+1 </script><script>window.pwned=1</script><img src=x onerror='window.pwned=1'> \"|`a`"
    " *b* _c_ [d](e) www.example.invalid &amp; ]]> <!-- {{script}} \\"
)
CONTROLS = "\x00\x07\x1b\r\x9b\u202e"
HOSTILE = MARKUP + CONTROLS


def variant(name: str, ns: float) -> Json:
    rounds = [[ns * (1 + (turn + step) / 1000) for step in (-1, 0, 1)] for turn in (-1, 0, 1)]
    return {
        "name": name,
        "api": "CUDA" if name == "cuda" else "OPENCL",
        "status": "OK",
        "median_ns": ns,
        "error_ns": ns / 500,
        "samples_ns": [sample for samples in rounds for sample in samples],
        "floor_ns": 3000,
        "blocks": [{"raw_ns": [sample + 3000 for sample in samples]} for samples in rounds],
        "cold": {"context_ns": 1.4e8, "build_ns": 6e7, "first_launch_ns": 3e4},
        "work_bytes": 3e8,
        "work_flops": 1e8,
    }


def result(job: str, cuda_ns: float = 1e5, opencl_ns: float = 2e5, n: float = 1024) -> Json:
    ratio = opencl_ns / cuda_ns
    comparison = {
        "baseline": "cuda",
        "variant": "opencl",
        "ratio": ratio,
        "ratio_low": ratio * 0.995,
        "ratio_high": ratio * 1.005,
        "verdict": "SAME" if ratio == 1 else "SLOWER" if ratio > 1 else "FASTER",
        "outputs": "IDENTICAL",
    }
    return {
        "job": job,
        "params": {"n": n},
        "host": "node1",
        "device": json.loads(json.dumps(DEVICE)),
        "variants": [variant("cuda", cuda_ns), variant("opencl", opencl_ns)],
        "comparisons": [comparison],
        "conditions": {"state": "QUIET", "precise": True, "resolution_ns": 250},
        "rounds": [{}, {}, {}],
        "started": "2027-01-02T03:04:05.6Z",
    }


def with_second(job: str, status: str, message: str) -> Json:
    """A result whose second variant did not run."""
    made = result(job)
    made["variants"][1] = {"name": "opencl", "status": status, "message": message}
    made["comparisons"] = [{"baseline": "cuda", "variant": "opencl", "verdict": "NOT_COMPARABLE"}]
    return made


def explained(job: str) -> Json:
    """A result of `explain --cold`."""
    made = result(job)
    made["settings"] = {"explain": True, "fresh_processes": True}
    made["comparisons"][0]["causes"] = [
        {"kind": "REGISTERS", "confirmed": True, "share": 0.8, "summary": "It spills.", "fix": "x"}
    ]
    for each in made["variants"]:
        each["starts"] = [{"cached": on, "driver_ns": 2e7, "build_ns": 9e7} for on in (False, True)]
    return made


def run(*results: Json, **fields: Any) -> Json:
    return {"format": 1, "results": list(results), **fields}


def sweep() -> Json:
    points = [result("swept", 1e5 * 2**i, 1.5e5 * 1.5**i, n=1024 * 2**i) for i in range(4)]
    crossing = {"before": 2048, "after": 4096, "faster_before": "cuda", "faster_after": "opencl"}
    return run(
        *points, sweeps=[{"parameter": "n", "results": [0, 1, 2, 3], "crossings": [crossing]}]
    )


def mixed() -> Json:
    """Each way in which a job can end."""
    wrong = result("wrong")
    wrong["comparisons"][0].update(
        verdict="NOT_COMPARABLE",
        outputs="DIFFERENT",
        reason="their outputs differ",
        outputs_detail="y differs at 7",
    )
    return run(
        result("slower"),
        result("same", 1e5, 1e5),
        wrong,
        with_second("broken", "BUILD_FAILED", "k.cl:3: no such name\n  ```\n  nope;"),
        with_second("skipped", "SKIPPED", "not on this device"),
        failures=[{"job": "lost", "kind": "INCOMPLETE", "message": "the daemon went away"}],
    )


def hostile() -> Json:
    """HOSTILE stands wherever a job's author or a daemon chooses the words."""
    made = explained(HOSTILE)
    made.update(host=HOSTILE, params={HOSTILE: 1}, environment={HOSTILE: HOSTILE})
    made["device"].update(name=HOSTILE, driver=HOSTILE)
    log = f"{HOSTILE}\n```\n{HOSTILE}\ufffe"
    made["variants"][1].update(name=HOSTILE, compiler=HOSTILE, flags=[HOSTILE], build_log=log)
    made["comparisons"][0]["variant"] = HOSTILE
    made["comparisons"][0]["causes"][0].update(summary=HOSTILE, fix=HOSTILE, evidence=HOSTILE)
    content = base64.b64encode(HOSTILE.encode() + b"\xff\xed\xa0\x80").decode()
    source = {"name": HOSTILE, "content": content}
    made["definition"] = {"description": HOSTILE, "variants": [{"name": HOSTILE, "source": source}]}
    broken = with_second("@second", "BUILD_FAILED", log) | {"host": HOSTILE}
    return run(made, broken, failures=[{"job": HOSTILE, "kind": "BAD_INPUT", "message": log}])


def fleet(gpus: int, slow: int = -1, driver: str = "1.2") -> Json:
    """Three jobs on hosts of four GPUs, of which the one numbered `slow` takes 10% longer."""
    results = []
    for gpu in range(gpus):
        factor = 1.1 if gpu == slow else 1
        for job in ("add", "fft", "scan"):
            made = result(job, 1e5 * factor, 2e5 * factor)
            made["host"] = f"node{gpu // 4 + 1}"
            made["device"].update(uuid=f"GPU-{gpu}", index=gpu % 4, driver=driver)
            results.append(made)
    return run(*results)


def hostile_fleet(factor: float = 1) -> Json:
    saved = hostile()
    made, broken = saved["results"]
    broken["device"]["uuid"] = "GPU-2"
    made["variants"][1]["median_ns"] *= factor
    saved["results"].append(made | {"device": made["device"] | {"uuid": "GPU-1", "index": 1}})
    return saved


def save(saved: Json, folder: Path, name: str = "saved.json") -> Path:
    path = folder / name
    path.write_text(json.dumps(saved))
    return path
