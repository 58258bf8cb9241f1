#include "exporter/facts_cache.h"

#include "exporter/gzip.h"
#include "host/allocator.h"

namespace cpulens {

std::shared_ptr<const std::string> FactsCache::Get(bool gzip) {
  const std::shared_ptr<Edition> edition = order_.Await();
  if (!edition) return nullptr;
  const std::lock_guard lock(render_mutex_);
  if (!edition->plain) {
    edition->plain = OnPassingThread([&] {
      Recording recording = std::move(edition->recording);
      recording.KeepOnly(Recording::Scope::kItsNamespaces,
                         [&](const Identity& identity) { return selection_.AdmitsNamespace(identity); });
      return std::make_shared<const std::string>(EncodeRecording(recording));
    });
  }
  if (gzip && !edition->gzipped)
    edition->gzipped = OnPassingThread([&] { return std::make_shared<const std::string>(Gzip(*edition->plain)); });
  return gzip ? edition->gzipped : edition->plain;
}

}  // namespace cpulens
