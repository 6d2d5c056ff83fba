#include "../common/portable.h"

// Tiles of 64 x 64 pass through local memory, whose extra column spreads them over the banks.
KERNEL void transpose(IN(float) from, OUT(float) to, uint n) {
  SHARED float tile[64][65];
  const uint x = THREAD_X;
  UNROLL for (uint item = 0; item < 16; ++item) {
    uint y = 4 * item + THREAD_Y;
    tile[y][x] = from[(size_t)(64 * GROUP_X + y) * n + 64 * GROUP_Y + x];
  }
  BARRIER();
  UNROLL for (uint item = 0; item < 16; ++item) {
    uint y = 4 * item + THREAD_Y;
    to[(size_t)(64 * GROUP_Y + y) * n + 64 * GROUP_X + x] = tile[x][y];
  }
}
