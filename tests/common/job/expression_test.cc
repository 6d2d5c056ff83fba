#include "common/job/scope.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

v1::Expression At(int line, const std::string& text) {
  v1::Expression expression;
  expression.set_line(line);
  expression.set_text(text);
  return expression;
}

Scope MakeScope() {
  return {"job.toml",
          {{"n", At(1, "2 * half")},
           {"half", At(2, "150")},
           {"M", At(3, "7")},
           {"egg", At(4, "hen")},
           {"hen", At(5, "egg + 1")},
           {"huge", At(6, "9007199254740993")}},
          {{"compute_units", 132}}};
}

TEST(Expression, Values) {
  for (const auto& [text, value] : std::initializer_list<std::pair<const char*, Number>>{
           {"n", 300},
           {"n / 8", 37.5},
           {"n % 7", 6},
           {"2 + n % 7 * 2", 14},
           {"-n + 1", -299},
           {"ceil(n / 256) * 256", 512},
           {"floor (2.5)", 2},
           {"ceil(0.1 * 3 * 10)", 3},
           {"min(n, 4, 9)", 4},
           {"max(1,5)", 5},
           {"pow(2, 10) + sqrt(16)", 1028},
           {"log2(536870912)", 29},
           {"n > 5 ? 1 : 2", 1},
           {"n == 300 && n != 1", 1},
           {"n <= 3", 0},
           {"64Mi", 67108864},
           {"2 * 1.5k", 3000},
           {"2 * M + 1M", 1000014},
           {"1e6", 1e6},
           {"1_000 + 0x1e", 1030},
           {" 4 * compute_units ", 528},
           {"18446744073709551615", 18446744073709551615.0L},
           {"-9223372036854775807", -9223372036854775807.0L}}) {
    const absl::StatusOr<Number> found = MakeScope().Value(At(9, text), "x");
    ASSERT_EQ(ErrorOf(found), "OK") << text;
    EXPECT_EQ(*found, value) << text;
  }
}

TEST(Expression, ErrorsNameTheLineAndTheCause) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"hallf + 1", "did you mean \"half\"?"},
           {"1,5", "write 1.5"},
           {"n = 3", "write =="},
           {"2^10", "pow(x, y)"},
           {"1 << 20", "pow(2, k)"},
           {"n / 0", "divisor zero"},
           {"n % 0", "divisor zero"},
           {"sqrt(-1)", "finite"},
           {"n +", "expressions have"},
           {"(n", "expressions have"},
           {"", "expressions have"},
           {"sin(1)", "expressions have"},
           {"3 n", "expressions have"},
           {"1 2", "expressions have"},
           {"n × 2", "expressions have"},
           {"1e999", "no number"},
           {"min()", "expressions have"},
           {std::string(5000, '('), "limit of 1000"}}) {
    EXPECT_THAT(ErrorOf(MakeScope().Value(At(9, text), "x")),
                testing::AllOf(testing::StartsWith("job.toml:9: x = "), HasSubstr(cause)));
  }
}

TEST(Expression, AParametersErrorNamesItsOwnLine) {
  EXPECT_EQ(ErrorOf(MakeScope().Value(At(9, "egg"), "x")),
            R"(job.toml:5: hen = "egg + 1": "egg" is defined by itself)");
  EXPECT_THAT(ErrorOf(MakeScope().Value(At(9, "huge"), "x")),
              HasSubstr("job.toml:6: huge = 9007199254740993 is too large"));
}

TEST(Expression, CountsAreWhole) {
  Scope scope = MakeScope();
  EXPECT_EQ(scope.Count(At(9, "n / 7 * 7"), "x", 1).value(), 300);
  EXPECT_THAT(ErrorOf(scope.Count(At(9, "n / 8"), "x", 1)),
              HasSubstr("is 37.5, not a whole number; round it with ceil()"));
  EXPECT_THAT(ErrorOf(scope.Count(At(9, "n - 300"), "x", 1)), HasSubstr("at least 1"));
  EXPECT_THAT(ErrorOf(scope.Count(At(9, "1e30"), "x", 1)), HasSubstr("2^53"));
}

}  // namespace
}  // namespace gpucmp
