#include "exporter/facts_cache.h"

#include <sys/eventfd.h>

#include "exporter/scrape.h"
#include "host/allocator.h"

namespace cpulens {

FactsCache::FactsCache(Selection selection, std::chrono::milliseconds patience)
    : selection_(std::move(selection)), patience_(patience), wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

std::shared_ptr<FactsCache::Edition> FactsCache::AwaitEdition() {
  std::unique_lock lock(mutex_);
  if (!edition_.valid()) {
    order_ = {};
    edition_ = order_.get_future();
    wanted_ = true;
    ::eventfd_write(wake_.get(), 1);
  }
  const auto edition = edition_;
  lock.unlock();
  return edition.wait_for(patience_) == std::future_status::ready ? edition.get() : nullptr;
}

std::shared_ptr<const std::string> FactsCache::Get(bool gzip) {
  const std::shared_ptr<Edition> edition = AwaitEdition();
  if (!edition) return nullptr;
  const std::lock_guard lock(render_mutex_);
  if (!edition->plain) {
    edition->plain = OnPassingThread([&] {
      Recording recording = std::move(edition->recording);
      std::erase_if(recording.containers, [&](const Recording::Container& container) {
        return !selection_.AdmitsNamespace(container.facts.identity);
      });
      return std::make_shared<const std::string>(EncodeRecording(recording));
    });
  }
  if (gzip && !edition->gzipped) edition->gzipped = std::make_shared<const std::string>(Gzip(*edition->plain));
  return gzip ? edition->gzipped : edition->plain;
}

void FactsCache::Supply(Recording recording) {
  const std::lock_guard lock(mutex_);
  order_.set_value(std::make_shared<Edition>(Edition{std::move(recording)}));
  eventfd_t wakes = 0;
  ::eventfd_read(wake_.get(), &wakes);
  wanted_ = false;
}

void FactsCache::Outdate() {
  const std::lock_guard lock(mutex_);
  if (!wanted_) edition_ = {};
}

}  // namespace cpulens
