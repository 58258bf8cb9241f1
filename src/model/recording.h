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
  };

  // What it has all the containers of.
  enum class Scope { kNode, kNamespaces, kWorkloads };

  std::string release = CPULENS_VERSION;
  absl::Time time;
  NodeAccount node;
  NodeTraits traits;
  AgentHealth health;
  std::vector<Container> containers;  // In the order of a Snapshot's.
  std::vector<std::string> faults;    // Of one that was read: why a container had to be left out.
  std::string boot_id;                // Tells nodes of one name apart. Empty if it is not known.
  Scope scope = Scope::kNode;
  std::map<std::string, UsageTrace> traces;  // Of --sample, by the facts' cgroup path. They are never stored.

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

// One line, with its end.
std::string EncodeRecording(const Recording& recording);

// Checks each value as it does a reader's, and cleans all text. An error completes "cannot use FILE: ".
class RecordingDecoder {
 public:
  using Document = std::variant<Recording, RecordingIndex>;

  explicit RecordingDecoder(DetailsDecoder decode_details) : rules_{decode_details, true} {}
  absl::StatusOr<Document> Read(string_view text);  // REQUIRES: it is not empty.

 private:
  const ReadingRules rules_;
  JsonParser parser_;
};

// The node that a torn recording names before it breaks off; else empty.
std::string NodeOfTorn(string_view text);

}  // namespace cpulens
