// Eight chains of x = x * factor + term in each thread. They keep the units busy while each waits
// for its own last result, and every step shows in the output.
#include "../common/portable.h"

#if INTEGER
#define MULTIPLY_ADD(x, factor, term) ((x) * (factor) + (term))
#else
#define MULTIPLY_ADD fma
#endif

KERNEL void multiply_add(IN(NUMBER) terms, OUT(NUMBER) sums, NUMBER factor, uint rounds) {
  NUMBER term = terms[INDEX], x[8];
  UNROLL for (uint chain = 0; chain < 8; ++chain) x[chain] = term + chain;
  _Pragma("unroll 1") for (uint round = 0; round < rounds; ++round) {
    UNROLL for (uint step = 0; step < STEPS; ++step) {
      UNROLL for (uint chain = 0; chain < 8; ++chain) x[chain] = MULTIPLY_ADD(x[chain], factor, term);
    }
  }
  sums[INDEX] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
}
