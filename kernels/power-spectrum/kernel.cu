__global__ void power_spectrum(const float2* spectrum, float* power, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float2 z = spectrum[i];
  power[i] = z.x * z.x + z.y * z.y;
}
