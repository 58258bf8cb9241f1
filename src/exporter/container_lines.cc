#include "exporter/container_lines.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <array>
#include <charconv>

#include "exporter/family_writer.h"

namespace cpulens {

ContainerLines::ContainerLines(const std::string& node, const Snapshot::Container& container)
    : report_(container.report) {
  FamilyWriter writer(node, &report_->identity);
  writer.emit()({}, 0);
  const std::string bare = writer.TakeLines("");
  labels_ = bare.substr(0, bare.rfind('}'));

  std::string tails;
  ends_.reserve(ContainerFamilies().size());
  for (const auto& family : ContainerFamilies()) {
    if (!family.of_counters) family.collect(container, writer.emit());
    const std::string lines = writer.TakeLines(family.name);
    for (const string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty()))
      absl::StrAppend(&tails, line.substr(string_view(family.name).size() + labels_.size()), "\n");
    ends_.push_back(tails.size());
  }
  tails_ = tails;
}

void ContainerLines::Append(size_t index, const Snapshot::Container& container, std::string& text) const {
  const auto& family = ContainerFamilies()[index];
  if (family.of_counters) {
    const auto write = [&](Labels /*none*/, std::optional<double> value) {
      if (!value) return;
      std::array<char, 32> digits{};
      const char* end = std::to_chars(digits.begin(), digits.end(), *value, std::chars_format::general, 16).ptr;
      absl::StrAppend(&text, family.name, labels_, "} ", string_view(digits.data(), end - digits.data()), "\n");
    };
    return family.collect(container, std::cref(write));
  }
  const size_t begin = index == 0 ? 0 : ends_[index - 1];
  for (string_view tails = string_view(tails_).substr(begin, ends_[index] - begin); !tails.empty();)
    absl::StrAppend(&text, family.name, labels_, TakeUntil(tails, '\n'), "\n");
}

}  // namespace cpulens
