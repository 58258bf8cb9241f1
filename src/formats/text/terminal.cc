#include "formats/text/terminal.h"

#include <absl/algorithm/container.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace cpulens {
namespace {

string_view Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value == nullptr ? "" : value;
}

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

Terminal Terminal::OfStandardOutput() {
  Terminal terminal;
  if (::isatty(STDOUT_FILENO) == 0) return terminal;
  terminal.colour = Variable("NO_COLOR").empty() && Variable("TERM") != "dumb";
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    terminal.width = std::clamp<size_t>(size.ws_col, 60, 120);
  return terminal;
}

std::string Terminal::Paint(Style style, string_view text) const {
  constexpr std::array kCodes = {"", "1", "2", "1;31", "36", "32"};
  if (!colour || style == Style::kPlain || text.empty()) return std::string(text);
  return absl::StrCat("\x1b[", kCodes.at(static_cast<size_t>(style)), "m", text, "\x1b[0m");
}

std::string Terminal::Wrap(string_view lead, string_view text) const {
  const size_t indent = VisibleWidth(lead);
  std::string out(lead);
  size_t column = indent;
  bool line_is_empty = true;
  // Splitting at every blank keeps a run of them, so that columns stay aligned.
  for (const string_view word : absl::StrSplit(text, ' ')) {
    const size_t length = VisibleWidth(word);
    if (!line_is_empty && length > 0 && column + 1 + length > width) {
      absl::StripTrailingAsciiWhitespace(&out);
      absl::StrAppend(&out, "\n", std::string(indent, ' '));
      column = indent;
    } else if (!line_is_empty) {
      out += ' ';
      ++column;
    }
    absl::StrAppend(&out, word);
    column += length;
    line_is_empty = false;
  }
  absl::StripTrailingAsciiWhitespace(&out);
  return out + "\n";
}

size_t VisibleWidth(string_view text) {
  size_t width = 0;
  for (; !text.empty(); TakeUntil(text, 'm')) width += CountCharacters(TakeUntil(text, '\x1b'));
  return width;
}

std::string Tabulate(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], VisibleWidth(row[i]));
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      absl::StrAppend(&line, row[i], std::string(widths[i] - VisibleWidth(row[i]) + 2, ' '));
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

std::string FitTable(const Table& table, const Terminal& terminal, size_t width) {
  TableWriter writer(table, terminal, width);
  Table::Row titles;
  for (const std::string& title : table.titles) titles.cells.push_back(terminal.Paint(Terminal::Style::kBold, title));
  writer.Write(titles);
  for (const Table::Row& row : table.rows) writer.Write(row);
  return std::move(writer).Finish();
}

}  // namespace cpulens
