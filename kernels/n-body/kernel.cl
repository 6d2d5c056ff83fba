// The pull of all bodies on each. A body is its place and its mass, and each thread has two.
#include "../common/portable.h"

FUNCTION float4 pulled(float4 pull, float4 body, float4 other) {
  const float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
  const float inverse = quick_rsqrt(fma(x, x, fma(y, y, fma(z, z, 0.01f))));
  const float strength = (other.w * inverse) * (inverse * inverse);
  return MAKE(float4, fma(x, strength, pull.x), fma(y, strength, pull.y), fma(z, strength, pull.z), 0);
}

KERNEL void attract(IN(float4) bodies, OUT(float4) pulls, uint n) {
  SHARED float4 tile[256];
  const uint first = 256 * GROUP_X + THREAD_X, second = first + 128;
  const float4 one = bodies[first], two = bodies[second];
  float4 on_one = MAKE(float4, 0, 0, 0, 0), on_two = on_one;
  for (uint start = 0; start < n; start += 256) {
    BARRIER();
    tile[THREAD_X] = bodies[start + THREAD_X];
    tile[THREAD_X + 128] = bodies[start + THREAD_X + 128];
    BARRIER();
    _Pragma("unroll 16") for (uint other = 0; other < 256; ++other) {
      on_one = pulled(on_one, one, tile[other]);
      on_two = pulled(on_two, two, tile[other]);
    }
  }
  pulls[first] = on_one;
  pulls[second] = on_two;
}
