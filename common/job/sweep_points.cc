#include "common/job/sweep_points.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/job/expression.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

absl::Status Refuse(absl::string_view why) { return absl::InvalidArgumentError(why); }

absl::Status TooMany() {
  return Refuse(absl::StrCat("a sweep has at most ", Plural(limits::kSweepPoints, "point")));
}

absl::Status Malformed() {
  return Refuse(
      "write n=1Ki..64Mi to double, n=1e3..1e6*10 to multiply, n=100..500+100 to add, or a list "
      "such as n=64,96,128");
}

// Steps of 0.1 must give 0.3, not its neighbour.
std::string Format(Number value) {
  const std::optional<Number> whole = AsWhole(value);
  return whole ? FormatParameter(static_cast<double>(*whole))
               : absl::StrFormat("%.15g", static_cast<double>(value));
}

absl::Status AddRange(Number first, absl::string_view rest, std::vector<std::string>& values) {
  const bool negative = absl::ConsumePrefix(&rest, "-");
  std::optional<Number> last = ConsumeNumber(rest);
  const bool adds = absl::ConsumePrefix(&rest, "+") || absl::ConsumePrefix(&rest, ":");
  const bool doubles = !adds && rest.empty();
  if (!last || !(adds || doubles || absl::ConsumePrefix(&rest, "*"))) return Malformed();
  if (negative) *last = -*last;
  const std::optional<Number> step = doubles ? 2 : ParseNumber(rest);
  if (!step) return Malformed();
  if (first > *last) return Refuse("the first value must not be greater than the last");
  if (adds ? *step <= 0 : *step <= 1 || first <= 0)
    return Refuse("these steps never reach the last value; to add instead, write n=0..100+10");
  for (int index = 0; values.size() <= limits::kSweepPoints; ++index) {
    const Number value = adds ? first + index * *step : first * std::pow(*step, index);
    if (value > *last + 1e-14 * std::abs(*last)) return absl::OkStatus();
    values.push_back(Format(value));
  }
  return TooMany();
}

absl::StatusOr<std::vector<std::string>> ParseValues(absl::string_view text) {
  std::vector<std::string> values;
  for (absl::string_view item : absl::StrSplit(text, ',')) {
    item = absl::StripAsciiWhitespace(item);
    if (item.size() > 1 && item[0] == '0' && absl::ascii_isdigit(item[1]))
      return Refuse("commas separate values; write 1,000 as 1000");
    const size_t dots = item.find("..");
    const std::optional<Number> first = ParseNumber(item.substr(0, dots));
    if (!first) return Malformed();
    if (dots == absl::string_view::npos) {
      values.push_back(Format(*first));
    } else {
      RETURN_IF_ERROR(AddRange(*first, item.substr(dots + 2), values));
    }
    if (values.size() > limits::kSweepPoints) return TooMany();
  }
  for (const std::string& value : values) {
    if (std::ranges::count(values, value) > 1) return Refuse(value + " comes twice");
  }
  // Among 1.5 and 2.5, a define of 2 must not divide as an integer.
  const bool real =
      std::ranges::any_of(values, [](const std::string& value) { return value.contains('.'); }) ||
      RE2::PartialMatch(std::string(text), R"(\d\.\d+\b)");
  for (std::string& value : values) {
    if (const std::optional<Number> whole = AsWhole(ParseNumber(value).value_or(0)); real && whole)
      value = FormatExact(static_cast<double>(*whole)) + ".0";
  }
  return values;
}

absl::StatusOr<std::vector<Point>> Multiply(const std::vector<Point>& points,
                                            const std::string& option) {
  const std::pair<std::string, std::string> sides = absl::StrSplit(option, absl::MaxSplits('=', 1));
  const std::string name(absl::StripAsciiWhitespace(sides.first));
  if (!IsName(name)) return Malformed();
  if (points[0].contains(name)) return Refuse(name + " is swept twice");
  ASSIGN_OR_RETURN(const std::vector<std::string> values, ParseValues(sides.second));
  if (points.size() * values.size() > limits::kSweepPoints) return TooMany();
  std::vector<Point> product;
  for (const Point& point : points) {
    for (const std::string& value : values) product.emplace_back(point)[name] = value;
  }
  return product;
}

}  // namespace

absl::StatusOr<std::vector<Point>> ParseSweeps(const std::vector<std::string>& options) {
  absl::StatusOr<std::vector<Point>> points = std::vector<Point>(1);
  for (const std::string& option : options) {
    points = Multiply(*points, option);
    if (!points.ok())
      return Refuse(absl::StrCat("--sweep ", OneLine(option), ": ", points.status().message()));
  }
  return points;
}

}  // namespace gpucmp
