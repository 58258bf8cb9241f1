#include "agent/state_dir.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "host/dir.h"
#include "host/log.h"

namespace cpulens {
namespace {

constexpr size_t kMaxStateBytes = 256 << 20;
constexpr const char* kLockName = "state.lock";
constexpr const char* kLoadName = "load.json";
constexpr const char* kOwnersName = "owners.json";
constexpr const char* kFormat1Name = "state.json";

}  // namespace

absl::StatusOr<std::string> StateDir::ReadBytes(const char* name) const {
  const auto directory = Dir::Open(directory_);
  auto bytes = directory.ok() ? directory->Read(name, kMaxStateBytes) : directory.status();
  if (bytes.ok()) return bytes;
  return absl::Status(bytes.status().code(), absl::StrCat("cannot be used (", bytes.status().message(), ")"));
}

void StateDir::NoteUnusable(const char* name, const absl::Status& status) {
  if (status.ok() || absl::IsNotFound(status)) return;
  const std::string path = PathOf(name);
  const std::string aside =
      absl::StrCat(path, absl::IsUnimplemented(status) ? ".newer-" : ".corrupt-", absl::ToUnixMicros(absl::Now()));
  const bool set_aside = is_writer() && std::rename(path.c_str(), aside.c_str()) == 0;
  const int error = errno;
  Log(absl::StrCat(path, " ", status.message(), "; ",
                   set_aside ? absl::StrCat("set aside as ", BaseName(aside)) : "its history is left out"));
  if (set_aside || !is_writer()) return;
  NoteWrite(kLockName, error);
  lock_.Close();
}

void StateDir::ReadJournal(const JournalFile& file, LineTaker take) {
  const auto bytes = ReadBytes(file.name);
  const auto damaged = bytes.ok() ? DecodeJournal(*bytes, file.format, take) : bytes.status();
  NoteUnusable(file.name, damaged.status());
  // Any other process may have met the writer half way through a line.
  if (damaged.value_or(0) > (is_writer() ? 0 : 1))
    Log(absl::StrCat(PathOf(file.name), " is damaged or cut short; what is whole of it is used"));
}

StoredContainers StateDir::ReadHistories() {
  StoredContainers containers;
  ReadJournal(histories_, [&](const JournalHeader& header, const JsonIn& line, string_view /*text*/) {
    if (header.boot_id == boot_id_) DecodeStateLine(line, containers);
  });
  if (!Dir::Open(directory_).ok()) return containers;  // That has been said.
  // It is removed once the journal has its content. So if both are there, it is the later.
  const auto text = ReadBytes(kFormat1Name);
  auto migrated = text.ok() ? DecodeStateFormat1(*text, boot_id_) : text.status();
  NoteUnusable(kFormat1Name, migrated.status());
  if (!migrated.ok()) return containers;
  migrated->merge(containers);
  return *std::move(migrated);
}

StoredDay StateDir::ReadDay() {
  StoredDay day;
  ReadJournal(day_, [&](const JournalHeader& header, const JsonIn& line, string_view text) {
    day.header = header;
    ApplyDayLine(line, text, day);
  });
  return day;
}

StoredLoad StateDir::ReadLoad() const { return DecodeLoad(ReadBytes(kLoadName).value_or(""), boot_id_); }

Owners StateDir::ReadOwners() const { return DecodeOwners(ReadBytes(kOwnersName).value_or("")); }

bool StateDir::TakeOver() {
  std::error_code ignored;  // Opening the lock says it better.
  std::filesystem::create_directories(directory_, ignored);
  Fd lock(::open(PathOf(kLockName).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  const int error = lock.valid() && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  if (error == EWOULDBLOCK || !NoteWrite(kLockName, error)) return false;
  lock_ = std::move(lock);
  histories_.journal.Invalidate();
  day_.journal.Invalidate();
  return true;
}

bool StateDir::NoteWrite(const char* name, int error) {
  if (error == 0) {
    failing_.erase(name);
    return true;
  }
  if (ok()) {
    Log(absl::StrCat("warning: ", ErrnoError(error, "write to the state directory", directory_).message(),
                     "; until that ends, new history will not outlive this agent (see --state-dir)"));
  }
  failing_.insert(name);
  if (error == ENOENT) lock_.Close();  // The directory is gone, and the lock with it.
  return false;
}

bool StateDir::Save(JournalFile& file, absl::Time booted, Journal::Content content) {
  // A step of the wall clock moves all of its times.
  if (std::exchange(file.booted, booted) != booted) file.journal.Invalidate();
  const int error = file.journal.Save([&](bool whole, JournalWriter& writer) {
    if (whole) {
      writer.Add([&](JsonOut out) { EncodeHeader({file.format, boot_id_, booted}, out); });
      writer.Flush();  // On a full disk, nothing more is then encoded.
    }
    content(whole, writer);
  });
  return NoteWrite(file.name, error);
}

bool StateDir::SaveHistories(absl::Time booted, Journal::Content content) {
  const bool saved = Save(histories_, booted, content);
  if (saved) ::unlink(PathOf(kFormat1Name).c_str());
  return saved;
}

bool StateDir::SaveDay(absl::Time booted, Journal::Content content) { return Save(day_, booted, content); }

bool StateDir::Replace(const char* name, string_view text) {
  return NoteWrite(name, ReplaceFile(PathOf(name), [&](const Fd& file) { return WriteAll(file, text) ? 0 : errno; }));
}

bool StateDir::SaveLoad(const StoredLoad& load) { return Replace(kLoadName, EncodeLoad(boot_id_, load)); }

bool StateDir::SaveOwners(const Owners& owners) { return Replace(kOwnersName, EncodeOwners(owners)); }

}  // namespace cpulens
