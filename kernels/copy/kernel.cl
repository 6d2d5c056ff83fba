__kernel void copy(__global const float* from, __global float* to, uint n) {
  uint i = get_global_id(0);
  if (i < n) to[i] = from[i];
}
