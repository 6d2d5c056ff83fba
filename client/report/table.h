#pragma once

#include <string>
#include <vector>

namespace gpucmp {

using Row = std::vector<std::string>;

// Lines of aligned columns, indented by two. The first row holds the headings, and a column with
// nothing below its heading is left out. The first `left` columns are aligned left, the rest right.
std::string RenderTable(const std::vector<Row>& rows, size_t left);

// An empty line, then `lines` indented alike; nothing if there are none.
std::string Paragraph(const std::vector<std::string>& lines);

}  // namespace gpucmp
