// Sums of many floats: each group leaves a part, and one group adds the parts up.
#include "../common/portable.h"

FUNCTION void store_group_sum(float sum, LOCAL float* sums, GLOBAL float* to) {
  sums[THREAD_X] = sum;
  BARRIER();
  if (THREAD_X < 16) {
    UNROLL for (uint other = 16; other < GROUP; other += 16) sum += sums[THREAD_X + other];
    sums[THREAD_X] = sum;
  }
  BARRIER();
  if (THREAD_X == 0) {
    UNROLL for (uint other = 1; other < 16; ++other) sum += sums[other];
    *to = sum;
  }
}

// Each group takes `items` vectors for each of its threads.
KERNEL void sum_parts(IN(float4) a, OUT(float) parts, uint items) {
  SHARED float sums[GROUP];
  float sum = 0;
  _Pragma("unroll 4") for (uint item = 0; item < items; ++item) {
    float4 p = a[(GROUP_X * items + item) * GROUP + THREAD_X];
    sum += (p.x + p.y) + (p.z + p.w);
  }
  store_group_sum(sum, sums, parts + GROUP_X);
}

KERNEL void dot_parts(IN(float4) a, IN(float4) b, OUT(float) parts, uint items) {
  SHARED float sums[GROUP];
  float sum = 0;
  _Pragma("unroll 4") for (uint item = 0; item < items; ++item) {
    uint i = (GROUP_X * items + item) * GROUP + THREAD_X;
    float4 p = a[i], q = b[i];
    sum += fma(p.x, q.x, fma(p.y, q.y, fma(p.z, q.z, p.w * q.w)));
  }
  store_group_sum(sum, sums, parts + GROUP_X);
}

KERNEL void finish(IN(float) parts, OUT(float) total, uint count) {
  SHARED float sums[GROUP];
  float sum = 0;
  _Pragma("unroll 16") for (uint i = THREAD_X; i < count; i += GROUP) sum += parts[i];
  store_group_sum(sum, sums, total);
}
