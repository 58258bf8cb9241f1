#include "sources/splitter.h"

#include <algorithm>
#include <cstring>

#include "model/recording.h"

namespace cpulens {
namespace {

// Files that were joined keep their byte order marks.
string_view SkipBlanks(string_view text) {
  do {
    text = absl::StripLeadingAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, "\uFEFF"));
  return text;
}

size_t FindFrom(string_view text, string_view part, size_t from) {
  if (from >= text.size()) return string_view::npos;
  const void* found = ::memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? string_view::npos : static_cast<const char*>(found) - text.data();
}

// The length of the first document, whose end is not before `from`: npos if more text is needed to tell. JSON has no
// line break inside a string, and its inner lines are indented. Other text runs on to the next line that may be JSON.
size_t FindDocumentEnd(string_view text, size_t from) {
  const bool may_be_json = absl::StartsWith(text, "{");
  size_t end = text.find('\n', from);
  for (; end != string_view::npos; end = text.find('\n', end + 1)) {
    const char next = end + 1 < text.size() ? text[end + 1] : ' ';
    if (may_be_json ? absl::StrContains(" \t\r\n]", next) : next != '{') continue;
    end += next == '}' ? 2 : 0;
    break;
  }
  return std::min(end, FindFrom(text.substr(0, end), kDocumentStart, std::max<size_t>(from, 1)));
}

}  // namespace

void DocumentSplitter::Add(string_view text) {
  absl::StrAppend(&pending_, text);
  string_view rest = SkipBlanks(pending_);
  for (size_t end = 0; (end = FindDocumentEnd(rest, searched_)) != string_view::npos; searched_ = 0) {
    Hand(rest.substr(0, end));
    rest = SkipBlanks(rest.substr(end));
  }
  searched_ = rest.size() - std::min(rest.size(), std::strlen(kDocumentStart));
  if (searched_ > kMaxDocumentBytes) {
    Hand(rest);
    rest.remove_prefix(std::exchange(searched_, 0));
  }
  pending_.erase(0, pending_.size() - rest.size());
}

void DocumentSplitter::Finish() {
  if (!pending_.empty()) Hand(pending_);
}

void DocumentSplitter::Hand(string_view document) {
  if (document.size() <= kMaxDocumentBytes) return take_(document);
  take_(absl::ResourceExhaustedError(absl::StrCat("it is larger than ", kMaxDocumentBytes >> 20U, " MiB")));
}

}  // namespace cpulens
