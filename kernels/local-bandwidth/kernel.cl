#include "../common/portable.h"

// Each thread reads other addresses in each round, so that no load can leave the loop.
KERNEL void read_local(IN(uint4) table, OUT(uint) sums, uint rounds) {
  SHARED uint4 tile[1024];
  UNROLL for (uint i = THREAD_X; i < 1024; i += 256) tile[i] = table[i];
  BARRIER();
  uint sum = 0;
  _Pragma("unroll 1") for (uint round = 0; round < rounds; ++round) {
    uint first = (THREAD_X + 32 * round) % 512;
    UNROLL for (uint item = 0; item < 16; ++item) {
      uint4 v = tile[first + 32 * item];
      sum += v.x + v.y + v.z + v.w;
    }
  }
  sums[INDEX] = sum;
}
