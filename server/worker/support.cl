// The worker's own kernels, compiled by both APIs. runtime.cc launches them.
#ifdef __CUDACC__
typedef unsigned int uint;
typedef unsigned long long ulong;
#define KERNEL extern "C" __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define THREAD threadIdx.x
#define GROUP ((ulong)blockIdx.x)
#define BARRIER() __syncthreads()
#define LEADING_ZEROS(x) __clzll(x)
#else
#define KERNEL __kernel
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define THREAD ((uint)get_local_id(0))
#define GROUP ((ulong)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LEADING_ZEROS(x) ((int)clz(x))
#endif

#define ONE ((ulong)1)
#define ALL (~(ulong)0)

// SplitMix64's output for counter `index` of the stream `seed`.
FUNCTION ulong hash(ulong seed, ulong index) {
  ulong z = seed + (index + 1) * 0x9e3779b97f4a7c15UL;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
  return z ^ (z >> 31);
}

FUNCTION ulong low_bits(uint count) { return count >= 64 ? ALL : (ONE << count) - 1; }

FUNCTION uint mantissa_bits(uint bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }

// A float in [0, 1) from random bits. Integer arithmetic gives the same on every device, also on
// one without doubles.
FUNCTION ulong unit_float(ulong random, uint bits) {
  uint mantissa = mantissa_bits(bits);
  ulong numerator = random >> (bits - mantissa - 1);
  if (numerator == 0) return 0;
  uint shift = LEADING_ZEROS(numerator) - (63 - mantissa);
  ulong exponent = low_bits(bits - mantissa - 2) - 1 - shift;
  return exponent << mantissa | ((numerator << shift) & low_bits(mantissa));
}

// The 64-bit word `word` of a buffer's first contents, for values of `bits` bits.
FUNCTION ulong first_contents(ulong word, uint bits, uint pattern, ulong key) {
  if (pattern == PATTERN_CONSTANT) return key;
  ulong random = hash(key, word);
  if (pattern == PATTERN_NOISE) return random;
  ulong contents = 0;
  for (uint shift = 0; shift < 64; shift += bits) {
    ulong part = (random >> shift) & low_bits(bits);
    ulong value = pattern == PATTERN_UNIT_FLOATS ? unit_float(part, bits)
                                                 : ((part << (64 - bits) >> 32) * 100) >> 32;
    contents |= value << shift;
  }
  return contents;
}

// Which bits of a word belong to the buffer. Words of the front guard wrap around to huge numbers.
FUNCTION ulong inside(ulong word, ulong bytes) {
  return word < bytes / 8 ? ALL : word == bytes / 8 ? low_bits(bytes % 8 * 8) : 0;
}

FUNCTION ulong expected(ulong word, ulong bytes, uint bits, uint pattern, ulong key, ulong guard,
                        GLOBAL const ulong* original) {
  ulong mask = inside(word, bytes);
  ulong contents = pattern == PATTERN_COPY && mask != 0 ? original[word]
                                                        : first_contents(word, bits, pattern, key);
  return mask == ALL ? contents : (contents & mask) | (hash(guard, word) & ~mask);
}

// `words` from word `start` on hold a guard of `front` words, the buffer, and another guard. Each
// group takes `share` neighbouring words. `guard` seeds the guards.
#define REGION                                                                               \
  ulong start, ulong front, ulong words, ulong bytes, ulong share, uint width, uint pattern, \
      ulong key, ulong guard, GLOBAL const ulong* original
#define FOR_EACH_WORD(at) \
  _Pragma("unroll 1")     \
  for (ulong at = GROUP * share + THREAD; at < min((GROUP + 1) * share, words); at += GROUP_SIZE)

// Gives the compiler a constant width to unroll for.
#define WITH_BITS(statement)                          \
  if (width == 1) { const uint bits = 8; statement }  \
  if (width == 2) { const uint bits = 16; statement } \
  if (width == 4) { const uint bits = 32; statement } \
  if (width == 8) { const uint bits = 64; statement }

// Writes a buffer's first contents and its guards.
KERNEL void fill(GLOBAL ulong* memory, REGION) {
  WITH_BITS(FOR_EACH_WORD(at) memory[start + at] =
                expected(at - front, bytes, bits, pattern, key, guard, original);)
}

// tally: the digest, values changed, NaNs among those, and the first damaged byte of the guards.
FUNCTION void tally_word(ulong* tally, ulong at, ulong word, ulong found, ulong bytes, uint bits,
                         uint pattern, ulong key, ulong guard, GLOBAL const ulong* original) {
  ulong mask = inside(word, bytes);
  ulong changes = found ^ expected(word, bytes, bits, pattern, key, guard, original);
  if (mask != 0) tally[0] += hash(found & mask, word);
  ulong infinity = low_bits(bits - 1) & ~low_bits(mantissa_bits(bits));
  for (uint shift = 0; shift < 64; shift += bits) {
    if (((changes & mask) >> shift & low_bits(bits)) == 0) continue;
    tally[1] += 1;
    tally[2] += (found >> shift & low_bits(bits - 1)) > infinity;
  }
  ulong damage = changes & ~mask;
  if (damage != 0) tally[3] = min(tally[3], 8 * at + (63 - LEADING_ZEROS(damage & -damage)) / 8);
}

// Holds a buffer and its guards against what `fill` wrote. Each group writes one tally.
KERNEL void inspect(GLOBAL const ulong* memory, REGION, GLOBAL ulong* tallies) {
  LOCAL ulong parts[GROUP_SIZE][4];
  ulong tally[4] = {0, 0, 0, ALL};
  WITH_BITS(FOR_EACH_WORD(at) tally_word(tally, at, at - front, memory[start + at], bytes, bits,
                                         pattern, key, guard, original);)
  for (uint field = 0; field < 4; ++field) parts[THREAD][field] = tally[field];
  BARRIER();
  if (THREAD < 4) {
    ulong total = parts[0][THREAD];
    for (uint other = 1; other < GROUP_SIZE; ++other) {
      total = THREAD == 3 ? min(total, parts[other][THREAD]) : total + parts[other][THREAD];
    }
    tallies[4 * GROUP + THREAD] = total;
  }
}

// Evicts the L2 cache by reading, which leaves no dirty lines for the next kernel to write back.
// The store, which hardly ever happens, keeps the compiler from removing the loads.
KERNEL void flush(GLOBAL const uint4* memory, GLOBAL uint* sink) {
  uint sum = 0;
  for (uint part = 0; part < FLUSH_LOADS; ++part) {
    uint4 loaded = memory[(GROUP * FLUSH_LOADS + part) * GROUP_SIZE + THREAD];
    sum += loaded.x ^ loaded.y ^ loaded.z ^ loaded.w;
  }
  if (sum == 0x5eed5eed) *sink = sum;
}

// Fixed work that touches no memory: its time follows the clock and the load.
KERNEL void canary(uint steps, GLOBAL uint* sink) {
  float value = THREAD;
  for (uint step = 0; step < steps; ++step) value = value * 0.999f + 0.5f;
  if (value < 0) *sink = 1;
}

// The parameter saves two builds on NVIDIA's OpenCL; see backend/opencl/compiler.cc.
KERNEL void nothing(uint unused) {}
