// What every backend must do.
#include "absl/strings/str_cat.h"
#include "tests/matchers.h"
#include "tests/server/backend/each_backend.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename Value>
std::string Bytes(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Conformance : public EachBackend {
 protected:
  Backend& backend() { return runtime().backend(); }

  static v1::ProgramSource Source(const std::string& text, const std::string& kernel = "k") {
    const bool cuda = GetParam() == v1::CUDA;
    v1::ProgramSource source;
    source.mutable_source()->set_name("my dir/k.src");
    source.mutable_source()->set_content(text);
    source.add_kernels(kernel);
    auto& defines = *source.mutable_defines();
    defines["KERNEL"] = cuda ? "extern \"C\" __global__" : "__kernel";
    defines["GLOBAL"] = cuda ? "" : "__global";
    defines["X"] = cuda ? "(blockIdx.x * blockDim.x + threadIdx.x)" : "get_global_id(0)";
    defines["Y"] = cuda ? "(blockIdx.y * blockDim.y + threadIdx.y)" : "get_global_id(1)";
    defines["GROUP_Y"] = cuda ? "blockIdx.y" : "get_group_id(1)";
    return source;
  }

  static Launch LaunchOf(const Program& program, const char* geometry, std::vector<Argument> args) {
    return {program.kernels[0].get(), Parse<v1::Geometry>(geometry), std::move(args)};
  }
};

TEST_P(Conformance, LaunchesTheGeometryItIsGiven) {
  const Program program = backend()
                              .Build(Source("KERNEL void k(GLOBAL int* out, int base) { out[Y * 2 "
                                            "+ X] = base + 10 * GROUP_Y + X; }"),
                                     nullptr)
                              .value();
  const auto memory = backend().Allocate(32).value();
  const Launch launch =
      LaunchOf(program, "threads: [2, 4] group: [1, 2]", {memory.get(), Bytes(100)});
  EXPECT_EQ(backend().Run({&launch, 1}, {}).value(), 0);
  EXPECT_THAT(Contents<int>(*memory, 8), ElementsAre(100, 101, 100, 101, 110, 111, 110, 111));
}

TEST_P(Conformance, AViewIsPartOfItsMemory) {
  const Program program =
      backend().Build(Source("KERNEL void k(GLOBAL int* x) { x[0] += 1; }"), nullptr).value();
  const auto memory = backend().Allocate(8192).value();
  const auto view = memory->View(4096, 4).value();
  const std::vector<int> fives(2048, 5);
  ASSERT_TRUE(memory->Upload(0, std::as_bytes(std::span(fives))).ok());
  const std::vector<Launch> twice(2, LaunchOf(program, "threads: 1 group: 1", {view.get()}));
  ASSERT_TRUE(backend().Run(twice, twice).ok());
  const std::vector<int> after = Contents<int>(*memory, 2048);
  EXPECT_THAT(std::vector(&after[1023], &after[1026]), ElementsAre(5, 9, 5));
}

TEST_P(Conformance, TimesAllTimedLaunchesAndNoOthers) {
  const Program program = backend()
                              .Build(Source(R"(KERNEL void k(GLOBAL float* x, int steps) {
    float v = x[0];
    for (int i = 0; i < steps; ++i) v = v * 0.5f + 1;
    x[0] = v;
  })"),
                                     nullptr)
                              .value();
  const auto memory = backend().Allocate(4).value();
  const Launch quick = LaunchOf(program, "threads: 1 group: 1", {memory.get(), Bytes(1)});
  const Launch slow = LaunchOf(program, "threads: 1 group: 1", {memory.get(), Bytes(20'000'000)});
  ASSERT_TRUE(backend().Run({&quick, 1}, {}).ok());
  const double without = backend().Run({&slow, 1}, {&quick, 1}).value();
  const double with = backend().Run({}, std::vector{quick, slow, quick}).value();
  EXPECT_GE(without, 0);
  EXPECT_GT(with, 10 * without);
}

TEST_P(Conformance, DescribesSignaturesThroughTypedefs) {
  const Program program = backend()
                              .Build(Source(R"(
    typedef float real;
    typedef struct { short a; } Row;
    KERNEL void bare() {}
    KERNEL void k(GLOBAL const real* a, GLOBAL int2* b, GLOBAL Row* c, real d) {})"),
                                     nullptr)
                              .value();
  std::vector<std::string> found;
  for (const v1::Parameter& parameter : program.image.kernels(0).parameters()) {
    found.push_back(
        absl::StrCat(parameter.type(), parameter.kind() == v1::Parameter::POINTER ? "*" : ""));
  }
  EXPECT_THAT(found, ElementsAre("float*", "int2*", "Row*", "float"));
  EXPECT_EQ(program.image.kernels(0).resources().has_registers(), !device().architecture().empty());
}

TEST_P(Conformance, AnImageLoadsAgainAsItWas) {
  const v1::ProgramSource source =
      Source("\xEF\xBB\xBF/* caf\xe9 */\r\nKERNEL void k() {} // no line end");
  const Program first = backend().Build(source, nullptr).value();
  EXPECT_EQ(first.image.kernels(0).parameters_size(), 0);
  const Program second = backend().Build(source, &first.image).value();
  EXPECT_EQ(second.image.DebugString(), first.image.DebugString());
  const Launch launch = LaunchOf(second, "threads: 1 group: 1", {});
  EXPECT_EQ(ErrorOf(backend().Run({}, {&launch, 1})), "OK");
}

TEST_P(Conformance, ACompileErrorNamesTheSourcesLine) {
  const auto program =
      backend().Build(Source("KERNEL void k() {\n\n  undeclared = 1;\n}"), nullptr);
  EXPECT_TRUE(absl::IsInvalidArgument(program.status()));
  EXPECT_THAT(ErrorOf(program),
              testing::AllOf(HasSubstr("my dir/k.src:3"), testing::Not(HasSubstr("gpucmp_"))));
}

TEST_P(Conformance, AnUnknownOptionIsABuildFailure) {
  v1::ProgramSource source = Source("KERNEL void k() {}");
  source.add_options("-no-such-option");
  const auto program = backend().Build(source, nullptr);
  EXPECT_TRUE(absl::IsInvalidArgument(program.status())) << program.status();
  EXPECT_THAT(ErrorOf(program), HasSubstr("-no-such-option"));
}

TEST_P(Conformance, AMissingKernelNamesTheNearest) {
  const auto program =
      backend().Build(Source("KERNEL void vector_add(int n) {}", "vectoradd"), nullptr);
  EXPECT_TRUE(absl::IsNotFound(program.status()));
  EXPECT_THAT(ErrorOf(program), HasSubstr("did you mean \"vector_add\"?"));
}

TEST_P(Conformance, ARefusedLaunchDoesNoHarm) {
  const Program program = backend().Build(Source("KERNEL void k(int n) {}"), nullptr).value();
  const Launch huge = LaunchOf(program, "threads: 1048576 group: 1048576", {Bytes(0)});
  EXPECT_TRUE(absl::IsInvalidArgument(backend().Run({}, {&huge, 1}).status()));
  const Launch fine = LaunchOf(program, "threads: 1024 group: 1024", {Bytes(0)});
  EXPECT_EQ(ErrorOf(backend().Run({}, {&fine, 1})), "OK");
}

FOR_EACH_BACKEND(Conformance);

}  // namespace
}  // namespace gpucmp
