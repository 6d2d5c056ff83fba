#include "common/units.h"

#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"

namespace gpucmp {

std::string FormatDuration(double nanoseconds) {
  if (std::abs(nanoseconds) < 999.5) return absl::StrCat(std::lround(nanoseconds), " ns");
  double value = nanoseconds / 1000;
  size_t unit = 0;
  constexpr std::array kUnits = {"µs", "ms", "s"};
  for (; std::abs(value) >= 999.95 && unit + 1 < kUnits.size(); ++unit) value /= 1000;
  return absl::StrFormat("%.*f %s", std::abs(value) < 99.995 ? 2 : 1, value, kUnits[unit]);
}

std::string FormatRatio(double ratio) {
  return absl::StrFormat("%.*fx", std::abs(ratio - 1) < 0.05 ? 3 : 2, ratio);
}

std::string FormatSeconds(double seconds) { return absl::FormatDuration(absl::Seconds(seconds)); }

std::string FormatBytes(double bytes) {
  size_t unit = 0;
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return absl::StrCat(FormatExact(std::round(bytes * 10) / 10), " ", kUnits[unit]);
}

std::string FormatCount(double count) {
  std::string text = absl::StrFormat("%.0f", count);
  for (auto end = std::ssize(text); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string FormatRate(double rate) {
  return rate < 100 ? absl::StrFormat("%.3g", rate) : FormatCount(rate);
}

std::string FormatShare(double share) { return absl::StrFormat("%.0f%%", 100 * share); }

std::string FormatParameter(double value) {
  size_t unit = 0;
  constexpr std::array kUnits = {"", "Ki", "Mi", "Gi"};
  for (; value != 0 && std::fmod(value, 1024) == 0 && unit + 1 < kUnits.size(); ++unit) {
    value /= 1024;
  }
  return FormatExact(value) + kUnits[unit];
}

std::string FormatExact(double value) {
  if (value == std::trunc(value) && std::abs(value) < 1e19) return absl::StrFormat("%.0f", value);
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

absl::StatusOr<double> ParseSeconds(const std::string& text, absl::string_view what) {
  absl::Duration time;
  if (absl::ParseDuration(text, &time) && time > absl::ZeroDuration())
    return absl::ToDoubleSeconds(time);
  return absl::InvalidArgumentError(absl::StrCat(
      what, " must be a time with its unit, such as 10s or 500ms, not \"", text, "\""));
}

}  // namespace gpucmp
