#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace cpulens {

// One report's part of a scrape. Spelling it would be most of a scrape's cost, and a report seldom changes.
class ContainerLines {
 public:
  ContainerLines(const std::string& node, const Snapshot::Container& container);

  // Appends the lines of the family with that index. REQUIRES: `container` has the same report.
  void Append(size_t index, const Snapshot::Container& container, std::string& text) const;

 private:
  std::shared_ptr<const ContainerReport> report_;  // So that no other gets its address.
  std::string labels_;                             // Those of every line, from the opening brace on.
  std::string tails_;                              // What follows them in each line.
  std::vector<uint32_t> ends_;                     // Of each family's tails.
};

}  // namespace cpulens
