#pragma once

#include <map>
#include <string>
#include <vector>

namespace cpulens::test {

using Row = std::map<std::string, std::string>;

// A tab-separated file with a header line.
std::vector<Row> ReadTable(const std::string& path);

}  // namespace cpulens::test
