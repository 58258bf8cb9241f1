#include "sources/saved_text.h"

#include <rapidjson/encodedstream.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

namespace cpulens {
namespace {

constexpr size_t kPieceBytes = 1 << 16;

// These two are streams as RapidJSON wants them. Past its end the first gives zeros.
class UnpackedBytes {
 public:
  using Ch = char;

  explicit UnpackedBytes(gzFile file) : file_(file) { Refill(); }
  const char* Peek4() const { return end_ - next_ >= 4 ? next_ : nullptr; }
  char Take() { return next_ != end_ || Refill() ? *next_++ : '\0'; }
  string_view TakePiece() {
    if (next_ == end_) Refill();
    const char* start = std::exchange(next_, end_);
    return {start, static_cast<size_t>(end_ - start)};
  }
  bool ended() const { return ended_; }

 private:
  bool Refill() {
    next_ = buffer_.data();
    end_ = next_ + std::max(0, ::gzread(file_, buffer_.data(), buffer_.size()));
    ended_ = next_ == end_;
    return !ended_;
  }

  gzFile file_;
  std::array<char, kPieceBytes> buffer_{};
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool ended_ = false;
};

struct Utf8Piece {
  using Ch = char;
  void Put(char byte) { *end++ = byte; }
  char* end;
};

// False if `take` has had enough.
bool HandOnAsUtf8(UnpackedBytes& bytes, absl::FunctionRef<bool(string_view)> take) {
  rapidjson::AutoUTFInputStream<unsigned, UnpackedBytes> characters(bytes);
  std::array<char, kPieceBytes + 4> text{};
  // Transcoding UTF-8 to itself would take a third of an audit's time. The stream has read one byte ahead.
  if (characters.GetType() == rapidjson::kUTF8) {
    text[0] = static_cast<char>(characters.Peek());
    for (string_view piece(text.data(), 1); !bytes.ended(); piece = bytes.TakePiece()) {
      if (!take(piece)) return false;
    }
  }
  while (!bytes.ended()) {
    Utf8Piece piece{text.data()};
    while (!bytes.ended() && piece.end < &text[kPieceBytes]) {
      if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(characters, piece))
        piece.Put('?');
    }
    if (!take({text.data(), static_cast<size_t>(piece.end - text.data())})) return false;
  }
  return true;
}

}  // namespace

absl::Status ReadSavedText(const Fd& fd, absl::FunctionRef<bool(string_view)> take) {
  const std::unique_ptr<gzFile_s, decltype(&::gzclose)> file(::gzdopen(::dup(fd.get()), "rb"), ::gzclose);
  if (!file) return absl::DataLossError(std::generic_category().message(errno));
  UnpackedBytes bytes(file.get());
  if (!HandOnAsUtf8(bytes, take)) return absl::OkStatus();
  int error = Z_OK;
  ::gzerror(file.get(), &error);
  if (error == Z_ERRNO) return absl::DataLossError(std::generic_category().message(errno));
  return error == Z_OK ? absl::OkStatus() : absl::DataLossError("its gzip data is damaged or cut short");
}

}  // namespace cpulens
