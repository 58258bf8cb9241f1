// HTML as a type of its own, so that text gets into a page only by being escaped.
#pragma once

#include <string>

#include "host/text.h"

namespace cpulens {

class Html {
 public:
  Html() = default;
  static Html Text(string_view text) {
    return Html(absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}));
  }
  static Html Trusted(std::string markup) { return Html(std::move(markup)); }  // Made of our own words and numbers.

  // `tag` can have attributes: "p class=note".
  Html In(string_view tag) const {
    return Html(absl::StrCat("<", tag, ">", markup_, "</", tag.substr(0, tag.find(' ')), ">"));
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return std::move(first += second); }

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  explicit Html(std::string markup) : markup_(std::move(markup)) {}
  std::string markup_;
};

}  // namespace cpulens
