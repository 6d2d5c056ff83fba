#include "../common/portable.h"

// The table is made of tiles of 256 vectors. Each group reads eight in a row in each round.
KERNEL void read_l2(IN(uint4) table, OUT(uint) sums, uint runs, uint rounds) {
  uint sum = 0;
  for (uint round = 0; round < rounds; ++round) {
    uint first = (GROUP_X * rounds + round) % runs * 2048 + THREAD_X;
    UNROLL for (uint tile = 0; tile < 8; ++tile) {
      uint4 v = load_past_l1(table + first + 256 * tile);
      sum += v.x + v.y + v.z + v.w;
    }
  }
  sums[INDEX] = sum;
}
