#include "cgroup/watcher.h"

#include <absl/strings/str_cat.h>
#include <sys/inotify.h>

#include <array>
#include <cerrno>

namespace cpulens {

Watcher::Watcher(size_t most_watches)
    : fd_(most_watches > 0 ? ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1), most_watches_(most_watches) {}

std::optional<int> Watcher::Add(const Dir& base, string_view path) {
  if (!fd_.valid()) return std::nullopt;
  if (watches_ == most_watches_) {
    refused_ = true;
    return std::nullopt;
  }
  // A write to a cgroup file takes effect at once. An ordinary file is whole only once it is closed.
  const uint32_t written = base.filesystem() == Filesystem::kCgroup ? IN_MODIFY : IN_CLOSE_WRITE;
  const int watch = ::inotify_add_watch(fd_.get(), absl::StrCat("/proc/self/fd/", base.fd(), "/", path, "/.").c_str(),
                                        written | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_MASK_CREATE);
  if (watch < 0) {
    refused_ = refused_ || (errno != ENOENT && errno != ENODEV && errno != EEXIST);
    return std::nullopt;
  }
  ++watches_;
  return watch;
}

void Watcher::Remove(int watch) {
  // The kernel does not drop a watch when a cgroup is removed.
  ::inotify_rm_watch(fd_.get(), watch);
  --watches_;
}

Watcher::Events Watcher::Drain() {
  constexpr int kMostReads = 64;  // A flood of events must not keep the loop from its other work.
  Events events;
  alignas(inotify_event) std::array<char, 16384> buffer;  // NOLINT(*-member-init): read fills it.
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t got = ::read(fd_.get(), buffer.data(), buffer.size());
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
