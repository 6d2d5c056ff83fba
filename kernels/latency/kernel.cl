#include "../common/portable.h"

// Links lines of 128 bytes. A linear congruence visits all of a power of two before it repeats.
KERNEL void link(GLOBAL uint* next, uint lines) {
  next[32 * INDEX] = (1664525 * INDEX + 1013904223) % lines * 32;
}

KERNEL void chase(IN(uint) next, OUT(uint) last, uint steps) {
  uint at = 0;
  for (uint step = 0; step < steps; ++step) at = next[at];
  *last = at;
}
