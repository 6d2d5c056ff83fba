#include "../common/portable.h"

KERNEL void power_spectrum(IN(float2) spectrum, OUT(float) power, uint n) {
  uint i = INDEX;
  if (i >= n) return;
  float2 z = spectrum[i];
  power[i] = fma(z.x, z.x, z.y * z.y);
}
