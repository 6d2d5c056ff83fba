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

std::vector<size_t> FilledColumns(const std::vector<Row>& rows) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < rows[0].size(); ++column) {
    if (std::any_of(rows.begin() + 1, rows.end(),
                    [&](const Row& row) { return !row[column].empty(); }))
      columns.push_back(column);
  }
  return columns;
}

std::string RenderTable(const std::vector<Row>& rows, size_t left) {
  std::vector<std::string> lines(rows.size(), "  ");
  for (const size_t column : FilledColumns(rows)) {
    size_t width = 0;
    for (const Row& row : rows) width = std::max(width, Width(row[column]));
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

std::string RenderTables(const std::vector<Table>& tables) {
  std::string text;
  for (const Table& table : tables) {
    if (!IsEmpty(table))
      absl::StrAppend(&text, "\n", RenderTable(table.rows, table.left), Paragraph(table.remarks));
  }
  return text;
}

std::string Paragraph(const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines)
    absl::StrAppend(&text, "  ", absl::StrReplaceAll(line, {{"\n", "\n    "}}), "\n");
  return text;
}

}  // namespace gpucmp
