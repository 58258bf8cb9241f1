#include "formats/text/terminal.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace cpulens {
namespace {

string_view Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value == nullptr ? "" : value;
}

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

}  // namespace cpulens
