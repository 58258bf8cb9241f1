#include "agent/state_file.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "host/dir.h"
#include "host/log.h"

namespace cpulens {
namespace {

constexpr size_t kMaxStateBytes = 256 << 20;

}  // namespace

absl::StatusOr<std::string> StateFile::ReadText(const char* name) const {
  const auto directory = Dir::Open(directory_);
  return directory.ok() ? directory->Read(name, kMaxStateBytes) : directory.status();
}

StoredLoad StateFile::ReadLoad() const { return DecodeLoad(ReadText(kLoadName).value_or(""), boot_id_); }

absl::StatusOr<StoredContainers> StateFile::Load() const {
  const auto text = ReadText(kStateName);
  if (absl::IsNotFound(text.status())) return StoredContainers();
  if (!text.ok())
    return absl::Status(text.status().code(), absl::StrCat("cannot be used (", text.status().message(), ")"));
  return DecodeState(*text, boot_id_);
}

StoredContainers StateFile::Read(bool complain) const {
  auto stored = Load();
  if (stored.ok()) return *std::move(stored);
  if (complain) Log(absl::StrCat(PathOf(kStateName), " ", stored.status().message(), "; start counts are assumed"));
  return {};
}

void StateFile::Fail(const absl::Status& status) {
  lock_.Close();
  if (!std::exchange(failing_, true)) {
    Log(absl::StrCat("warning: ", status.message(), "; history will not outlive this agent (see --state-dir)"));
  }
}

std::optional<StoredContainers> StateFile::TakeOver() {
  std::error_code ignored;  // Opening the lock says it better.
  std::filesystem::create_directories(directory_, ignored);
  Fd lock(::open(PathOf("state.lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!lock.valid() || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (const int error = errno; error != EWOULDBLOCK)
      Fail(ErrnoError(error, "write to the state directory", directory_));
    return std::nullopt;
  }
  auto stored = Load();
  if (!stored.ok()) {
    const std::string aside =
        absl::StrCat(PathOf(kStateName), absl::IsUnimplemented(stored.status()) ? ".newer-" : ".corrupt-",
                     absl::ToUnixMicros(absl::Now()));
    if (std::rename(PathOf(kStateName).c_str(), aside.c_str()) != 0) {
      const int error = errno;
      Fail(ErrnoError(error, "set aside the unusable", PathOf(kStateName)));
      return std::nullopt;
    }
    Log(absl::StrCat(PathOf(kStateName), " ", stored.status().message(), "; set aside as ", BaseName(aside),
                     ", starting afresh"));
  }
  lock_ = std::move(lock);
  return std::move(stored).value_or(StoredContainers());
}

// There is no fsync: the file only has to outlive the process, since another boot makes it worthless.
void StateFile::Replace(const char* name, const std::string& text) {
  const std::string draft = PathOf("state.tmp");
  ::unlink(draft.c_str());
  const Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (file.valid() && WriteAll(file, text) && std::rename(draft.c_str(), PathOf(name).c_str()) == 0) {
    failing_ = false;
    return;
  }
  const int error = errno;
  ::unlink(draft.c_str());
  Fail(ErrnoError(error, "write the state file in", directory_));
}

}  // namespace cpulens
