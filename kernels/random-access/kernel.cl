#include "../common/portable.h"

KERNEL void gather(IN(uint) table, OUT(uint) sums, uint n) {
  uint sum = 0;
  UNROLL for (uint item = 0; item < 8; ++item) sum += table[scramble(8 * INDEX + item) % n];
  sums[INDEX] = sum;
}
