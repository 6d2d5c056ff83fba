#include "server/explain/device_code.h"

#include "absl/strings/match.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

v1::VariantPlan PlanOf(v1::Api api, const std::string& text) {
  auto plan = Parse<v1::VariantPlan>("program { source { name: 'k' } kernels: 'ns::k<float>' }");
  plan.mutable_outcome()->set_api(api);
  plan.mutable_program()->mutable_source()->set_content(text);
  return plan;
}

TEST(DeviceCode, IsTheLaunchedKernelWithItsHelpersAndMacros) {
  v1::VariantPlan plan = PlanOf(v1::CUDA, R"(#define USED 0.5
#define HOST 0.25
__device__ float twice(float x) { return 2.0 * x; }
__global__ void other(float* y) { *y = 3.0; }
namespace ns { template <class T> __global__ void k(T* y) {
  // 4.0 {
  *y = USED*1.e3*1.5f + v2.x + 1e-3f; printf("5.0");
} }
int main() { return 6.0 + HOST; })");
  const std::vector<Match> changed = Replace(plan, Part::kBodies, kDoubleLiteral,
                                             [](const Match& match) { return match.text + "f"; });
  EXPECT_EQ(Places(changed), "k:1, 3, 7");
  EXPECT_TRUE(
      absl::StrContains(plan.program().source().content(), "USED*1.e3f*1.5f + v2.x + 1e-3f;"));
}

TEST(DeviceCode, KnowsInnerLoopsAndKeepsLineNumbers) {
  v1::VariantPlan plan = PlanOf(v1::OPENCL,
                                "kernel void k() {\r\n for (;;) {\r\n#pragma unroll 4\r\n"
                                "for (;;) a();\r\n for (;;) { b(); } }\r\n end(); }");
  const std::vector<Match> loops = Replace(plan, Part::kBodies, kLoop, [](const Match& loop) {
    return loop.inner_loop ? "INNER" : "for";
  });
  EXPECT_EQ(Places(loops), "k:4, 5");
  EXPECT_EQ(Places(Find(plan, Part::kBodies, "(end|pragma)")), "k:6");
}

TEST(DeviceCode, SurvivesBracketsThatNeverClose) {
  for (const char* text :
       {"", "k() {", "} k() { for (", "k() { for for (;;) {", "/* k() { for(;;); }"})
    EXPECT_LE(Find(PlanOf(v1::OPENCL, text), Part::kBodies, kLoop).size(), 1) << text;
}

}  // namespace
}  // namespace gpucmp
