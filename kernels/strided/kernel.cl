#include "../common/portable.h"

KERNEL void strided(IN(float) from, OUT(float) to, uint stride) {
  UNROLL for (uint item = 0; item < 4; ++item) {
    uint i = (4 * GROUP_X + item) * 256 + THREAD_X;
    to[i] = from[(size_t)i * stride];
  }
}
