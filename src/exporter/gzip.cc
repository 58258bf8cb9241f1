#include "exporter/gzip.h"

#include <zlib.h>

#include <array>
#include <utility>

namespace cpulens {

GzipPacker::GzipPacker() : stream_(std::make_unique<z_stream>()) {
  constexpr int kBareBlocks = -MAX_WBITS;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, kBareBlocks, 7, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

GzipPacker::~GzipPacker() { deflateEnd(stream_.get()); }

void GzipPacker::Deflate(int flush) {
  std::array<Bytef, 8192> chunk{};
  do {
    stream_->next_out = chunk.data();
    stream_->avail_out = chunk.size();
    deflate(stream_.get(), flush);
    part_.blocks.append(reinterpret_cast<const char*>(chunk.data()), chunk.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
}

void GzipPacker::Add(string_view text) {
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream_->avail_in = text.size();
  part_.crc = crc32_z(part_.crc, stream_->next_in, text.size());
  part_.text_bytes += text.size();
  Deflate(Z_NO_FLUSH);
}

GzipPart GzipPacker::EndPart() {
  Deflate(Z_FULL_FLUSH);  // Ends on a byte, and nothing later refers back to it.
  return std::exchange(part_, {});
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

std::string Gzip(string_view text) {
  GzipPacker packer;
  packer.Add(text);
  return JoinGzip(std::array{packer.EndPart()});
}

}  // namespace cpulens
