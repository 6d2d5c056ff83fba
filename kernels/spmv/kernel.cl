// y = A x, with A in compressed rows of 17 to 47 entries that lie within 256 columns of the diagonal.
#include "../common/portable.h"

FUNCTION uint row_start(uint row, uint rows) {
  return 32 * row - (row % rows == 0 ? 0 : scramble(row) % 16);
}

// Each thread makes one row's start or one entry's column.
KERNEL void make_matrix(GLOBAL uint* starts, GLOBAL uint* columns, uint rows) {
  const uint entry = INDEX;
  if (entry <= rows) starts[entry] = row_start(entry, rows);
  const uint row = entry / 32 + (entry >= row_start(entry / 32 + 1, rows));
  columns[entry] = (row + rows - 128 + 8 * (entry - row_start(row, rows)) + scramble(entry) % 8) % rows;
}

// Eight threads share a row.
KERNEL void spmv(IN(uint) starts, IN(uint) columns, IN(float) values, IN(float) x, OUT(float) y) {
  SHARED float sums[256];
  const uint row = INDEX / 8, end = starts[row + 1];
  float sum = 0;
  for (uint first = starts[row] + THREAD_X % 8; first < end; first += 48) {
    uint column[6];
    float value[6];
    UNROLL for (uint i = 0; i < 6; ++i) {
      const bool inside = first + 8 * i < end;
      column[i] = inside ? columns[first + 8 * i] : row;
      value[i] = inside ? values[first + 8 * i] : 0;
    }
    UNROLL for (uint i = 0; i < 6; ++i) sum = fma(value[i], x[column[i]], sum);
  }
  sums[THREAD_X] = sum;
  BARRIER();
  if (THREAD_X < 32) {
    sum = 0;
    UNROLL for (uint lane = 0; lane < 8; ++lane) sum += sums[8 * THREAD_X + lane];
    y[32 * GROUP_X + THREAD_X] = sum;
  }
}
