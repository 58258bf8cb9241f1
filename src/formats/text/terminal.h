// Laying text out for a terminal: colours, wrapping and tables.
#pragma once

#include <string>
#include <vector>

#include "host/text.h"

namespace cpulens {

// How text for people is laid out and coloured.
struct Terminal {
  enum class Style { kPlain, kBold, kDim, kWarning, kInfo, kGood };

  // Colour only on a terminal, and never with NO_COLOR or TERM=dumb.
  static Terminal OfStandardOutput();

  std::string Paint(Style style, string_view text) const;

  // `lead` and then `text`, broken at blanks; further lines are indented as far as `lead` reaches. Ends in a newline.
  std::string Wrap(string_view lead, string_view text) const;

  bool colour = false;
  size_t width = 110;
};

size_t VisibleWidth(string_view text);  // Characters, without the colour codes.

// Columns as wide as their widest cell. Cells may be painted.
std::string Tabulate(const std::vector<std::vector<std::string>>& rows);

struct Table {
  struct Row {
    std::vector<std::string> cells;  // But for the first, they may be painted and have several lines.
    std::vector<std::string> notes;  // Lines below the row; in Markdown, one more cell.
    size_t source = 0;               // Which of the result's containers or workloads it shows.
  };
  std::vector<std::string> titles;
  std::string notes_title;  // For Markdown. Empty if no row has notes.
  std::vector<Row> rows;
};

// It fits `width`, and nothing is cut: a first cell that is too long gets a line of its own.
std::string FitTable(const Table& table, const Terminal& terminal, size_t width);

}  // namespace cpulens
