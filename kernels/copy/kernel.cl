#include "../common/portable.h"

KERNEL void copy(IN(float) from, OUT(float) to, uint n) {
  uint i = INDEX;
  if (i < n) to[i] = from[i];
}
