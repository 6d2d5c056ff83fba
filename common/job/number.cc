#include "common/job/number.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace gpucmp {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);

Number ConsumeSuffix(absl::string_view& text) {
  constexpr std::array<std::pair<const char*, Number>, 7> kSuffixes = {{{"Ki", 0x1p10},
                                                                        {"Mi", 0x1p20},
                                                                        {"Gi", 0x1p30},
                                                                        {"k", 1e3},
                                                                        {"K", 1e3},
                                                                        {"M", 1e6},
                                                                        {"G", 1e9}}};
  for (const auto& [suffix, factor] : kSuffixes) {
    if (absl::ConsumePrefix(&text, suffix)) return factor;
  }
  return 1;
}

}  // namespace

std::optional<Number> ConsumeNumber(absl::string_view& text) {
  if (text.empty() || (!absl::ascii_isdigit(text[0]) && text[0] != '.')) return std::nullopt;
  // The text without its underscores, and where each character was.
  std::string plain;
  std::vector<size_t> ends;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '_') continue;
    plain.push_back(text[i]);
    ends.push_back(i + 1);
  }
  const char* const begin = plain.data();
  const char* const end = begin + plain.size();
  const bool hex = absl::StartsWithIgnoreCase(plain, "0x");
  uint64_t integer = 0;
  double real = 0;
  const auto as_integer = std::from_chars(begin + (hex ? 2 : 0), end, integer, hex ? 16 : 10);
  const auto as_real = std::from_chars(begin, end, real);
  const bool whole = as_integer.ec == std::errc() && as_integer.ptr >= as_real.ptr;
  if (!whole && (hex || as_real.ec != std::errc())) return std::nullopt;
  text.remove_prefix(ends[(whole ? as_integer : as_real).ptr - begin - 1]);
  const Number factor = ConsumeSuffix(text);
  return whole ? static_cast<Number>(integer) * factor : real * static_cast<double>(factor);
}

std::optional<Number> ParseNumber(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool negative = absl::ConsumePrefix(&text, "-");
  const std::optional<Number> value = ConsumeNumber(text);
  if (!value || !text.empty()) return std::nullopt;
  return negative ? -*value : *value;
}

absl::StatusOr<uint64_t> ParseBytes(const std::string& text, const char* flag) {
  const std::optional<Number> number = ParseNumber(absl::StripSuffix(text, "B"));
  if (number && *number >= 1 << 20 && *number < 0x1p60) return static_cast<uint64_t>(*number);
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " takes a size of 1Mi or more, such as 16Gi, not ", Quote(text)));
}

}  // namespace gpucmp
