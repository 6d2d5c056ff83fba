"""Holds all but a given number of MiB of the first GPU's memory, until its input closes."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")
context, address = ctypes.c_void_p(), ctypes.c_void_p()
free, total = ctypes.c_size_t(), ctypes.c_size_t()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
size = ctypes.c_size_t(free.value - (int(sys.argv[1]) << 20))
assert cuda.cuMemAlloc_v2(ctypes.byref(address), size) == 0
print("holding", flush=True)
sys.stdin.read()
