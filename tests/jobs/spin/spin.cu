extern "C" __global__ void spin(unsigned long long ns) {
  unsigned long long now, end;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  for (end = now + ns; now < end;) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}
