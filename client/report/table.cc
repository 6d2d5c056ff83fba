#include "client/report/table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace gpucmp {
namespace {

// In code points.
size_t Width(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string RenderTable(const std::vector<Row>& rows, size_t left) {
  std::vector<std::string> lines(rows.size(), "  ");
  for (size_t column = 0; column < rows[0].size(); ++column) {
    size_t width = 0;
    for (size_t row = 1; row < rows.size(); ++row)
      width = std::max(width, Width(rows[row][column]));
    if (width == 0) continue;
    width = std::max(width, Width(rows[0][column]));
    for (size_t row = 0; row < rows.size(); ++row) {
      const std::string& cell = rows[row][column];
      const std::string padding(width - Width(cell), ' ');
      absl::StrAppend(&lines[row], column < left ? cell + padding : padding + cell, "  ");
    }
  }
  std::string text;
  for (const std::string& line : lines)
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  return text;
}

std::string Paragraph(const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines)
    absl::StrAppend(&text, "  ", absl::StrReplaceAll(line, {{"\n", "\n    "}}), "\n");
  return text;
}

}  // namespace gpucmp
