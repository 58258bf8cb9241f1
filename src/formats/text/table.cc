#include "formats/text/table.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <numeric>

namespace cpulens {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kWidestNote = 120;
constexpr size_t kWidestInnerCell = 26;  // A wider one pushes the rest of its own row aside.
constexpr const char* kBelow = "    ";

size_t WidestLine(string_view cell) {
  size_t width = 0;
  while (!cell.empty()) width = std::max(width, VisibleWidth(TakeUntil(cell, '\n')));
  return width;
}

class TableWriter {
 public:
  TableWriter(const Table& table, const Terminal& terminal, size_t width)
      : prose_{terminal.colour, std::min(width, kWidestNote)}, width_(width) {
    for (const std::string& title : table.titles) widths_.push_back(VisibleWidth(title));
    const auto widen = [&](size_t column, size_t most) {
      for (const Table::Row& row : table.rows) {
        if (const size_t cell = WidestLine(row.cells[column]); cell <= most)
          widths_[column] = std::max(widths_[column], cell);
      }
    };
    for (size_t column = 1; column < widths_.size(); ++column) widen(column, kWidestInnerCell);
    const size_t others = std::accumulate(widths_.begin() + 1, widths_.end(), kColumnGap * (widths_.size() - 1));
    widen(0, width - std::min(width, others));
  }

  void Write(const Table::Row& row) {
    std::vector<string_view> cells(row.cells.begin(), row.cells.end());
    if (VisibleWidth(cells[0]) > widths_[0]) PlaceLongName(std::exchange(cells[0], ""));
    while (!absl::c_all_of(cells, [](string_view cell) { return cell.empty(); })) {
      for (size_t i = 0, column = 0; i < cells.size(); column += widths_[i++] + kColumnGap) {
        if (!cells[i].empty()) Place(TakeUntil(cells[i], '\n'), column);
      }
      EndLine();
    }
    for (const std::string& note : row.notes) out_ += prose_.Wrap(kBelow, note);
  }

  std::string Finish() && { return std::move(out_); }

 private:
  void Place(string_view text, size_t column) {
    const size_t length = VisibleWidth(text);
    column = std::max(column, used_ == 0 ? 0 : used_ + kColumnGap);
    if (column + length > width_) {
      EndLine();
      column = width_ - std::min(width_, length);
    }
    absl::StrAppend(&out_, std::string(column - used_, ' '), text);
    used_ = column + length;
  }

  // One that is wider than the table is broken after a slash, if it has one.
  void PlaceLongName(string_view name) {
    while (!name.empty()) {
      size_t end = name.size();
      if (end > width_) {
        const size_t slash = name.rfind('/', width_ - 1);
        end = slash == string_view::npos ? width_ : slash + 1;
        while ((name[end] & 0xC0) == 0x80) --end;  // Inside a character.
      }
      absl::StrAppend(&out_, name.substr(0, end), "\n");
      name.remove_prefix(end);
    }
  }

  void EndLine() {
    if (std::exchange(used_, 0) > 0) out_ += '\n';
  }

  const Terminal prose_;
  const size_t width_;
  std::vector<size_t> widths_;
  std::string out_;
  size_t used_ = 0;
};

}  // namespace

std::string FitTable(const Table& table, const Terminal& terminal, size_t width) {
  TableWriter writer(table, terminal, width);
  Table::Row titles;
  for (const std::string& title : table.titles) titles.cells.push_back(terminal.Paint(Terminal::Style::kBold, title));
  writer.Write(titles);
  for (const Table::Row& row : table.rows) writer.Write(row);
  return std::move(writer).Finish();
}

}  // namespace cpulens
