// One Jacobi step with five points. The edge is its own neighbour. Each thread makes ROWS x 4 values.
#include "../common/portable.h"

FUNCTION float relax(float middle, float left, float right, float up, float down) {
  return fma(0.125f, (left + right) + (up + down), 0.5f * middle);
}

KERNEL void stencil(IN(float4) now, OUT(float4) next, uint width, uint height) {
  const uint x = INDEX, quads = width / 4, top = GROUP_Y * ROWS;
  float4 rows[ROWS + 2];
  UNROLL for (uint r = 0; r < ROWS + 2; ++r)
    rows[r] = now[(min(max(top + r, 1u), height) - 1) * quads + x];
  UNROLL for (uint r = 0; r < ROWS; ++r) {
    const uint at = (top + r) * quads + x;
    const float4 up = rows[r], v = rows[r + 1], down = rows[r + 2];
    const float left = x > 0 ? now[at - 1].w : v.x, right = x + 1 < quads ? now[at + 1].x : v.w;
    next[at] = MAKE(float4, relax(v.x, left, v.y, up.x, down.x), relax(v.y, v.x, v.z, up.y, down.y),
                    relax(v.z, v.y, v.w, up.z, down.z), relax(v.w, v.z, right, up.w, down.w));
  }
}
