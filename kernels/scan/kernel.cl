// An inclusive prefix sum. Each group has a span of `tiles` tiles of 4,096 numbers. The first kernel
// adds up each span and the second scans it, so no group waits for another, which OpenCL forbids.
#include "../common/portable.h"

#define FOR_FOUR(i) UNROLL for (uint i = 0; i < 4; ++i)
#define AT(tile, item) (((GROUP_X * tiles + (tile)) * 4 + (item)) * 256 + THREAD_X)

FUNCTION uint4 plus(uint4 a, uint4 b) { return MAKE(uint4, a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }

// Leaves in `sums` the running sums of the group's values, lane by lane.
FUNCTION uint4 scan_group(uint4 value, LOCAL uint4* sums) {
  UNROLL for (uint step = 0; step < 8; ++step) {
    LOCAL uint4* side = sums + (step + 1) % 2 * 256;
    side[THREAD_X] = value;
    BARRIER();
    if (THREAD_X >= 1 << step) value = plus(value, side[THREAD_X - (1 << step)]);
  }
  BARRIER();
  sums[THREAD_X] = value;
  BARRIER();
  return value;
}

FUNCTION uint group_total(uint value, LOCAL uint* total) {
  if (THREAD_X == 0) *total = 0;
  BARRIER();
  ATOMIC_ADD(total, value);
  BARRIER();
  return *total;
}

KERNEL void sum_spans(IN(uint4) values, OUT(uint) totals, uint tiles) {
  SHARED uint total[1];
  uint sum = 0;
  for (uint tile = 0; tile < tiles; ++tile) {
    FOR_FOUR(item) {
      uint4 v = values[AT(tile, item)];
      sum += v.x + v.y + v.z + v.w;
    }
  }
  sum = group_total(sum, total);
  if (THREAD_X == 0) totals[GROUP_X] = sum;
}

KERNEL void scan_spans(IN(uint4) values, IN(uint) totals, OUT(uint4) running, uint tiles) {
  SHARED uint4 sums[512];
  SHARED uint total[1];
  uint before = 0;
  for (uint span = THREAD_X; span < GROUP_X; span += 256) before += totals[span];
  before = group_total(before, total);
  for (uint tile = 0; tile < tiles; ++tile) {
    uint4 v[4];
    FOR_FOUR(item) v[item] = values[AT(tile, item)];
    FOR_FOUR(item) {
      v[item].y += v[item].x;
      v[item].z += v[item].y;
      v[item].w += v[item].z;
    }
    const uint4 ours = scan_group(MAKE(uint4, v[0].w, v[1].w, v[2].w, v[3].w), sums);
    const uint4 all = sums[255];
    const uint ends[4] = {ours.x, all.x + ours.y, all.x + all.y + ours.z, all.x + all.y + all.z + ours.w};
    FOR_FOUR(item) {
      uint start = before + ends[item] - v[item].w;
      running[AT(tile, item)] = plus(v[item], MAKE(uint4, start, start, start, start));
    }
    before += all.x + all.y + all.z + all.w;
  }
}
