#pragma once

#include <algorithm>
#include <optional>

namespace cpulens {

// A number over replicas.
struct Spread {
  double least = 0;
  double most = 0;
  bool some_have = false;
  bool some_lack = false;

  void Add(std::optional<double> value) {
    some_lack = some_lack || !value;
    if (!value) return;
    least = some_have ? std::min(least, *value) : *value;
    most = some_have ? std::max(most, *value) : *value;
    some_have = true;
  }
  std::optional<double> agreed() const {
    return some_have && !some_lack && least == most ? std::optional(least) : std::nullopt;
  }
  bool operator==(const Spread&) const = default;
};

}  // namespace cpulens
