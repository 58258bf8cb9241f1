// The ranking of a page: each row with what it opens to.
#pragma once

#include "formats/format.h"
#include "formats/html/markup.h"

namespace cpulens {

// A table of the result's containers or workloads. Nothing is written if it has no row.
void WriteRanking(const Result& result, Writer write);

Html PlainTable(const Table& table);

}  // namespace cpulens
