#include "../common/portable.h"

// Neighbouring threads add to neighbouring counters, and each counter is shared by many groups.
KERNEL void count(GLOBAL uint* counters, uint tiles, uint rounds) {
  for (uint round = 0; round < rounds; ++round)
    ATOMIC_ADD(counters + (GROUP_X * rounds + round) % tiles * 256 + THREAD_X, round + 1);
}
