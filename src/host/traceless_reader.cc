#include "host/traceless_reader.h"

#include <absl/algorithm/container.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace cpulens {
namespace {

constexpr size_t kLongReadBytes = 32 << 10;
constexpr uint64_t kMaxStretchBytes = 256 << 20;
constexpr uint64_t kMaxBorrowedBytes = 8 << 20;

}  // namespace

TracelessReader::TracelessReader(const File& file) : file_(file), page_bytes_(::getpagesize()) {
  ::posix_fadvise(file_.fd(), 0, 0, POSIX_FADV_RANDOM);  // No reading ahead.
}

absl::StatusOr<std::string> TracelessReader::ReadAt(uint64_t offset, size_t bytes) {
  if (!file_.Holds(offset, bytes)) return file_.ReadAt(offset, bytes);
  const uint64_t begin = offset / page_bytes_;
  const uint64_t end = (offset + bytes + page_bytes_ - 1) / page_bytes_;
  const bool goes_on = begin >= first_ && begin <= first_ + read_ && end <= first_ + was_cached_.size();
  if (!goes_on && bytes < kLongReadBytes) return file_.ReadAt(offset, bytes);
  // Linux tells only a file's owner which of its pages are cached.
  if (!file_.is_own()) {
    auto content = ReadPastCache(offset, bytes);
    return content.ok() ? content : file_.ReadAt(offset, bytes);
  }
  if (!goes_on) BeginStretch(begin);
  auto content = file_.ReadAt(offset, bytes);
  read_ = std::max(read_, end - first_);
  if ((read_ - given_back_) * page_bytes_ >= kMaxBorrowedBytes) GiveBack();
  return content;
}

// Not every filesystem offers it.
absl::StatusOr<std::string> TracelessReader::ReadPastCache(uint64_t offset, size_t bytes) const {
  const size_t lead = offset % page_bytes_;
  const size_t whole = (lead + bytes + page_bytes_ - 1) / page_bytes_ * page_bytes_;
  std::string buffer(whole + page_bytes_, '\0');
  void* start = buffer.data();
  size_t room = buffer.size();
  std::align(page_bytes_, whole, start, room);

  const int flags = ::fcntl(file_.fd(), F_GETFL);
  if (::fcntl(file_.fd(), F_SETFL, flags | O_DIRECT) != 0) return absl::UnimplementedError("no direct reads");
  const ssize_t got = ::pread(file_.fd(), start, whole, static_cast<off_t>(offset - lead));
  ::fcntl(file_.fd(), F_SETFL, flags);
  if (got < static_cast<ssize_t>(lead + bytes)) return absl::UnavailableError("a short read");
  buffer.erase(0, buffer.size() - room + lead).resize(bytes);
  return buffer;
}

// All at once, since a page that the owner has marked sets off reading ahead whatever the advice.
void TracelessReader::BeginStretch(uint64_t first_page) {
  GiveBack();
  first_ = first_page;
  read_ = given_back_ = 0;
  const uint64_t bytes = std::min(file_.size() - first_ * page_bytes_, kMaxStretchBytes);
  was_cached_.assign((bytes + page_bytes_ - 1) / page_bytes_, 1);
  void* mapping = ::mmap(nullptr, bytes, PROT_NONE, MAP_SHARED, file_.fd(), static_cast<off_t>(first_ * page_bytes_));
  if (mapping == MAP_FAILED) return;
  if (::mincore(mapping, bytes, was_cached_.data()) != 0) absl::c_fill(was_cached_, 1);
  ::munmap(mapping, bytes);
}

// From the stretch's start each time: the kernel drops a large folio only whole. It keeps what has been mapped since.
void TracelessReader::GiveBack() {
  if (std::exchange(given_back_, read_) == read_) return;
  const auto is_cached = [](unsigned char state) { return (state & 1U) != 0; };
  const auto begin = was_cached_.begin();
  const auto end = begin + static_cast<std::ptrdiff_t>(std::min<uint64_t>(read_, was_cached_.size()));
  for (auto run = std::find_if_not(begin, end, is_cached); run != end;) {
    const auto run_end = std::find_if(run, end, is_cached);
    ::posix_fadvise(file_.fd(), static_cast<off_t>((first_ + (run - begin)) * page_bytes_),
                    static_cast<off_t>((run_end - run) * page_bytes_), POSIX_FADV_DONTNEED);
    run = std::find_if_not(run_end, end, is_cached);
  }
}

}  // namespace cpulens
