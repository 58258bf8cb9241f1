#include "host/cpu_list.h"

#include <absl/algorithm/container.h>

#include <algorithm>

namespace cpulens {

std::optional<CpuList> CpuList::Parse(string_view text) {
  CpuList list;
  text = absl::StripAsciiWhitespace(text);
  if (absl::EndsWith(text, ",")) return std::nullopt;
  while (!text.empty()) {
    const string_view range = TakeUntil(text, ',');
    const size_t dash = range.find('-');
    const auto first = ParseInteger<int>(range.substr(0, dash));
    const auto last = dash == string_view::npos ? first : ParseInteger<int>(range.substr(dash + 1));
    if (!first || !last || *last < *first || *last >= kMaxCpus) return std::nullopt;
    list.ranges_.emplace_back(*first, *last);
  }
  list.Normalize();
  return list;
}

CpuList CpuList::First(int count) {
  CpuList list;
  list.ranges_.emplace_back(0, count - 1);
  return list;
}

void CpuList::Normalize() {
  absl::c_sort(ranges_);
  size_t kept = 0;
  for (const auto& range : ranges_) {
    if (kept > 0 && range.first <= ranges_[kept - 1].second + 1) {
      ranges_[kept - 1].second = std::max(ranges_[kept - 1].second, range.second);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
}

int CpuList::size() const {
  int cpus = 0;
  for (const auto& [first, last] : ranges_) cpus += last - first + 1;
  return cpus;
}

CpuList CpuList::Intersect(const CpuList& other) const {
  CpuList both;
  auto a = ranges_.begin();
  auto b = other.ranges_.begin();
  while (a != ranges_.end() && b != other.ranges_.end()) {
    const int first = std::max(a->first, b->first);
    const int last = std::min(a->second, b->second);
    if (first <= last) both.ranges_.emplace_back(first, last);
    ++(a->second < b->second ? a : b);
  }
  return both;
}

CpuList CpuList::Unite(const CpuList& other) const {
  CpuList either = *this;
  either.ranges_.insert(either.ranges_.end(), other.ranges_.begin(), other.ranges_.end());
  either.Normalize();
  return either;
}

std::string CpuList::ToString() const {
  std::string text;
  for (const auto& [first, last] : ranges_) {
    absl::StrAppend(&text, text.empty() ? "" : ",", first);
    if (last > first) absl::StrAppend(&text, "-", last);
  }
  return text;
}

}  // namespace cpulens
