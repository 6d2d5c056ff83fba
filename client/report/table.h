#pragma once

#include <string>
#include <vector>

namespace gpucmp {

using Row = std::vector<std::string>;

// Figures in a form that a terminal, Markdown and HTML can each lay out.
struct Table {
  std::string title;      // A terminal shows none.
  std::vector<Row> rows;  // Of equal length. The first holds the headings.
  size_t left = 0;        // So many columns hold words, and the rest numbers.
  std::vector<std::string> remarks;
};

// Whether there is nothing below the headings.
inline bool IsEmpty(const Table& table) { return table.rows.size() < 2; }

// The columns with something below their heading.
std::vector<size_t> FilledColumns(const std::vector<Row>& rows);

// Lines of aligned columns, indented by two. The first row holds the headings, and a column with
// nothing below its heading is left out. The first `left` columns are aligned left, the rest right.
std::string RenderTable(const std::vector<Row>& rows, size_t left);

// Each that is not empty, after an empty line, and with its remarks.
std::string RenderTables(const std::vector<Table>& tables);

// An empty line, then `lines` indented alike; nothing if there are none.
std::string Paragraph(const std::vector<std::string>& lines);

}  // namespace gpucmp
