// Fleets with the noise of a real GPU.
#pragma once

#include <cmath>
#include <fstream>
#include <functional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/fleet/noise.h"
#include "common/fleet/table.h"

namespace gpucmp {

// A result with two variants of 1 ms, of the GPU with this number.
inline v1::Result MadeUpResult(const std::string& job, int gpu) {
  v1::Result result;
  result.set_job(job);
  result.set_host(absl::StrCat("gpu", absl::Dec(gpu / 8, absl::kZeroPad3)));
  result.mutable_definition()->set_version(1);
  result.add_rounds();
  v1::Device& device = *result.mutable_device();
  device.set_index(gpu % 8);
  device.set_uuid(absl::StrCat("GPU-", gpu));
  device.set_name("Imaginary GPU");
  device.set_driver("1.0");
  device.set_kind(v1::Device::GPU);
  for (const char* name : {"cuda", "opencl"}) {
    v1::VariantResult& variant = *result.add_variants();
    variant.set_name(name);
    variant.set_status(v1::VariantResult::OK);
    variant.set_median_ns(1e6);
    variant.set_error_ns(2e3);
  }
  return result;
}

// One line of noise.txt.
struct MeasuredKernel {
  std::string job;
  bool probe = false;
  std::vector<double> ns;  // Of each run.
  std::vector<double> error_ns;
};

// Each job's two variants follow each other.
inline std::vector<MeasuredKernel> ReadMeasuredNoise() {
  std::vector<MeasuredKernel> kernels;
  std::ifstream file(GPUCMP_TESTS_FOLDER "/common/fleet/noise.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    MeasuredKernel& kernel = kernels.emplace_back();
    std::istringstream words(line);
    std::string variant;
    words >> kernel.job >> variant >> kernel.probe;
    for (double ns = 0, error = 0; words >> ns >> error;) {
      kernel.ns.push_back(ns);
      kernel.error_ns.push_back(error);
    }
  }
  return kernels;
}

// The time and error of a kernel on a GPU.
using Timing = std::function<std::pair<double, double>(int gpu, size_t kernel)>;

// Gives `add` the measured jobs' results on each of so many GPUs, numbered from `first`.
template <typename Add>
void ForEachResult(const std::vector<MeasuredKernel>& kernels, int first, int gpus,
                   const Timing& timing, Add add) {
  for (int gpu = first; gpu < first + gpus; ++gpu) {
    v1::Result result = MadeUpResult("", gpu);
    for (size_t kernel = 0; kernel < kernels.size(); kernel += 2) {
      result.set_job(kernels[kernel].job);
      result.mutable_definition()->clear_probe();
      if (kernels[kernel].probe) result.mutable_definition()->mutable_probe();
      for (const int variant : {0, 1}) {
        const auto [ns, error] = timing(gpu, kernel + variant);
        result.mutable_variants(variant)->set_median_ns(ns);
        result.mutable_variants(variant)->set_error_ns(error);
      }
      add(result);
    }
  }
}

// Draws times. Each kernel strays by its measured standard deviation, and so does a run's mean.
class SimulatedFleet {
 public:
  // The GPUs differ `unlike` times as much as is assumed.
  SimulatedFleet(const std::vector<MeasuredKernel>& kernels, int gpus, uint64_t seed,
                 double unlike = 1)
      : kernels_(kernels), random_(seed) {
    std::vector<double> shifts(kernels[0].ns.size());
    double steady = 0;
    for (const MeasuredKernel& kernel : kernels) {
      std::vector<double> logs;
      logs.reserve(kernel.ns.size());
      for (const double ns : kernel.ns) logs.push_back(std::log(ns));
      deviations_.push_back(StandardDeviation(logs));
      if (!IsLong(kernel)) continue;
      for (size_t run = 0; run < logs.size(); ++run) shifts[run] += logs[run];
      ++steady;
    }
    shift_ = StandardDeviation(shifts) / steady;
    for (int gpu = 0; gpu < gpus; ++gpu) {
      const double own = unlike * kGpuDifference * normal_(random_);
      for (size_t kernel = 0; kernel < kernels.size(); ++kernel)
        natures_.push_back(own + kKernelDifference * normal_(random_));
    }
  }

  static bool IsLong(const MeasuredKernel& kernel) { return !kernel.probe && kernel.ns[0] > 50e3; }

  // The times of a new run. `factor` makes some of them slower.
  Timing NewRun(const std::function<double(int gpu, size_t kernel)>& factor) {
    std::vector<double> shifts(natures_.size() / kernels_.size());
    for (double& shift : shifts) shift = shift_ * Heavy();
    const double shared = shift_ * Heavy();
    return [this, factor, shifts, shared](int gpu, size_t index) {
      const MeasuredKernel& kernel = kernels_[index];
      const double noise = natures_[gpu * kernels_.size() + index] + shared + shifts[gpu] +
                           deviations_[index] * Heavy();
      return std::pair(kernel.ns[0] * std::exp(noise) * factor(gpu, index),
                       kernel.error_ns[random_() % kernel.error_ns.size()]);
    };
  }

 private:
  // Assumed, since only one GPU was measured: GPUs of a model differ steadily by these standard
  // deviations, in all kernels alike and in each by itself.
  static constexpr double kGpuDifference = 0.004;
  static constexpr double kKernelDifference = 0.003;

  // Twenty runs cannot rule heavy tails out, so they are assumed.
  static constexpr double kFreedom = 5;

  // With heavy tails, and a standard deviation of 1.
  double Heavy() { return student_(random_) * std::sqrt((kFreedom - 2) / kFreedom); }

  const std::vector<MeasuredKernel>& kernels_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  std::student_t_distribution<double> student_{kFreedom};
  std::vector<double> deviations_;
  double shift_;
  std::vector<double> natures_;
};

}  // namespace gpucmp
