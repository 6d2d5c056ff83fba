#include "../common/portable.h"

// Sines along a line of angles that stays within 0 and 2, where every device approximates well.
KERNEL void sines(IN(float) starts, OUT(float) sums, float step, uint rounds) {
  float angle = starts[INDEX], sum = 0;
  _Pragma("unroll 1") for (uint round = 0; round < rounds; ++round) {
    float part = 0;
    UNROLL for (uint item = 0; item < 32; ++item) part += QUICK_SIN(fma(step, (float)item, angle));
    sum += part;
    angle = fma(step, 32.0f, angle);
  }
  sums[INDEX] = sum;
}
