__kernel void spin(ulong ns) {
  ulong now, end;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  for (end = now + ns; now < end;) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}
