// c = a * b for n x n floats, all stored by rows. A group makes a tile of 128 x 128, and each thread
// ROWS x 8 of it, in blocks of 4 x 4. While one slab of DEPTH is multiplied, the next is fetched.
#include "../common/portable.h"

#define THREADS (2048 / ROWS)
#define FETCHES (32 * DEPTH / THREADS)
#define FOR(i, count) UNROLL for (uint i = 0; i < (count); ++i)
// A slab of a is stored turned round, with a gap that spreads its columns over the banks.
#define A_ROW 132

#define FETCH(k)                                                                    \
  FOR(f, FETCHES) {                                                                 \
    a_next[f] = a_from[f * (4 * THREADS / DEPTH) * quads + (k) / 4];                \
    b_next[f] = b_from[((k) + f * (THREADS / 32)) * quads];                         \
  }

#define STORE(side)                                                                 \
  FOR(f, FETCHES) {                                                                 \
    LOCAL float* to = &a_slab[side][4 * a_quad][a_row + f * (4 * THREADS / DEPTH)]; \
    to[0] = a_next[f].x;                                                            \
    to[A_ROW] = a_next[f].y;                                                        \
    to[2 * A_ROW] = a_next[f].z;                                                    \
    to[3 * A_ROW] = a_next[f].w;                                                    \
    b_slab[side][thread / 32 + f * (THREADS / 32)][thread % 32] = b_next[f];        \
  }

#define LOAD(into, side, k)                                                         \
  {                                                                                 \
    FOR(i, ROWS / 4)                                                                \
    unpack(*(LOCAL float4*)&a_slab[side][k][row + 16 * i], &left[into][4 * i]);     \
    FOR(j, 2) unpack(b_slab[side][k][quad + 8 * j], &right[into][4 * j]);           \
  }

FUNCTION void unpack(float4 v, float* to) {
  to[0] = v.x;
  to[1] = v.y;
  to[2] = v.z;
  to[3] = v.w;
}

KERNEL void multiply(IN(float4) a, IN(float4) b, OUT(float4) c, uint n) {
  SHARED float a_slab[2][DEPTH][A_ROW];
  SHARED float4 b_slab[2][DEPTH][32];
  const uint thread = THREAD_X, quads = n / 4;
  const uint a_row = thread / (DEPTH / 4), a_quad = thread % (DEPTH / 4);
  GLOBAL const float4* a_from = a + (size_t)(128 * GROUP_Y + a_row) * quads + a_quad;
  GLOBAL const float4* b_from = b + thread / 32 * quads + 32 * GROUP_X + thread % 32;
  // 32 neighbouring threads are 4 x 8 blocks, so that they share what they read.
  const uint row = thread / 64 * (4 * ROWS) + thread % 32 / 8 * 4;
  const uint quad = thread / 32 % 2 * 16 + thread % 8;
  float4 a_next[FETCHES], b_next[FETCHES];
  float left[2][ROWS], right[2][8], sums[ROWS][8];
  FOR(i, ROWS) FOR(j, 8) sums[i][j] = 0;

  FETCH(0)
  STORE(0)
  BARRIER();
  LOAD(0, 0, 0)
  for (uint start = 0, side = 0; start < n; start += DEPTH, side ^= 1) {
    // The last slab is followed by the first again, which goes unused but spares a branch.
    const uint next = start + DEPTH < n ? start + DEPTH : 0;
    FETCH(next)
    FOR(k, DEPTH) {
      if (k == DEPTH - 1) {
        STORE(side ^ 1)
        BARRIER();
        LOAD(0, side ^ 1, 0)
      } else {
        LOAD((k + 1) % 2, side, k + 1)
      }
      FOR(i, ROWS) FOR(j, 8) sums[i][j] = fma(left[k % 2][i], right[k % 2][j], sums[i][j]);
    }
  }
  FOR(i, ROWS) FOR(j, 2) {
    c[(size_t)(128 * GROUP_Y + row + i / 4 * 16 + i % 4) * quads + 32 * GROUP_X + quad + 8 * j] =
        MAKE(float4, sums[i][4 * j], sums[i][4 * j + 1], sums[i][4 * j + 2], sums[i][4 * j + 3]);
  }
}
