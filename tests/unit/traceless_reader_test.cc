#include "host/traceless_reader.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <random>

#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

constexpr size_t kScannedBytes = 12 << 20;

// The parameter says whether the file is another user's.
class TracelessReading : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded.
    for (size_t at = 0; at < content_.size(); at += 101) content_[at] = static_cast<char>(random());
    WriteFile(path_, content_);
    owners_ = Fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    ::fsync(owners_.get());
    ::posix_fadvise(owners_.get(), 0, 0, POSIX_FADV_DONTNEED);
    if (!CachedPages().empty()) GTEST_SKIP() << "the temporary directory is in memory";
    if (GetParam() && ::chown(path_.c_str(), 65534, 65534) != 0) GTEST_SKIP() << "giving a file away takes root";
  }

  std::vector<size_t> CachedPages() const {
    std::vector<unsigned char> states(content_.size() / ::getpagesize() + 1);
    void* mapping = ::mmap(nullptr, content_.size(), PROT_NONE, MAP_SHARED, owners_.get(), 0);
    EXPECT_EQ(::mincore(mapping, content_.size(), states.data()), 0);
    ::munmap(mapping, content_.size());
    std::vector<size_t> pages;
    for (size_t page = 0; page < states.size(); ++page) {
      if ((states[page] & 1U) != 0) pages.push_back(page);
    }
    return pages;
  }

  const TempDir files_;
  const std::string path_ = files_ / "program";
  std::string content_ = std::string(kScannedBytes + 123, 'x');
  Fd owners_;
};

TEST_P(TracelessReading, GivesTheBytesAndLeavesExactlyTheOwnersPages) {
  ::posix_fadvise(owners_.get(), 0, 0, POSIX_FADV_RANDOM);
  std::string piece(70'000, '\0');
  for (const off_t at : {0, 1'000'000, 9'000'000}) ASSERT_GT(::pread(owners_.get(), piece.data(), piece.size(), at), 0);
  const std::vector<size_t> before = CachedPages();
  ASSERT_THAT(before, Not(IsEmpty()));

  const File file = File::FromOpenFd(Fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)), "program").value();
  {
    TracelessReader reader(file);
    constexpr size_t kStep = 96 << 10;
    for (size_t at = 777; at < content_.size(); at += kStep) {
      const size_t bytes = std::min(kStep + 256, content_.size() - at);
      ASSERT_TRUE(reader.ReadAt(at, bytes).value() == content_.substr(at, bytes)) << at;
    }
    EXPECT_LT(CachedPages().size() * ::getpagesize(), kScannedBytes / 2);
    EXPECT_FALSE(reader.ReadAt(kScannedBytes, kStep).ok());
  }
  EXPECT_EQ(CachedPages(), before);
}

INSTANTIATE_TEST_SUITE_P(Files, TracelessReading, ::testing::Bool());

}  // namespace
}  // namespace cpulens::test
