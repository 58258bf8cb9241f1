#include "cluster/kubectl_proxy.h"

#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "host/clock.h"
#include "host/problem.h"
#include "host/status_macros.h"

namespace cpulens {
namespace {

absl::StatusOr<std::string> MakeSocketFolder() {
  constexpr size_t kRoomInAddress = 80;
  std::error_code unusable;
  std::string folder = std::filesystem::temp_directory_path(unusable);
  if (unusable || folder.size() > kRoomInAddress) folder = "/tmp";
  folder += "/cpulens-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return ErrnoError(errno, "make a folder for kubectl in", DirName(folder));
  return folder;
}

std::optional<int> FindListener(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return std::nullopt;
  return peer.pid;
}

absl::StatusOr<int> AwaitListener(const Child& child, const std::string& path) {
  constexpr absl::Duration kMaxStart = absl::Minutes(1);
  SystemClock clock;
  std::string messages;
  for (const absl::Duration deadline = clock.Steady() + kMaxStart; clock.Steady() < deadline;) {
    if (const auto listener = FindListener(path)) return *listener;
    if (const auto status = child.ExitStatus()) {
      if (!clock.WaitForInput({child.messages().get()}, absl::ZeroDuration()).empty())
        ReadSome(child.messages(), messages);
      return absl::FailedPreconditionError(absl::StrCat("kubectl proxy ended with status ", *status, "\n", messages));
    }
    absl::SleepFor(absl::Milliseconds(5));
  }
  return absl::DeadlineExceededError("kubectl proxy has not started after " + absl::FormatDuration(kMaxStart));
}

}  // namespace

absl::StatusOr<std::unique_ptr<KubectlProxy>> KubectlProxy::Start(const std::vector<std::string>& kubectl) {
  ASSIGN_OR_RETURN(const std::string folder, MakeSocketFolder());
  const absl::Cleanup remove_folder = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  const std::string path = folder + "/api";
  std::vector<std::string> command = kubectl;
  // The last is for a server whose URL has a path, as Rancher's have. kubectl knows it from 1.23.
  command.insert(command.end(), {"proxy", "--unix-socket=" + path, "--append-server-path"});
  for (bool first_try = true;; first_try = false, command.pop_back()) {
    ASSIGN_OR_RETURN(auto child, Child::Start(command, Child::Place::kTerminal));
    const auto listener = AwaitListener(*child, path);
    if (first_try && absl::IsFailedPrecondition(listener.status())) continue;
    if (!listener.ok()) return listener.status();
    child->TakeAlong(*listener);  // That is another process where kubectl is a wrapper, as minikube's is.
    Fd socket(::open(path.c_str(), O_PATH | O_CLOEXEC));
    return std::unique_ptr<KubectlProxy>(new KubectlProxy(std::move(child), std::move(socket)));
  }
}

KubectlProxy::KubectlProxy(std::unique_ptr<Child> child, Fd socket)
    : child_(std::move(child)),
      socket_(std::move(socket)),
      stop_(::eventfd(0, EFD_CLOEXEC)),
      relay_([this] { PassOnMessages(); }) {}

KubectlProxy::~KubectlProxy() {
  ::eventfd_write(stop_.get(), 1);
  relay_.join();
}

void KubectlProxy::PassOnMessages() {
  const int pipe = child_->messages().get();
  for (std::string text;; text.clear()) {
    const std::vector<int> ready = SystemClock().WaitForInput({pipe, stop_.get()}, absl::Hours(1));
    if (absl::c_linear_search(ready, pipe) ? !ReadSome(child_->messages(), text) : !ready.empty()) return;
    if (!logged_in_) static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
  }
}

}  // namespace cpulens
