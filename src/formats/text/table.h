// A table, for a terminal or for Markdown.
#pragma once

#include <string>
#include <vector>

#include "formats/text/terminal.h"

namespace cpulens {

struct Table {
  struct Row {
    std::vector<std::string> cells;  // But for the first, they may be painted and have several lines.
    std::vector<std::string> notes;  // Lines below the row; in Markdown, one more cell.
  };
  std::vector<std::string> titles;
  std::string notes_title;  // For Markdown. Empty if no row has notes.
  std::vector<Row> rows;
};

// It fits `width`, and nothing is cut: a first cell that is too long gets a line of its own.
std::string FitTable(const Table& table, const Terminal& terminal, size_t width);

}  // namespace cpulens
