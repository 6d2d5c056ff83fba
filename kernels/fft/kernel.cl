// Forward transforms of POINTS complex floats, by Stockham's method with radix 8. A group makes one
// transform, and each of its threads holds eight points.
#include "../common/portable.h"

#if POINTS != 64 && POINTS != 512 && POINTS != 4096
#error points must be 64, 512 or 4096
#endif

#define THREADS (POINTS / 8)
// A gap after every 16 points spreads them over the banks.
#define PADDED(i) ((i) + (i) / 16)
#define FOR_EIGHT(r) UNROLL for (uint r = 0; r < 8; ++r)

FUNCTION float2 times(float2 z, float re, float im) {
  return MAKE(float2, fma(z.x, re, -z.y * im), fma(z.x, im, z.y * re));
}

FUNCTION float2 times_minus_i(float2 z) { return MAKE(float2, z.y, -z.x); }

FUNCTION void butterfly(float2* v, uint a, uint b) {
  float2 p = v[a], q = v[b];
  v[a] = MAKE(float2, p.x + q.x, p.y + q.y);
  v[b] = MAKE(float2, p.x - q.x, p.y - q.y);
}

// Leaves frequency r at REVERSED(r).
#define REVERSED(r) (((r) & 1) * 4 + ((r) & 2) + (r) / 4)
FUNCTION void transform_eight(float2* v) {
  const float root = 0.70710678f;
  UNROLL for (uint i = 0; i < 4; ++i) butterfly(v, i, i + 4);
  v[5] = times(v[5], root, -root);
  v[6] = times_minus_i(v[6]);
  v[7] = times(v[7], -root, -root);
  UNROLL for (uint i = 0; i < 8; i += 4) {
    butterfly(v, i, i + 2);
    butterfly(v, i + 1, i + 3);
    v[i + 3] = times_minus_i(v[i + 3]);
    butterfly(v, i, i + 1);
    butterfly(v, i + 2, i + 3);
  }
}

KERNEL void fft(IN(float2) signal, OUT(float2) spectrum) {
  SHARED float2 points[PADDED(POINTS)];
  const uint thread = THREAD_X;
  const size_t first = (size_t)GROUP_X * POINTS + thread;
  float2 v[8];
  FOR_EIGHT(r) v[r] = signal[first + r * THREADS];
  transform_eight(v);
  // `done` is the length of the transforms that the last step has joined by eights.
  UNROLL for (uint done = 1; done < THREADS; done *= 8) {
    if (done > 1) BARRIER();
    FOR_EIGHT(r) points[PADDED(thread / done * done * 8 + thread % done + r * done)] = v[REVERSED(r)];
    BARRIER();
    const float angle = -6.2831853f / (64 * done) * (thread % (8 * done));
    FOR_EIGHT(r) {
      v[r] = points[PADDED(thread + r * THREADS)];
      if (r > 0) v[r] = times(v[r], QUICK_COS(r * angle), QUICK_SIN(r * angle));
    }
    transform_eight(v);
  }
  FOR_EIGHT(r) spectrum[first + r * THREADS] = v[REVERSED(r)];
}
