#include "../common/portable.h"

// The one-dimensional transform.
FUNCTION int4 butterfly(int a, int b, int c, int d) {
  int e = a + c, f = a - c, g = (b >> 1) - d, h = b + (d >> 1);
  return MAKE(int4, e + h, f + g, f - g, e - h);
}

FUNCTION int4 across(short4 row) { return butterfly(row.x, row.y, row.z, row.w); }

FUNCTION short4 scaled(int a, int b, int c, int d) {
  return MAKE(short4, (a + 32) >> 6, (b + 32) >> 6, (c + 32) >> 6, (d + 32) >> 6);
}

KERNEL void idct(GLOBAL short4* rows, uint n) {
  uint i = INDEX;
  if (i >= n) return;
  GLOBAL short4* block = rows + 4 * (size_t)i;
  int4 p = across(block[0]), q = across(block[1]), r = across(block[2]), s = across(block[3]);
  int4 x = butterfly(p.x, q.x, r.x, s.x), y = butterfly(p.y, q.y, r.y, s.y);
  int4 z = butterfly(p.z, q.z, r.z, s.z), w = butterfly(p.w, q.w, r.w, s.w);
  block[0] = scaled(x.x, y.x, z.x, w.x);
  block[1] = scaled(x.y, y.y, z.y, w.y);
  block[2] = scaled(x.z, y.z, z.z, w.z);
  block[3] = scaled(x.w, y.w, z.w, w.w);
}
