// NVRTC compiles without a GPU, so these run wherever a toolkit is.
#include "server/backend/cuda/nvrtc.h"

#include "common/embedded_files.h"
#include "server/backend/compiler_input.h"
#include "server/daemon/builtins.h"
#include "server/daemon/planner/planner.h"
#include "tests/matchers.h"

namespace gpucmp {

const EmbeddedFiles& WorkerFiles();

namespace {

using testing::HasSubstr;

class NvrtcTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!nvrtc_.ok()) GTEST_SKIP() << nvrtc_.status();
  }

  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const {
    return nvrtc_->Compile(source, "sm_80");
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

 private:
  absl::StatusOr<Nvrtc> nvrtc_ = Nvrtc::Load(20);
};

// NVRTC's own cache, which is active where there is a driver, gives the first cubin twice.
TEST_F(NvrtcTest, PrecisionFlagsChangeTheMachineCode) {
  const std::string text = "__global__ void k(float* x) { x[0] = sqrtf(x[1]) / x[2]; }";
  const std::string exact = Compile(text, "k").value().code();
  EXPECT_LT(Compile(text, "k", {"--prec-div=false", "--prec-sqrt=false"}).value().code().size(),
            exact.size());
}

TEST_F(NvrtcTest, KnowsTypesSizesAndRegisters) {
  const v1::KernelInfo kernel = Compile(R"(
    struct Pair { int a; double b; };
    namespace n { template <class T> __global__ void k(const T* __restrict__ x, Pair p, size_t n) {} })",
                                        "n::k<float>")
                                    .value()
                                    .kernels(0);
  ASSERT_EQ(kernel.parameters_size(), 3);
  EXPECT_EQ(kernel.parameters(0).ShortDebugString(),
            R"(kind: POINTER declaration: "const float*" type: "float" size_bytes: 8)");
  EXPECT_EQ(kernel.parameters(1).size_bytes(), 16);
  EXPECT_EQ(kernel.parameters(2).type(), "unsigned long");
  EXPECT_GT(kernel.resources().registers(), 0);
}

TEST_F(NvrtcTest, TellsAWrongNameFromAWrongSource) {
  EXPECT_THAT(ErrorOf(Compile("__global__ void add(int) {}", "ad")),
              HasSubstr("did you mean \"add\"?"));
  EXPECT_THAT(ErrorOf(Compile("__global__ void k(int) {}\n__global__ void k(float) {}", "k")),
              HasSubstr("overloaded"));
  EXPECT_THAT(ErrorOf(Compile("\n__global__ void k() { x; }", "k")), HasSubstr("k.cu:2: error"));
}

TEST_F(NvrtcTest, KnowsWhichProgramsKeepState) {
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

TEST_F(NvrtcTest, ARedefinedMacroShowsInTheLog) {
  EXPECT_TRUE(
      Redefines(Compile("#define N 2\n__global__ void k() {}", "k", {"-DN=1"}).value().log(), "N"));
}

TEST_F(NvrtcTest, CompilesAllOfGpucmpsOwnKernels) {
  auto support = Parse<v1::ProgramSource>("kernels: 'fill'");
  support.mutable_source()->set_content(WorkerFiles().at("support.cl"));
  for (const char* name :
       {"GROUP_SIZE", "FLUSH_LOADS", "PATTERN_CONSTANT", "PATTERN_NOISE", "PATTERN_UNIT_FLOATS"})
    (*support.mutable_defines())[name] = "4";
  EXPECT_EQ(ErrorOf(Compile(support)), "OK");
  for (const std::string& name : BuiltinNames()) {
    const v1::Plan plan = PlanJob(LoadBuiltin(name).value(), {}, {}, {}).value();
    EXPECT_EQ(ErrorOf(Compile(plan.variants(0).program())), "OK") << name;
  }
}

}  // namespace
}  // namespace gpucmp
