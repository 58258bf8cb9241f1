#include "host/gzip.h"

#include <zlib.h>

#include <array>
#include <memory>

namespace cpulens {
namespace {

z_stream StreamOf(string_view input) {
  return {.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data())),
          .avail_in = static_cast<uInt>(input.size())};
}

}  // namespace

GzipPart CompressPart(string_view text) {
  constexpr int kNoHeader = -MAX_WBITS;
  z_stream stream = StreamOf(text);
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kNoHeader, 7, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> cleanup(&stream, deflateEnd);

  GzipPart part{.crc = static_cast<uint32_t>(crc32(0, stream.next_in, stream.avail_in)), .text_bytes = text.size()};
  std::array<Bytef, 8192> chunk{};
  do {
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    deflate(&stream, Z_FULL_FLUSH);  // This ends the blocks on a whole byte, so that others can follow them.
    part.blocks.append(reinterpret_cast<const char*>(chunk.data()), chunk.size() - stream.avail_out);
  } while (stream.avail_out == 0);
  return part;
}

// RFC 1952.
std::string JoinGzip(std::span<const GzipPart> parts) {
  constexpr string_view kHeader("\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10);
  constexpr string_view kLastBlock("\x03\0", 2);
  std::string member(kHeader);
  uLong crc = 0;
  uLong bytes = 0;
  for (const GzipPart& part : parts) {
    member += part.blocks;
    crc = crc32_combine(crc, part.crc, static_cast<z_off_t>(part.text_bytes));
    bytes += part.text_bytes;
  }
  member += std::string(kLastBlock);
  for (const uLong word : {crc, bytes}) {
    for (const unsigned shift : {0U, 8U, 16U, 24U}) member += static_cast<char>(word >> shift);
  }
  return member;
}

std::string Gzip(string_view text) { return JoinGzip(std::array{CompressPart(text)}); }

bool Gunzip(string_view bytes, absl::FunctionRef<bool(string_view)> take) {
  constexpr int kWithHeader = 16 + MAX_WBITS;
  z_stream stream = StreamOf(bytes);
  if (inflateInit2(&stream, kWithHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);

  std::array<Bytef, 32768> chunk{};
  int result = Z_STREAM_END;
  while (result == Z_OK || (result == Z_STREAM_END && stream.avail_in > 0)) {
    if (result == Z_STREAM_END) inflateReset(&stream);
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    result = inflate(&stream, Z_NO_FLUSH);
    if (!take({reinterpret_cast<const char*>(chunk.data()), chunk.size() - stream.avail_out})) return false;
  }
  return result == Z_STREAM_END;
}

}  // namespace cpulens
