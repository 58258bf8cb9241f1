#include "cgroup/watcher.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>

namespace cpulens {

Watcher::Watcher(size_t max_watches)
    : fd_(max_watches > 0 ? ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1), max_watches_(max_watches) {}

std::optional<int> Watcher::Add(const Dir& base, string_view path) {
  if (!fd_.valid()) return std::nullopt;
  if (watches_.size() == max_watches_) {
    refused_ = true;
    return std::nullopt;
  }
  // A write to a cgroup file takes effect at once. An ordinary file is whole only once it is closed.
  const uint32_t written = base.filesystem() == Filesystem::kCgroup ? IN_MODIFY : IN_CLOSE_WRITE;
  const int watch = ::inotify_add_watch(fd_.get(), absl::StrCat("/proc/self/fd/", base.fd(), "/", path, "/.").c_str(),
                                        written | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
  if (watch < 0) {
    refused_ = refused_ || (errno != ENOENT && errno != ENODEV);
    return std::nullopt;
  }
  // A directory that is watched gives its watch again. IN_MASK_CREATE would refuse that, but takes Linux 4.19.
  return watches_.insert(watch).second ? std::optional(watch) : std::nullopt;
}

void Watcher::Remove(int watch) {
  // The kernel does not drop a watch when a cgroup is removed.
  ::inotify_rm_watch(fd_.get(), watch);
  watches_.erase(watch);
}

bool Watcher::HasEvents() const {
  int bytes = 0;
  return fd_.valid() && (::ioctl(fd_.get(), FIONREAD, &bytes) != 0 || bytes > 0);
}

Watcher::Events Watcher::Drain() {
  constexpr int kMaxReads = 64;  // A flood of events must not keep the loop from its other work.
  Events events;
  alignas(inotify_event) std::array<char, 16384> buffer;  // NOLINT(*-member-init): read fills it.
  for (int reads = 0; reads < kMaxReads; ++reads) {
    const ssize_t got = ::read(fd_.get(), buffer.data(), buffer.size());
    events.all = got < 0 && errno == EAGAIN;
    if (got <= 0) break;
    for (ssize_t at = 0; at < got;) {
      const auto* event = reinterpret_cast<const inotify_event*>(&buffer[at]);
      at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
      if ((event->mask & IN_Q_OVERFLOW) != 0) events.overflowed = true;
      if (event->len > 0) {
        events.list.push_back({event->wd, static_cast<const char*>(event->name), (event->mask & IN_ISDIR) != 0});
      }
    }
  }
  return events;
}

}  // namespace cpulens
