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
  const auto count = static_cast<unsigned>(state.get_int64("n"));
  thrust::device_vector<float> spectrum(2 * count), power(count);
  thrust::sequence(spectrum.begin(), spectrum.end());
  state.exec([&](nvbench::launch& launch) {
    power_spectrum<<<count / 256, 256, 0, launch.get_stream()>>>(
        reinterpret_cast<const float2*>(spectrum.data().get()), power.data().get(), count);
  });
}
NVBENCH_BENCH(PowerSpectrum).add_int64_power_of_two_axis("n", {26});
NVBENCH_BENCH(PowerSpectrum)
    .set_name("Sweep")
    .add_int64_power_of_two_axis("n", {14, 16, 18, 20, 22, 24, 26});

NVBENCH_MAIN
