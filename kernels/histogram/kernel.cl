#include "../common/portable.h"

// 256 bins from 0 to 1. A group counts in 16 copies of them, so that its threads seldom meet.
#define COUNT(value) ATOMIC_ADD(&copies[min((uint)(256 * (value)), 255u)][THREAD_X % 16], 1u)

KERNEL void histogram(IN(float4) values, GLOBAL uint* bins, uint items) {
  SHARED uint copies[256][16];
  UNROLL for (uint i = THREAD_X; i < 256 * 16; i += 256) copies[i / 16][i % 16] = 0;
  BARRIER();
  for (uint item = 0; item < items; item += 4) {
    float4 v[4];
    UNROLL for (uint i = 0; i < 4; ++i) v[i] = values[(GROUP_X * items + item + i) * 256 + THREAD_X];
    UNROLL for (uint i = 0; i < 4; ++i) {
      COUNT(v[i].x);
      COUNT(v[i].y);
      COUNT(v[i].z);
      COUNT(v[i].w);
    }
  }
  BARRIER();
  uint sum = 0;
  UNROLL for (uint copy = 0; copy < 16; ++copy) sum += copies[THREAD_X][(copy + THREAD_X / 2) % 16];
  ATOMIC_ADD(bins + THREAD_X, sum);
}
