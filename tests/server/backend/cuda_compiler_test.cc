// NVRTC and nvcc compile without a GPU, so these run wherever a toolkit is.

#include "absl/strings/str_replace.h"
#include "common/embedded_files.h"
#include "common/job/builtins.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compiler.h"
#include "server/backend/cuda/toolkits.h"
#include "server/daemon/planner/planner.h"
#include "tests/matchers.h"

namespace gpucmp {

const EmbeddedFiles& WorkerFiles();

namespace {

using testing::HasSubstr;

class CudaCompiler : public testing::Test {
 protected:
  void SetUp() override {
    if (toolkits_.empty()) GTEST_SKIP() << "needs a CUDA toolkit";
  }

  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const {
    return CompileCuda(toolkits_, source, "sm_80");
  }

  absl::StatusOr<v1::ProgramImage> Compile(const std::string& text, const std::string& kernel,
                                           const std::vector<std::string>& options = {}) const {
    v1::ProgramSource source;
    source.mutable_source()->set_name("k.cu");
    source.mutable_source()->set_content(text);
    source.add_kernels(kernel);
    source.mutable_options()->Assign(options.begin(), options.end());
    return Compile(source);
  }

  std::vector<v1::Toolkit> toolkits_ = FindToolkits(99);
};

class Nvcc : public CudaCompiler {
 protected:
  void SetUp() override {
    if (toolkits_.empty() || toolkits_[0].nvcc().empty()) GTEST_SKIP() << "needs nvcc";
  }
};

constexpr const char* kProgram = R"(#include <stdio.h>
  #include <cuda.h>
  #include <nvToolsExt.h>
  bool old(CUcontext context, cudaPointerAttributes attributes) {
    return cuCtxCreate(&context, 0, 0) != CUDA_SUCCESS || attributes.memoryType;
  }
  texture<float, 1> unused;
  namespace { template <int N> __global__ void k(const float* x, short n) {} }
  int main() {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    printf("%d", properties.clockRate);
    cudaBindTexture(0, unused, &properties, 4);
    return cudaThreadSynchronize();
  })";

TEST_F(Nvcc, BuildsAProgramWithCallsThatCudaHasRemoved) {
  const v1::ProgramImage image = Compile(kProgram, "k<4>").value();
  EXPECT_EQ(image.compiler(), "nvcc " + toolkits_[0].version());
  EXPECT_EQ(image.kernels(0).parameters(1).type(), "short");
  EXPECT_GT(image.kernels(0).resources().registers(), 0);
}

TEST_F(CudaCompiler, WithoutNvccGivesTheCommandForACubin) {
  toolkits_[0].clear_nvcc();
  EXPECT_THAT(ErrorOf(Compile(kProgram, "k<4>", {"-use_fast_math"})),
              testing::EndsWith("\n  nvcc -cubin -arch=sm_80 -use_fast_math -o k.cubin k.cu"));
}

TEST_F(CudaCompiler, ListsTheKernelsOfItsOwnPtx) {
  auto source =
      Parse<v1::ProgramSource>("virtual_architecture: 'compute_80' source { name: 'k.cu' }");
  source.mutable_source()->set_content("namespace n { __global__ void k(int* x, char c) {} }");
  source.mutable_source()->set_content(Compile(source).value().code());
  source.mutable_source()->set_format(v1::Source::PTX);
  EXPECT_EQ(Compile(source).value().kernels(0).name(), "n::k");
  source.add_kernels("k");
  EXPECT_EQ(Compile(source).value().kernels(0).parameters(1).declaration(), "char");
}

// NVRTC's own cache, which is active where there is a driver, gives the first cubin twice.
TEST_F(CudaCompiler, PrecisionFlagsChangeTheMachineCode) {
  const std::string text = "__global__ void k(float* x) { x[0] = sqrtf(x[1]) / x[2]; }";
  const std::string exact = Compile(text, "k").value().code();
  EXPECT_LT(Compile(text, "k", {"--prec-div=false", "--prec-sqrt=false"}).value().code().size(),
            exact.size());
}

TEST_F(CudaCompiler, KnowsTypesSizesAndRegisters) {
  const v1::KernelInfo kernel = Compile(R"(
    struct Pair { int a; double b; };
    namespace n { template <class T> __global__ void k(const T* __restrict__ x, Pair p, size_t n) {} })",
                                        "n::k<float>")
                                    .value()
                                    .kernels(0);
  ASSERT_EQ(kernel.parameters_size(), 3);
  EXPECT_EQ(
      kernel.parameters(0).ShortDebugString(),
      R"(kind: POINTER declaration: "const float*" type: "float" size_bytes: 8 constant: true)");
  EXPECT_EQ(kernel.parameters(1).size_bytes(), 16);
  EXPECT_EQ(kernel.parameters(2).type(), "unsigned long");
  EXPECT_GT(kernel.resources().registers(), 0);
}

TEST_F(CudaCompiler, TellsAWrongNameFromAWrongSource) {
  EXPECT_THAT(ErrorOf(Compile("__global__ void add(int) {}", "ad")),
              HasSubstr("did you mean \"add\"?"));
  const std::string overloads = "__global__ void k(int) {}\n__global__ void k(float) {}";
  EXPECT_EQ(Compile(overloads, "k").value().kernels_size(), 2);
  EXPECT_EQ(Compile(overloads, "k(float)").value().kernels(0).symbol(), "_Z1kf");
  EXPECT_THAT(ErrorOf(Compile("\n__global__ void k() { x; }", "k")), HasSubstr("k.cu:2: error"));
}

TEST_F(CudaCompiler, KnowsWhichProgramsKeepState) {
  EXPECT_TRUE(Compile("__device__ int next; __global__ void k(int* x) { *x = ++next; }", "k")
                  .value()
                  .has_state());
  EXPECT_TRUE(Compile("__global__ void k(int* x) { static int next; *x = ++next; }", "k")
                  .value()
                  .has_state());
  EXPECT_FALSE(Compile(R"(__global__ void k(float* x) { printf("a"); *x = sinf(*x); })", "k")
                   .value()
                   .has_state());
}

TEST_F(CudaCompiler, ARedefinedMacroShowsInTheLog) {
  EXPECT_TRUE(
      Redefines(Compile("#define N 2\n__global__ void k() {}", "k", {"-DN=1"}).value().log(), "N"));
}

TEST_F(CudaCompiler, CompilesAllOfGpucmpsOwnKernels) {
  auto support = Parse<v1::ProgramSource>("kernels: 'fill'");
  support.mutable_source()->set_content(WorkerFiles().at("support.cl"));
  for (const char* name : {"GROUP_SIZE", "FLUSH_LOADS", "PATTERN_CONSTANT", "PATTERN_NOISE",
                           "PATTERN_UNIT_FLOATS", "PATTERN_COPY"})
    (*support.mutable_defines())[name] = "4";
  EXPECT_EQ(ErrorOf(Compile(support)), "OK");
  const auto gpu =
      Parse<v1::Device>("compute_units: 20 memory_bytes: 4000000000 l2_bytes: 1000000");
  for (const std::string& name : BuiltinNames()) {
    const v1::Plan plan = PlanJob(LoadBuiltin(name).value(), {}, {}, gpu).value();
    v1::ProgramSource program = plan.variants(0).program();
    // Only a worker writes headers to files.
    absl::StrReplaceAll(
        {{R"(#include "../common/portable.h")", program.headers().files(0).content()}},
        program.mutable_source()->mutable_content());
    EXPECT_EQ(ErrorOf(Compile(program)), "OK") << name;
  }
}

}  // namespace
}  // namespace gpucmp
