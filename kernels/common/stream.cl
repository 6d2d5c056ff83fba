// The four operations of STREAM. Each thread takes one vector of 16 bytes.
#include "../common/portable.h"

#define EACH_LANE(f) MAKE(float4, f(x), f(y), f(z), f(w))

KERNEL void copy(IN(float4) a, OUT(float4) c) { c[INDEX] = a[INDEX]; }

#define SCALED(lane) factor * p.lane
KERNEL void scale(IN(float4) a, OUT(float4) c, float factor) {
  const float4 p = a[INDEX];
  c[INDEX] = EACH_LANE(SCALED);
}

#define SUM(lane) p.lane + q.lane
KERNEL void add(IN(float4) a, IN(float4) b, OUT(float4) c) {
  const float4 p = a[INDEX], q = b[INDEX];
  c[INDEX] = EACH_LANE(SUM);
}

#define TRIAD(lane) fma(factor, q.lane, p.lane)
KERNEL void triad(IN(float4) a, IN(float4) b, OUT(float4) c, float factor) {
  const float4 p = a[INDEX], q = b[INDEX];
  c[INDEX] = EACH_LANE(TRIAD);
}
