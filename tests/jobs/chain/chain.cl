__kernel void chain(__global const float* x, __global float* y, int n, int steps) {
  int i = get_global_id(0);
  if (i >= n) return;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = value * 0.5f + 1.0f;
  y[i] = value;
}
