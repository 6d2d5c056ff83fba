#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/worker/arguments.h"
#include "server/worker/difference.h"
#include "server/worker/sampler.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

std::string Fit(const std::string& arg, const std::string& parameter) {
  return ErrorOf(CheckLaunch(Parse<v1::Stage>(absl::StrCat("args {", arg, "}")),
                             Parse<v1::KernelInfo>(absl::StrCat("parameters {", parameter, "}"))));
}

TEST(Arguments, TheErrorShowsTheSignature) {
  EXPECT_EQ(
      ErrorOf(CheckLaunch(Parse<v1::Stage>("args_place: 'job.toml:14' args {}"),
                          Parse<v1::KernelInfo>("name: 'add' parameters { declaration: 'float* a' }"
                                                "parameters { declaration: 'int n' }"))),
      "job.toml:14: kernel \"add\" takes 2 arguments, but launch.args lists 1; list one name from "
      "[data] "
      "for each\n  add(float* a, int n)");
}

TEST(Arguments, HarmlessDifferencesPass) {
  EXPECT_EQ(Fit("type: 'float' value { buffer: 0 }", "kind: POINTER type: 'float4'"), "OK");
  EXPECT_EQ(Fit("type: 'short' value { buffer: 0 }", "kind: POINTER type: 'Row' size_bytes: 8"),
            "OK");
  EXPECT_EQ(Fit("type: 'int' value { scalar: '1234' }", "kind: VALUE type: 'unsigned int'"), "OK");
  EXPECT_EQ(Fit("type: 'int' value { scalar: '1234' }", "kind: VALUE type: 'Mode' size_bytes: 4"),
            "OK");
}

TEST(Arguments, MisfitsDoNot) {
  EXPECT_THAT(
      Fit("field_types: ['int', 'double'] value { buffer: 0 }", "kind: POINTER type: 'float'"),
      HasSubstr("none of its fields"));
  EXPECT_THAT(Fit("type: 'long' value { scalar: '12345678' }", "kind: POINTER type: 'long'"),
              HasSubstr("it is a scalar"));
  EXPECT_THAT(Fit("type: 'long' value { buffer: 0 }", "kind: VALUE type: 'long'"),
              HasSubstr("it is a buffer"));
  EXPECT_THAT(Fit("type: 'int' value { buffer: 0 }", "kind: POINTER type: 'float'"),
              HasSubstr("make it float"));
  EXPECT_THAT(Fit("type: 'float' value { buffer: 0 }", "kind: POINTER type: 'double'"),
              HasSubstr("make it double"));
  EXPECT_THAT(Fit("type: 'int' value { scalar: '1234' }", "kind: VALUE type: 'float'"),
              HasSubstr("make it float"));
  EXPECT_THAT(Fit("type: 'int' value { scalar: '1234' }", "kind: VALUE type: 'int2'"),
              HasSubstr("make it int2"));
  EXPECT_THAT(Fit("type: 'int' value { scalar: '1234' }", "kind: VALUE type: 'S' size_bytes: 16"),
              HasSubstr("it has 4 bytes, not 16"));
  EXPECT_THAT(Fit("type: 'int' value { scalar: '123\\377' }", "kind: VALUE type: 'uint'"),
              HasSubstr("value does not fit"));
  EXPECT_THAT(Fit("type: 'int' value { buffer: 0 }", "kind: OTHER"), HasSubstr("images"));
  EXPECT_THAT(Fit("type: 'int' value { buffer: 0 }", "kind: LOCAL"),
              HasSubstr("local = its count"));
}

TEST(Arguments, ARequiredGroupMustBeGiven) {
  const auto kernel = Parse<v1::KernelInfo>("required_group: [8, 8, 1]");
  EXPECT_EQ(ErrorOf(CheckLaunch(Parse<v1::Stage>("group: [8, 8]"), kernel)), "OK");
  EXPECT_THAT(ErrorOf(CheckLaunch(Parse<v1::Stage>("group: 64"), kernel)), HasSubstr("[8, 8, 1]"));
}

template <typename Value>
Difference Diff(const char* type, const std::vector<Value>& a, const std::vector<Value>& b,
                double rtol, double atol = 0) {
  return Compare(ParseType(type).value(), std::as_bytes(std::span(a)), std::as_bytes(std::span(b)),
                 rtol, atol);
}

TEST(Difference, FloatsHaveATolerance) {
  EXPECT_EQ(Diff<float>("float", {100, 0}, {100.005F, -0.0F}, 1e-4).mismatches, 0);
  const Difference near_zero = Diff<double>("double", {3, 4, 0, 0}, {3, 4, 0.25, 0}, 1e-4);
  EXPECT_EQ(near_zero.mismatches, 1);
  EXPECT_EQ(near_zero.needed_atol, 0.25);
  EXPECT_EQ(near_zero.RootMeanSquare(), 2.5);
  EXPECT_EQ(Diff<double>("double", {0}, {0.25}, 0, 0.25).mismatches, 0);
  EXPECT_EQ(Diff<double>("double", {1e300}, {1e300}, 0).RootMeanSquare(), 1e300);
  EXPECT_EQ(Diff<uint16_t>("half", {0x3c00, 0x3c00}, {0x3c01, 0x4000}, 1e-2).first, 1);
}

TEST(Difference, NanMatchesOnlyNan) {
  EXPECT_EQ(Diff<float>("float", {NAN, INFINITY}, {-NAN, INFINITY}, 1e-4).mismatches, 0);
  EXPECT_EQ(Diff<float>("float", {NAN, 1, INFINITY, 1, INFINITY}, {1, NAN, 1, INFINITY, -INFINITY},
                        1e9, 1e9)
                .mismatches,
            5);
}

TEST(Difference, FindsTheFirstMismatchAcrossThreads) {
  const std::vector<int64_t> a(1 << 20, INT64_MAX);
  std::vector<int64_t> b = a;
  b[700'001] = INT64_MAX - 1;
  b.at((1 << 20) - 1) = -5;
  const Difference difference = Diff("long", a, b, 0);
  EXPECT_EQ(difference.mismatches, 2);
  EXPECT_EQ(difference.first, 700'001);
  EXPECT_EQ(difference.first_variant, INT64_MAX - 1);
}

TEST(Order, IsBalancedOverEachPairOfRounds) {
  std::string order;
  for (size_t round = 0; round < 6; ++round) {
    for (size_t turn = 0; turn < 3; ++turn) absl::StrAppend(&order, WhoseTurn(round, turn, 3));
    order += ' ';
  }
  EXPECT_EQ(order, "012 210 120 021 201 102 ");
}

}  // namespace
}  // namespace gpucmp
