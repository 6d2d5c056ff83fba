// Times NVIDIA's libraries as gpucmp times a kernel: on random data, behind a kernel that flushes
// the L2 cache, and less what an empty kernel reads. Prints the median in nanoseconds.
//
//   nvcc -O2 -arch=native library_peer.cu -lcublas -lcufft -o library_peer
//   library_peer JOB N
#include <cublas_v2.h>
#include <cufft.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <string>
#include <vector>

namespace {

constexpr size_t kFlushVectors = 8 << 20;
constexpr int kPoints = 512;

// All three libraries return 0 for success.
void Check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "library_peer: error %d\n", status);
  std::exit(1);
}

__global__ void Fill(float* values) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  unsigned bits = static_cast<unsigned>(i) * 0x9e3779b1u;
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bu;
  values[i] = (bits >> 8) * 0x1p-24f;
}

__global__ void Flush(float4* values) {
  const float4 value = values[blockIdx.x * blockDim.x + threadIdx.x];
  if (value.x + value.y + value.z + value.w < 0) values[0].x = 0;
}

__global__ void Nothing() {}

template <typename Value>
Value* Random(size_t count) {
  const size_t groups = (count * sizeof(Value) + 1023) / 1024;
  float* values = nullptr;
  Check(cudaMalloc(&values, 1024 * groups));
  Fill<<<groups, 256>>>(values);
  return reinterpret_cast<Value*>(values);
}

template <typename Run>
double MedianNs(Run run) {
  static float4* const flushed = Random<float4>(kFlushVectors);
  cudaEvent_t start, end;
  Check(cudaEventCreate(&start));
  Check(cudaEventCreate(&end));
  std::vector<float> times(31);
  for (float& milliseconds : times) {
    Flush<<<kFlushVectors / 256, 256>>>(flushed);
    Check(cudaEventRecord(start));
    run();
    Check(cudaEventRecord(end));
    Check(cudaDeviceSynchronize());
    Check(cudaEventElapsedTime(&milliseconds, start, end));
  }
  std::sort(times.begin(), times.end());
  return 1e6 * times[times.size() / 2];
}

// CUB's calls first tell how much scratch memory they need.
template <typename Call>
double CubNs(Call call) {
  size_t bytes = 0;
  Check(call(nullptr, bytes));
  char* scratch = Random<char>(bytes);
  return MedianNs([&] { Check(call(scratch, bytes)); });
}

double JobNs(const std::string& job, int n) {
  if (job == "fft") {
    cufftHandle plan;
    Check(cufftPlan1d(&plan, kPoints, CUFFT_C2C, n / kPoints));
    float2 *from = Random<float2>(n), *to = Random<float2>(n);
    return MedianNs([&] { Check(cufftExecC2C(plan, from, to, CUFFT_FORWARD)); });
  }
  if (job == "matrix-product") {
    // The default mode keeps to fp32, and leaves TF32 alone.
    cublasHandle_t handle;
    Check(cublasCreate(&handle));
    const size_t count = size_t(n) * n;
    float *a = Random<float>(count), *b = Random<float>(count), *c = Random<float>(count);
    const float one = 1, zero = 0;
    return MedianNs([&] {
      Check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
    });
  }
  if (job == "reduction") {
    float *from = Random<float>(n), *to = Random<float>(1);
    return CubNs([&](void* at, size_t& bytes) { return cub::DeviceReduce::Sum(at, bytes, from, to, n); });
  }
  Check(job != "scan");
  unsigned *from = Random<unsigned>(n), *to = Random<unsigned>(n);
  return CubNs([&](void* at, size_t& bytes) { return cub::DeviceScan::InclusiveSum(at, bytes, from, to, n); });
}

}  // namespace

int main(int argc, char** argv) {
  Check(argc != 3);
  const double ns = JobNs(argv[1], std::atoi(argv[2]));
  std::printf("%.0f\n", ns - MedianNs([] { Nothing<<<1, 1>>>(); }));
}
