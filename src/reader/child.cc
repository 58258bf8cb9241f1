#include "reader/child.h"

#include <absl/algorithm/container.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>

#include "host/log.h"
#include "host/sandbox.h"

namespace cpulens {
namespace {

// A reader must not hold the agent's ends of other readers' sockets: they would never see the agent go.
void CloseInheritedDescriptors(std::initializer_list<int> keep) {
  const auto own = Dir::Open("/proc/self/fd");
  if (!own.ok()) return;
  for (const DirEntry& entry : own->List("", 1 << 20).value_or(std::vector<DirEntry>())) {
    const int fd = ParseInteger<int>(entry.name).value_or(STDERR_FILENO);
    if (fd > STDERR_FILENO && fd != own->fd() && !absl::c_linear_search(keep, fd)) ::close(fd);
  }
}

void SendToAgent(const Fd& socket, string_view message) {
  while (::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) {
    if (errno != EINTR) ::_exit(0);
  }
}

// Empty when the agent is gone.
string_view ReceiveFromAgent(const Fd& socket, char* buffer, Fd& passed) {
  Envelope envelope(buffer, kMaxMessageBytes);
  msghdr& header = envelope.header;
  ssize_t got = 0;
  do {
    got = ::recvmsg(socket.get(), &header, 0);
  } while (got < 0 && errno == EINTR);
  if (got <= 0) return {};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    passed = Fd(fd);
  }
  return {buffer, static_cast<size_t>(got)};
}

// True in the new reader. Its parent ends at once, so that the agent, a subreaper, adopts it.
bool ForkSibling() {
  const pid_t middle = ::fork();
  if (middle == 0) {
    if (::fork() != 0) ::_exit(0);
    return true;
  }
  if (middle > 0) ::waitpid(middle, nullptr, 0);
  return false;
}

// Where no filter can be loaded, it is the agent that says so.
void ConfineReader(const Dir& root, const ReaderOptions& options) {
  const absl::Status status = Confine(options.from_inside ? Role::kReaderInside : Role::kReader);
  if (status.ok()) return;
  if (!absl::IsUnimplemented(status)) {
    Log(status.message());
  } else if (const auto proc = Proc::Open(root); !proc.ok() || !proc->live()) {
    return;
  }
  ::_exit(1);
}

class Reader {
 public:
  Reader(const Dir& root, ReaderOptions options, ReaderProgress& progress)
      : progress_(progress),
        process_reader_(root, options, [&progress] { progress.heartbeat = SteadyNanoseconds(); }) {}

  void Serve(const Fd& socket, string_view body) {
    for (const ReadRequest& request : DecodeRequests(body).value_or(std::vector<ReadRequest>())) {
      const int64_t began = SteadyNanoseconds();
      progress_.heartbeat = progress_.began = began;
      progress_.key = request.key;
      if (request.groups.empty()) {
        process_reader_.Forget(request.key);
        last_.erase(request.key);
        continue;
      }
      ReadResult result{request.key, 0, process_reader_.Run(request)};
      result.took_ms = (SteadyNanoseconds() - began) / 1'000'000;
      // Not sending the same answer again saves 12% of the agent's CPU time at rest.
      const auto [last, is_new] = last_.try_emplace(request.key);
      if (!is_new && request.has_result && result.process_facts == last->second && result.took_ms < kSlowReadMs)
        continue;
      SendToAgent(socket, Compose(Message::kResult, EncodeResult(result)));
      last->second = std::move(result.process_facts);
    }
    progress_.key = 0;
    SendToAgent(socket, Compose(Message::kDone));
  }

 private:
  ReaderProgress& progress_;
  ProcessReader process_reader_;
  std::map<uint64_t, ProcessFacts> last_;
};

}  // namespace

int64_t SteadyNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void RunReader(const Dir& root, ReaderOptions options, Fd socket, ReaderProgress& progress) {
  CloseInheritedDescriptors({root.fd(), socket.get()});
  // A reader that is stuck in the kernel must not keep a pipe open that a caller is waiting on.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::dup2(root.fd(), fd);
  ::prctl(PR_SET_NAME, "cpulens-reader");
  // The agent ends its readers itself; a terminal's Ctrl-C reaches the whole group.
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  ConfineReader(root, options);
  ::dup2(root.fd(), STDERR_FILENO);

  const std::unique_ptr<char[]> buffer(new char[kMaxMessageBytes]);  // NOLINT(*-avoid-c-arrays): stays untouched.
  std::optional<Reader> reader;
  const auto greet = [&] { SendToAgent(socket, Compose(Message::kHello, absl::StrCat(::getpid()))); };
  greet();
  while (true) {
    Fd passed;
    const string_view message = ReceiveFromAgent(socket, buffer.get(), passed);
    if (message.empty()) ::_exit(0);
    if (message[0] == static_cast<char>(Message::kRead)) {
      if (!reader) reader.emplace(root, options, progress);
      reader->Serve(socket, message.substr(1));
    } else if (ForkSibling()) {
      socket = std::move(passed);
      reader.reset();
      greet();
    }
  }
}

}  // namespace cpulens
