__global__ void chain(const float* x, float* y, int n, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value = value * 0.5f + 1.0f;
  y[i] = value;
}
