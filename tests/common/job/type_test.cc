#include "common/job/type.h"

#include <cmath>

#include "tests/matchers.h"

namespace gpucmp {
namespace {

absl::StatusOr<uint64_t> Bits(const char* type, Number value) {
  return EncodeLane(ParseType(type).value(), value);
}

TEST(Type, Spellings) {
  EXPECT_EQ(ParseType("unsigned  long long"), ParseType("ulong"));
  EXPECT_EQ(ParseType("std::uint16_t"), ParseType("ushort"));
  EXPECT_EQ(ParseType("uint8"), (Type{Type::kUnsigned, 4, 8}));
  EXPECT_EQ(ParseType("__half2"), (Type{Type::kFloat, 2, 2}));
  EXPECT_EQ(ParseType("cl_float16").value().size(), 64);
  for (const char* name : {"float5", "Row", "", "2"})
    EXPECT_EQ(ParseType(name), std::nullopt) << name;
}

TEST(Type, EncodesValuesThatFit) {
  EXPECT_EQ(Bits("char", -128).value(), 0x80);
  EXPECT_EQ(Bits("long", -1).value(), UINT64_MAX);
  EXPECT_EQ(Bits("ulong", 18446744073709551615.0L).value(), UINT64_MAX);
  EXPECT_EQ(Bits("float", 0.5).value(), 0x3f000000);
  EXPECT_EQ(Bits("half", 0.1).value(), 0x2e66);
  EXPECT_EQ(Bits("half", 65504).value(), 0x7bff);
}

TEST(Type, RefusesValuesThatDoNot) {
  for (const auto& [type, value] : {std::pair{"char", 128.0},
                                    {"uint", -1},
                                    {"int", 0x1p31},
                                    {"ulong", 0x1p64},
                                    {"int", 0.5},
                                    {"float", 1e39},
                                    {"half", 65520}}) {
    EXPECT_FALSE(Bits(type, value).ok()) << type << " " << value;
  }
}

TEST(Type, DoublesAreEncodedAsNumbersAre) {
  for (const std::string& name : ScalarTypeNames()) {
    for (const double size : {0.0, 0.5, 0.1 * 30, 127.0, 128.0, 256.0, 0x1p31, 0x1p32 - 1,
                              0x1p63 - 1024, 0x1p63, 0x1p64 - 2048, 0x1p64}) {
      for (const double value : {size, -size})
        EXPECT_EQ(EncodeLane(ParseType(name).value(), value), Bits(name.c_str(), value)) << value;
    }
  }
}

TEST(Type, EveryFiniteHalfSurvivesARoundTrip) {
  const Type half = ParseType("half").value();
  for (uint64_t bits = 0; bits < 0x10000; ++bits) {
    const Number value = DecodeLane(half, bits);
    ASSERT_EQ(std::isfinite(value), (bits & 0x7c00) != 0x7c00);
    ASSERT_EQ(std::isfinite(value) ? EncodeLane(half, value).value() : bits, bits);
  }
}

}  // namespace
}  // namespace gpucmp
