#include "agent/journal.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "host/gzip.h"

namespace cpulens {
namespace {

constexpr size_t kMemberBytes = 64 << 10;  // Of text.
constexpr size_t kMinGrowth = 128 << 10;

}  // namespace

std::string PackLine(const std::string& line) {
  std::string packed = Gzip(line + "\n");
  packed.shrink_to_fit();
  return packed;
}

std::string UnpackLine(string_view packed) {
  std::string text;
  ForEachLine(packed, [&](string_view line) { text = std::string(line); });
  return text;
}

bool ForEachLine(string_view bytes, absl::FunctionRef<void(string_view)> take) {
  constexpr size_t kMaxTextBytes = 256 << 20;
  std::string line;
  size_t total = 0;
  const bool whole = Gunzip(bytes, [&](string_view text) {
    total += text.size();
    for (size_t end = 0; (end = text.find('\n')) != string_view::npos; text.remove_prefix(end + 1)) {
      take(line.append(text.data(), end));
      line.clear();
    }
    line.append(text.data(), text.size());
    return total <= kMaxTextBytes;
  });
  return whole && line.empty();
}

void JournalWriter::Add(absl::FunctionRef<void(JsonOut)> write) {
  if (error_ != 0) return;
  absl::StrAppend(&lines_, WriteJson(write), "\n");
  if (lines_.size() >= kMemberBytes) Flush();
}

void JournalWriter::AddPacked(string_view packed) {
  Flush();
  Write(packed);
}

int JournalWriter::Flush() {
  if (!lines_.empty()) Write(Gzip(lines_));
  lines_.clear();
  return error_;
}

void JournalWriter::Write(string_view member) {
  if (error_ == 0 && !WriteAll(file_, member)) error_ = errno;
  bytes_ += member.size();
}

// There is no fsync: a file has to outlive the process, and the default directory does not outlive the boot.
int ReplaceFile(const std::string& path, absl::FunctionRef<int(const Fd&)> write) {
  const std::string draft = absl::StrCat(DirName(path), "/state.tmp");
  ::unlink(draft.c_str());
  const Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  int error = file.valid() ? write(file) : errno;
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) ::unlink(draft.c_str());
  return error;
}

int Journal::Rewrite(Content content) {
  size_t size = 0;
  const int error = ReplaceFile(path_, [&](const Fd& file) {
    JournalWriter writer(file);
    content(true, writer);
    const int failure = writer.Flush();
    size = writer.bytes();
    return failure;
  });
  if (error == 0) size_ = size;
  rewrite_at_ = size_.value_or(0) + std::max(error == 0 ? size / 2 : 0, kMinGrowth);
  return error;
}

int Journal::Save(Content content) {
  const Fd file(::open(path_.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const off_t end = file.valid() ? ::lseek(file.get(), 0, SEEK_END) : -1;
  if (!size_ || end != static_cast<off_t>(*size_)) return Rewrite(content);
  // A disk that has no room for a second copy may have room for the changes.
  if (*size_ >= rewrite_at_ && Rewrite(content) == 0) return 0;
  JournalWriter writer(file);
  content(false, writer);
  const int error = writer.Flush();
  if (error == 0) {
    size_ = end + writer.bytes();
  } else if (::ftruncate(file.get(), end) != 0) {
    Invalidate();
  }
  return error;
}

}  // namespace cpulens
