#include "reader/reader_pool.h"

#include <absl/algorithm/container.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "host/problem.h"
#include "reader/child.h"

namespace cpulens {
namespace {

constexpr size_t kMaxBatchRequests = 128;

std::optional<std::pair<Fd, Fd>> SocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return std::nullopt;
  return std::pair{Fd(ends[0]), Fd(ends[1])};
}

bool SendFork(const Fd& socket, const Fd& passed) {
  char type = static_cast<char>(Message::kFork);
  Envelope envelope(&type, 1);
  msghdr& header = envelope.header;
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int fd = passed.get();
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  return ::sendmsg(socket.get(), &header, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

}  // namespace

ReaderPool::ReaderPool(ReaderProgress* progress, absl::Duration timeout)
    : progress_(progress), timeout_(absl::ToInt64Nanoseconds(timeout)) {}

absl::StatusOr<std::unique_ptr<ReaderPool>> ReaderPool::Start(const Dir& root, ReaderOptions options,
                                                              absl::Duration timeout) {
  void* shared = ::mmap(nullptr, sizeof(ReaderProgress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return ErrnoError(errno, "start", "the process reader");
  std::unique_ptr<ReaderPool> pool(new ReaderPool(new (shared) ReaderProgress(), timeout));
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (auto* child : {&pool->active_, &pool->spare_}) {
    auto ends = SocketPair();
    const pid_t pid = ends ? ::fork() : -1;
    if (pid < 0) return ErrnoError(errno, "start", "the process reader");
    if (pid == 0) {
      ends->first.Close();
      RunReader(root, options, std::move(ends->second), *pool->progress_);
    }
    *child = Child{std::move(ends->first), pid, SteadyNanoseconds()};
  }
  return pool;
}

ReaderPool::~ReaderPool() {
  Kill(active_);
  Kill(spare_);
  // Not for ever: the kernel may hold one.
  for (int tries = 0; tries < 100 && !dying_.empty(); ++tries) {
    ::usleep(200);
    std::erase_if(dying_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
  }
  ::munmap(progress_, sizeof(ReaderProgress));
}

void ReaderPool::Submit(ReadRequest request, bool urgent) {
  if (urgent) {
    queue_.push_front(std::move(request));
  } else {
    queue_.push_back(std::move(request));
  }
}

void ReaderPool::Forget(uint64_t key) {
  std::erase_if(queue_, [&](const ReadRequest& request) { return request.key == key; });
  forgotten_.push_back(key);
}

void ReaderPool::Kill(std::optional<Child>& child) {
  // The pid is what a reader said, so it is used only if it is a child's.
  siginfo_t info{};
  if (child && child->pid > 0 && ::waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
    ::kill(child->pid, SIGKILL);
    dying_.push_back(child->pid);
  }
  child.reset();
}

// The first `count` requests of the batch had nothing new to report.
void ReaderPool::Finish(size_t count, std::vector<Outcome>& outcomes) {
  for (; count > 0; --count) {
    if (!batch_.front().groups.empty()) outcomes.push_back({Outcome::Kind::kUnchanged, {batch_.front().key, 0, {}}});
    batch_.pop_front();
  }
}

bool ReaderPool::Accept(Child& child, string_view message, std::vector<Outcome>& outcomes) {
  const auto type = static_cast<Message>(message[0]);
  if (type == Message::kHello) {
    child.pid = ParseInteger<pid_t>(message.substr(1)).value_or(0);
    return child.pid > 0;
  }
  if (!active_ || &child != &*active_) return false;
  if (type == Message::kDone) {
    Finish(batch_.size(), outcomes);
    busy_ = false;
    return true;
  }
  auto result = DecodeResult(message.substr(1));
  const auto request =
      absl::c_find_if(batch_, [&](const ReadRequest& sent) { return result.ok() && sent.key == result->key; });
  if (request == batch_.end()) return false;
  Finish(request - batch_.begin(), outcomes);
  batch_.pop_front();
  outcomes.push_back({Outcome::Kind::kAnswered, *std::move(result)});
  return true;
}

// False if the reader is dead or talks nonsense.
bool ReaderPool::Receive(Child& child, std::vector<Outcome>& outcomes) {
  while (true) {
    const ssize_t size = ::recv(child.socket.get(), nullptr, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
    if (size < 0) return errno == EAGAIN || errno == EINTR;
    if (size == 0 || static_cast<size_t>(size) > kMaxMessageBytes) return false;
    buffer_.resize(size);
    if (::recv(child.socket.get(), buffer_.data(), buffer_.size(), MSG_DONTWAIT) != size) return false;
    if (!Accept(child, buffer_, outcomes)) return false;
  }
}

// Gives up on the active reader. Only the container it was reading is blamed; the others are asked for again.
void ReaderPool::Abandon(Outcome::Kind why, std::vector<Outcome>& outcomes) {
  const uint64_t culprit = progress_->key;
  Kill(active_);
  introduced_.clear();
  for (; !batch_.empty(); batch_.pop_back()) {
    if (batch_.back().key == culprit && !batch_.back().groups.empty()) {
      outcomes.push_back({why, {culprit, 0, {}}});
    } else {
      queue_.push_front(std::move(batch_.back()));
    }
  }
  busy_ = false;
  ++replacements_;
}

void ReaderPool::RequestSpare() {
  const int64_t now = SteadyNanoseconds();
  const int64_t period = absl::ToInt64Nanoseconds(kReplacementPeriod);
  if (dying_.size() >= kMaxStuckReaders || replacement_debt_until_ > now + (kReplacementBurst - 1) * period) return;
  auto ends = SocketPair();
  if (!ends || !SendFork(active_->socket, ends->second)) return;
  replacement_debt_until_ = std::max(replacement_debt_until_, now) + period;
  spare_ = Child{std::move(ends->first), 0, now};
}

void ReaderPool::SendBatch() {
  for (const uint64_t key : std::exchange(forgotten_, {})) queue_.push_back({.key = key, .groups = {}});
  std::vector<std::string> sent;
  for (size_t bytes = sizeof "P[]"; !queue_.empty() && batch_.size() < kMaxBatchRequests; queue_.pop_front()) {
    ReadRequest request = queue_.front();
    // Without what is known, the largest request takes about half of a message.
    if (request.known &&
        (introduced_.contains(request.key) || EncodeRequest(request).size() + sizeof "P[]," > kMaxMessageBytes))
      request.known.reset();
    std::string text = EncodeRequest(request);
    bytes += text.size() + 1;
    if (bytes > kMaxMessageBytes) break;
    if (request.groups.empty()) {
      introduced_.erase(request.key);
    } else {
      introduced_.insert(request.key);
    }
    sent.push_back(std::move(text));
    batch_.push_back(std::move(queue_.front()));
  }
  const std::string message = Compose(Message::kRead, "[" + absl::StrJoin(sent, ",") + "]");
  progress_->key = 0;
  sent_at_ = SteadyNanoseconds();
  busy_ = true;
  // A failure shows as a closed socket or a missed deadline.
  ::send(active_->socket.get(), message.data(), message.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

int64_t ReaderPool::Deadline() const {
  const int64_t now = SteadyNanoseconds();
  const auto since_sent = [&](int64_t time) { return std::clamp(time, sent_at_, now); };
  return std::min(since_sent(progress_->heartbeat) + timeout_,
                  since_sent(progress_->began) + kTimeoutsPerRead * timeout_);
}

std::vector<ReaderPool::Outcome> ReaderPool::Pump() {
  std::vector<Outcome> outcomes;
  std::erase_if(dying_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
  if (spare_ && !Receive(*spare_, outcomes)) {
    Kill(spare_);
    ++replacements_;
  }
  if (active_ && !Receive(*active_, outcomes)) Abandon(Outcome::Kind::kCrashed, outcomes);
  if (busy_ && SteadyNanoseconds() > Deadline()) Abandon(Outcome::Kind::kTimeout, outcomes);
  if (!active_ && spare_) active_ = std::exchange(spare_, std::nullopt);
  if (active_ && !spare_) RequestSpare();

  // The last reader is never put to work, since only it can start another.
  const bool ready = active_ && spare_ && spare_->pid > 0;
  if (active_ && !ready && active_->pid > 0) ::kill(active_->pid, SIGCONT);  // Someone may have stopped it.
  if (ready && !busy_ && !queue_.empty()) SendBatch();
  if (!ready && (!spare_ || SteadyNanoseconds() > spare_->since + timeout_)) {
    for (const ReadRequest& request : queue_) {
      if (!request.groups.empty()) outcomes.push_back({Outcome::Kind::kNoReader, {request.key, 0, {}}});
    }
    queue_.clear();
  }
  return outcomes;
}

std::vector<int> ReaderPool::descriptors() const {
  std::vector<int> descriptors;
  for (const auto* child : {&active_, &spare_}) {
    if (*child) descriptors.push_back((*child)->socket.get());
  }
  return descriptors;
}

absl::Duration ReaderPool::timeout() const {
  if (busy_) return absl::Nanoseconds(Deadline() - SteadyNanoseconds()) + absl::Milliseconds(1);
  const bool ready = spare_ && spare_->pid > 0;
  if (!queue_.empty() && ready) return absl::ZeroDuration();
  return !queue_.empty() || !dying_.empty() || (!ready && !lost()) ? absl::Milliseconds(250) : absl::InfiniteDuration();
}

}  // namespace cpulens
