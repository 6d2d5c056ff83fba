// Lets one source be both a CUDA and an OpenCL kernel, with the same arithmetic in each.
#ifdef __CUDACC__

typedef unsigned int uint;
typedef unsigned long ulong;
#define KERNEL __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define RESTRICT __restrict__
#define MAKE(type, ...) make_##type(__VA_ARGS__)
#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y
#define GROUPS_X gridDim.x
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd
#define QUICK_SIN __sinf
#define QUICK_COS __cosf

#else

#define KERNEL __kernel
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
// NVIDIA's OpenCL leaves a __local array unaligned, and then reads it value by value.
#define SHARED __local __attribute__((aligned(16)))
#define RESTRICT restrict
#define MAKE(type, ...) (type)(__VA_ARGS__)
#define THREAD_X ((uint)get_local_id(0))
#define THREAD_Y ((uint)get_local_id(1))
#define GROUP_X ((uint)get_group_id(0))
#define GROUP_Y ((uint)get_group_id(1))
#define GROUPS_X ((uint)get_num_groups(0))
#define INDEX ((uint)get_global_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#define QUICK_SIN native_sin
#define QUICK_COS native_cos

#endif

#define IN(type) GLOBAL const type* RESTRICT
#define OUT(type) GLOBAL type* RESTRICT
#define UNROLL _Pragma("unroll")

// NVIDIA's two compilers get the same instruction where their languages have no common word for it.
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)

FUNCTION float quick_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

FUNCTION uint4 load_past_l1(GLOBAL const uint4* from) {
  uint x, y, z, w;
  asm("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
      : "l"(from));
  return MAKE(uint4, x, y, z, w);
}

#else

FUNCTION float quick_rsqrt(float x) { return native_rsqrt(x); }
FUNCTION uint4 load_past_l1(GLOBAL const uint4* from) { return *from; }

#endif

// Maps the 32-bit numbers onto themselves, in an order that looks random.
FUNCTION uint scramble(uint x) {
  x *= 0x9e3779b1u;
  x = (x ^ (x >> 15)) * 0x85ebca6bu;
  return x ^ (x >> 13);
}
