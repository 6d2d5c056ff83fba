#include "../common/portable.h"

KERNEL void vector_add(IN(float) a, IN(float) b, OUT(float) sum, uint n) {
  uint i = INDEX;
  if (i < n) sum[i] = a[i] + b[i];
}
