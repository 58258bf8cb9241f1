// A node's facts as one document. It is a stored format, which docs/internals/formats.md describes.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/facts.h"
#include "model/forecast.h"
#include "model/json_io.h"
#include "model/load.h"
#include "model/node.h"
#include "model/past.h"

namespace cpulens {

inline constexpr int kRecordingFormat = 1;

// Each document starts with these bytes, which cannot stand inside one.
inline constexpr const char* kDocumentStart = R"({"cpulens_document")";

struct Recording {
  struct Container {
    ContainerFacts facts;
    Counters counters;
    std::optional<Load> load;
    std::vector<int> pids;
    Past past;
  };

  // What it has all the containers of.
  enum class Scope { kNode, kNamespaces, kWorkloads };

  std::string release = CPULENS_VERSION;
  absl::Time time;
  NodeAccount node;
  NodeTraits traits;
  AgentHealth health;
  std::vector<Container> containers;  // In the order of a Snapshot's, and then those that have ended.
  std::vector<std::string> faults;    // Of one that was read: why a container had to be left out.
  std::string boot_id;                // Tells nodes of one name apart. Empty if it is not known.
  Scope scope = Scope::kNode;
  std::map<std::string, UsageTrace> traces;  // Of --sample, by the facts' cgroup path. They are never stored.
  std::optional<Coverage> coverage;          // Nothing unless it was made with its containers' past.

  // Leaves out what was over `since` before its time. Without `since`, it leaves out the containers that have ended.
  void KeepPast(std::optional<absl::Duration> since);

  // Leaves out the other containers. If there are any, the scope is then at most `left`.
  template <typename Test>
  void KeepOnly(Scope left, const Test& keeps) {
    const auto goes = [&](const Container& container) { return !keeps(container.facts.identity); };
    if (std::erase_if(containers, goes) > 0) scope = std::max(scope, left);
  }
};

// What the collector of recordings knows beside them.
struct RecordingIndex {
  struct Absence {
    std::string node;
    std::string reason;
  };
  std::vector<Absence> missing;
  std::optional<std::vector<std::string>> pods;  // "namespace/pod". Of the recordings that it covers, only these count.
};

// Makes anew what follows from its load, since that is a judgement like the findings.
void Reassess(Recording::Container& container);

// One line, with its end.
std::string EncodeRecording(const Recording& recording);

// Only those namespaces, and with `since` only that much of its past. It makes no copy of the whole.
using NamespaceTest = absl::FunctionRef<bool(const Identity&)>;
std::string EncodeRecording(const Recording& recording, NamespaceTest keeps, std::optional<absl::Duration> since);

std::string EncodeIndex(const RecordingIndex& index);

// Checks each value as it does a reader's, and cleans all text. An error completes "cannot use FILE: ".
class RecordingDecoder {
 public:
  using Document = std::variant<Recording, RecordingIndex>;

  // Without `with_past` it spends no time on histories of load and on containers that have ended.
  RecordingDecoder(DetailsDecoder decode_details, bool with_past)
      : rules_{decode_details, true}, with_past_(with_past) {}
  absl::StatusOr<Document> Read(string_view text);  // REQUIRES: it is not empty.

 private:
  const ReadingRules rules_;
  const bool with_past_;
  JsonParser parser_;
};

// The node that a torn recording names before it breaks off; else empty.
std::string NodeOfTorn(string_view text);

}  // namespace cpulens
