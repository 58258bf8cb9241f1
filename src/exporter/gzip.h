#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "host/text.h"

struct z_stream_s;

namespace cpulens {

// A stretch of text that is compressed on its own, so that it can go into several answers.
struct GzipPart {
  std::string blocks;
  uint32_t crc = 0;
  size_t text_bytes = 0;
};

class GzipPacker {
 public:
  GzipPacker();
  GzipPacker(const GzipPacker&) = delete;
  GzipPacker& operator=(const GzipPacker&) = delete;
  ~GzipPacker();

  void Add(string_view text);
  GzipPart EndPart();  // Of what was added since the last.

 private:
  void Deflate(int flush);

  const std::unique_ptr<z_stream_s> stream_;
  GzipPart part_;
};

// As one gzip member, since curl and browsers read no second one.
std::string JoinGzip(std::span<const GzipPart> parts);

std::string Gzip(string_view text);

}  // namespace cpulens
