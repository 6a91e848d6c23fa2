// Lays out rows of cells as a table, for a terminal or in Markdown.
#pragma once

#include <string>
#include <vector>

namespace haricot::bench {

enum class Layout { terminal, markdown };

using Row = std::vector<std::string>;

// The first row is the heading. The first two columns hold words, and the others numbers.
std::string format_grid(const std::vector<Row>& rows, Layout layout);

}  // namespace haricot::bench
