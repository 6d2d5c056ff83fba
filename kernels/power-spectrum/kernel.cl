__kernel void power_spectrum(__global const float2* spectrum, __global float* power, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  float2 z = spectrum[i];
  power[i] = z.x * z.x + z.y * z.y;
}
