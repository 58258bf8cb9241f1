#include "runtimes/kinds.h"

#include <absl/strings/str_cat.h>

#include <stdexcept>

#include "runtimes/inputs.h"

namespace cpulens {

// Each is defined in its runtime's own file. They are detected in this order, which Search refers to.
#define CPULENS_RUNTIME_KINDS(KIND) \
  KIND(HotspotKind)                 \
  KIND(OpenJ9Kind)                  \
  KIND(RayKind)                     \
  KIND(ErlangKind)                  \
  KIND(NginxKind)                   \
  KIND(HaproxyKind)                 \
  KIND(EnvoyKind)                   \
  KIND(GoKind)                      \
  KIND(DotnetKind)                  \
  KIND(BunKind)                     \
  KIND(NodeKind)                    \
  KIND(PythonKind)                  \
  KIND(RubyKind)                    \
  KIND(RustKind)                    \
  KIND(OpenMpKind)                  \
  KIND(OpenBlasKind)

#define CPULENS_DECLARE_KIND(Make) RuntimeKind Make();
#define CPULENS_MAKE_KIND(Make) Make(),
CPULENS_RUNTIME_KINDS(CPULENS_DECLARE_KIND)

const std::vector<RuntimeKind>& AllKinds() {
  static const std::vector<RuntimeKind> kKinds = {CPULENS_RUNTIME_KINDS(CPULENS_MAKE_KIND)};
  return kKinds;
}

namespace {

const RuntimeKind* KindOrNull(string_view id) {
  for (const RuntimeKind& kind : AllKinds()) {
    if (id == kind.names.id) return &kind;
  }
  return nullptr;
}

}  // namespace

const RuntimeKind& KindOf(string_view id) {
  if (const RuntimeKind* kind = KindOrNull(id)) return *kind;
  throw std::out_of_range("no such runtime");
}

Details DecodeDetails(const std::string& runtime, const JsonIn* fields) {
  const RuntimeKind* kind = KindOrNull(runtime);
  if (kind == nullptr) throw DecodeError("is one that this release does not know");
  return kind->decode_details == nullptr || fields == nullptr ? Details() : kind->decode_details(*fields);
}

Detections Detect(ProcessView& process) {
  Detections all;
  bool owned = false;
  for (const RuntimeKind& kind : AllKinds()) {
    if (kind.search != Search::kEverywhere && owned) continue;
    if (kind.search == Search::kLastResort && !all.found.empty()) continue;
    Detection detection = kind.detect(process);
    owned = owned || detection.owns_executable;
    all.still_starting = all.still_starting || detection.still_starting;
    if (!detection.runtime) continue;
    if (!kind.reads.variables.empty()) NoteVariables(process.ReadLaunch(), *detection.runtime);
    all.found.push_back({*std::move(detection.runtime), detection.started_unix_ms, std::move(detection.addresses)});
  }
  return all;
}

std::string Describe(const Runtime& runtime) {
  const RuntimeKind& kind = KindOf(runtime);
  if (!runtime.version.empty()) return absl::StrCat(kind.names.title, " ", runtime.version);
  return absl::StrCat(kind.names.title, kind.releases.range_starts.size() > 1 ? " of unknown version" : "");
}

}  // namespace cpulens
