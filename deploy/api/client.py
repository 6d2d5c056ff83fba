"""Runs a built-in job: client.py unix:/run/gpucmp/gpucmp.sock vector-add"""

import sys

import grpc
from gpucmp.v1 import service_pb2, service_pb2_grpc

address, job = sys.argv[1:]
# A socket's path is no valid authority for HTTP/2.
with grpc.insecure_channel(address, [("grpc.default_authority", "localhost")]) as channel:
    daemon = service_pb2_grpc.BenchmarkServiceStub(channel)
    for event in daemon.Benchmark(service_pb2.BenchmarkRequest(builtin=job)):
        if event.HasField("failure"):
            sys.exit(event.failure.message)
        for variant in event.result.variants:
            time = f"{variant.median_ns / 1000:.2f} µs"
            print(f"{variant.name}:", variant.message or time, *variant.findings)
        for pair in event.result.comparisons:
            print(pair.variant, "against", f"{pair.baseline}:", pair.Verdict.Name(pair.verdict))
