#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>

#include "host/text.h"

namespace cpulens {

inline constexpr size_t kMaxDocumentBytes = 32 << 20;

// Cuts a stream into documents without parsing it, so that one that is torn or foreign leaves the next one whole.
// Each may be on one line or indented, as jq prints it.
class DocumentSplitter {
 public:
  // `take` gets text that is not blank, or the error of a document that is too large.
  using Taker = std::function<void(const absl::StatusOr<string_view>&)>;
  explicit DocumentSplitter(Taker take) : take_(std::move(take)) {}

  void Add(string_view text);  // A piece of any size.
  void Finish();

 private:
  void Hand(string_view document);

  const Taker take_;
  std::string pending_;
  size_t searched_ = 0;  // No document ends in this much of it.
};

}  // namespace cpulens
