#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <sys/types.h>

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "host/dir.h"
#include "process/process_reader.h"
#include "reader/messages.h"
#include "reader/readers.h"

namespace cpulens {

inline constexpr size_t kMaxStuckReaders = 8;  // Killed, but still held by the kernel.
inline constexpr int kReplacementBurst = 10;   // After that many, one replacement every kReplacementPeriod.
inline constexpr absl::Duration kReplacementPeriod = absl::Seconds(5);
inline constexpr int kTimeoutsPerRead = 5;  // A read that keeps moving may take this many read timeouts in all.

// The agent's side of its two reader processes: one at work and a spare. The agent gives up its capabilities and
// so cannot start a reader later; either reader can start the other's replacement.
class ReaderPool final : public Readers {
 public:
  // REQUIRES: the process has one thread and still has its capabilities.
  static absl::StatusOr<std::unique_ptr<ReaderPool>> Start(const Dir& root, ReaderOptions options,
                                                           absl::Duration timeout);
  ReaderPool(const ReaderPool&) = delete;
  ReaderPool& operator=(const ReaderPool&) = delete;
  ~ReaderPool() override;

  void Submit(ReadRequest request, bool urgent) override;
  void Forget(uint64_t key) override;
  std::vector<Outcome> Pump() override;
  std::vector<int> descriptors() const override;
  absl::Duration timeout() const override;
  bool lost() const override { return !active_ && !spare_; }
  bool has_stuck_reader() const override { return !dying_.empty(); }
  uint64_t replacements() const override { return replacements_; }

 private:
  struct Child {
    Fd socket;
    pid_t pid = 0;  // 0 until it has said hello.
    int64_t since = 0;
  };

  ReaderPool(ReaderProgress* progress, absl::Duration timeout);

  bool Receive(Child& child, std::vector<Outcome>& outcomes);
  bool Accept(Child& child, string_view message, std::vector<Outcome>& outcomes);
  void Finish(size_t count, std::vector<Outcome>& outcomes);
  void Abandon(Outcome::Kind why, std::vector<Outcome>& outcomes);
  void Kill(std::optional<Child>& child);
  void RequestSpare();
  void SendBatch();
  int64_t Deadline() const;

  ReaderProgress* progress_;
  const int64_t timeout_;
  std::optional<Child> active_;
  std::optional<Child> spare_;
  std::deque<ReadRequest> queue_;
  std::deque<ReadRequest> batch_;    // Sent, and without an outcome yet.
  std::set<uint64_t> introduced_;    // The keys that the active reader has been asked about.
  std::vector<uint64_t> forgotten_;  // They wake no reader, and go with the next batch.
  bool busy_ = false;
  int64_t sent_at_ = 0;
  std::vector<pid_t> dying_;
  int64_t replacement_debt_until_ = 0;
  uint64_t replacements_ = 0;
  std::string buffer_;
};

}  // namespace cpulens
