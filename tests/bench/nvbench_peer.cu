// The kernels that targets.py times, under nvbench.
#include <thrust/device_vector.h>
#include <thrust/sequence.h>

#include <nvbench/nvbench.cuh>

#include "kernels/copy/kernel.cu"
#include "kernels/power-spectrum/kernel.cu"
#include "tests/jobs/spin/spin.cu"

void Spin(nvbench::state& state) {
  const auto ns = state.get_int64("ns");
  state.exec([&](nvbench::launch& launch) { spin<<<1, 1, 0, launch.get_stream()>>>(ns); });
}
NVBENCH_BENCH(Spin).add_int64_axis("ns", {1'000, 10'000, 100'000, 1'000'000});

void Copy(nvbench::state& state) {
  constexpr unsigned kCount = 50'000;
  thrust::device_vector<float> from(kCount), to(kCount);
  thrust::sequence(from.begin(), from.end());
  state.exec([&](nvbench::launch& launch) {
    copy<<<kCount / 250, 250, 0, launch.get_stream()>>>(from.data().get(), to.data().get(), kCount);
  });
}
NVBENCH_BENCH(Copy);

void PowerSpectrum(nvbench::state& state) {
  constexpr unsigned kCount = 64 << 20;
  thrust::device_vector<float> spectrum(2 * kCount), power(kCount);
  thrust::sequence(spectrum.begin(), spectrum.end());
  state.exec([&](nvbench::launch& launch) {
    power_spectrum<<<kCount / 256, 256, 0, launch.get_stream()>>>(
        reinterpret_cast<const float2*>(spectrum.data().get()), power.data().get(), kCount);
  });
}
NVBENCH_BENCH(PowerSpectrum);

NVBENCH_MAIN
