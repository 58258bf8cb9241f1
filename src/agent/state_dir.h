#pragma once

#include <set>
#include <string>

#include "agent/journal.h"
#include "agent/stored.h"
#include "host/file.h"

namespace cpulens {

// The files in --state-dir. Any number of processes may read them; the one that holds state.lock writes. Every failure
// is logged, once, and none is fatal.
class StateDir {
 public:
  StateDir(std::string directory, std::string boot_id)
      : directory_(std::move(directory)), boot_id_(std::move(boot_id)) {}

  // Each gives what is usable of its file. The writer sets a file aside that is of no use at all.
  StoredContainers ReadHistories();
  StoredDay ReadDay();
  StoredLoad ReadLoad() const;
  Owners ReadOwners() const;

  // Tries to become the writer, which should then read what the last one left.
  bool TakeOver();

  // Each says whether it has saved all. REQUIRES: is_writer().
  bool SaveHistories(absl::Time booted, Journal::Content content);
  bool SaveDay(absl::Time booted, Journal::Content content);
  bool SaveLoad(const StoredLoad& load);
  bool SaveOwners(const Owners& owners);

  bool is_writer() const { return lock_.valid(); }
  bool ok() const { return failing_.empty(); }  // Waiting for another agent's lock is no failure.

 private:
  struct JournalFile {
    JournalFile(const StateDir& directory, const char* its_name, int its_format)
        : name(its_name), format(its_format), journal(directory.PathOf(its_name)) {}

    const char* name;
    int format;
    Journal journal;
    absl::Time booted;  // As its header has it.
  };

  absl::StatusOr<std::string> ReadBytes(const char* name) const;
  void ReadJournal(const JournalFile& file, LineTaker take);
  void NoteUnusable(const char* name, const absl::Status& status);
  bool Save(JournalFile& file, absl::Time booted, Journal::Content content);
  bool Replace(const char* name, string_view text);
  bool NoteWrite(const char* name, int error);
  std::string PathOf(const char* name) const { return directory_ + "/" + name; }

  std::string directory_;
  std::string boot_id_;
  JournalFile histories_{*this, "state.jsonl.gz", kStateFormat};
  JournalFile day_{*this, "day.jsonl.gz", kDayFormat};
  Fd lock_;
  std::set<std::string> failing_;  // The files whose last write failed.
};

}  // namespace cpulens
