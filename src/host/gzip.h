#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string>

#include "host/text.h"

namespace cpulens {

// Text that is compressed on its own, so that it can be reused in several answers.
struct GzipPart {
  std::string blocks;
  uint32_t crc = 0;
  size_t text_bytes = 0;
};

GzipPart CompressPart(string_view text);

// Makes one gzip member of the parts, because curl and browsers do not read a second member.
std::string JoinGzip(std::span<const GzipPart> parts);

std::string Gzip(string_view text);

// Hands on the text of any number of members, in pieces, until `take` returns false. Returns whether it got all of it,
// which it does not if the bytes are damaged or cut short.
bool Gunzip(string_view bytes, absl::FunctionRef<bool(string_view)> take);

}  // namespace cpulens
