#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/text.h"

namespace cpulens {

// A set of CPUs in the kernel's list format: "0,2-7".
class CpuList {
 public:
  static constexpr int kMaxCpus = 65536;

  // An empty text is the empty set. Nothing if the text is not a list.
  static std::optional<CpuList> Parse(string_view text);

  // CPUs 0 to count - 1. REQUIRES: count > 0.
  static CpuList First(int count);

  int size() const;
  bool empty() const { return ranges_.empty(); }
  CpuList Intersect(const CpuList& other) const;
  CpuList Unite(const CpuList& other) const;
  std::string ToString() const;
  bool operator==(const CpuList&) const = default;

 private:
  void Normalize();

  std::vector<std::pair<int, int>> ranges_;  // Inclusive, ascending, not touching.
};

}  // namespace cpulens
