#include "support/table.h"

#include <absl/strings/str_split.h>

#include "support/files.h"

namespace cpulens::test {

std::vector<Row> ReadTable(const std::string& path) {
  const std::vector<std::string> lines = absl::StrSplit(ReadFile(path), '\n', absl::SkipEmpty());
  const std::vector<std::string> header = absl::StrSplit(lines.at(0), '\t');
  std::vector<Row> rows;
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::vector<std::string> cells = absl::StrSplit(lines[i], '\t');
    Row& row = rows.emplace_back();
    for (size_t column = 0; column < header.size(); ++column) row[header[column]] = cells.at(column);
  }
  return rows;
}

}  // namespace cpulens::test
