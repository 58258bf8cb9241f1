#include "model/recording.h"

#include "model/facts_fields.h"
#include "model/load_state.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

template <typename T>
std::string Stored(const T& value) {
  return WriteJson([&](JsonOut out) { Encode(value, out); }, Charset::kAscii);
}

// As far as it can be told.
std::string NameOfFaulty(const JsonIn& container, size_t index) {
  Identity identity;
  try {
    container.WithMember("facts", [&](const JsonIn& facts) { DecodeMember(facts, "identity", identity); });
  } catch (const DecodeError&) {
    identity = {};
  }
  return identity.container.empty() ? absl::StrCat("number ", index + 1) : Sanitize(FullName(identity));
}

// Reads a container without its past.
struct PresentDialect {
  static void Read(const JsonIn& /*in*/, Past& /*past*/) {}
};

void DecodeContainers(const JsonIn& list, bool with_past, Recording& recording) {
  size_t index = 0;
  list.ForEachElement([&](const JsonIn& container) {
    try {
      Recording::Container& decoded = recording.containers.emplace_back();
      with_past ? Decode(container, decoded) : Decode<PresentDialect>(container, decoded);
      Reassess(decoded);
    } catch (const DecodeError& error) {
      recording.containers.pop_back();
      recording.faults.push_back(
          absl::StrCat("its container ", NameOfFaulty(container, index), " is left out: ", error.Describe()));
    }
    ++index;
  });
}

Recording DecodeRecording(const JsonIn& document, bool with_past) {
  Recording recording;
  std::string time;
  DecodeMember(document, "cpulens", recording.release);
  DecodeMember(document, "time", time);
  if (!absl::ParseTime(absl::RFC3339_full, time, &recording.time, nullptr)) throw DecodeError("has no valid time");
  DecodeMember(document, "node", recording.node);
  DecodeMember(document, "traits", recording.traits);
  DecodeMember(document, "health", recording.health);
  document.WithMember("boot_id", [&](const JsonIn& member) { Decode(member, recording.boot_id); });
  document.WithMember("scope", [&](const JsonIn& member) { Decode(member, recording.scope); });
  const auto add_containers = [&](const JsonIn& list) { DecodeContainers(list, with_past, recording); };
  if (!document.WithMember("containers", add_containers)) throw DecodeError("has no containers");
  if (!with_past) return recording;
  document.WithMember("coverage", [&](const JsonIn& member) { Decode(member, recording.coverage); });
  document.WithMember("ended", add_containers);
  return recording;
}

absl::StatusOr<RecordingDecoder::Document> DecodeDocument(const JsonIn& document, bool with_past) {
  std::string kind;
  if (!document.Has("cpulens_document")) {
    return absl::DataLossError(document.Has("schema") ? "it is a report, not a recording; make one with --record"
                                                      : "it is JSON, but no recording of cpulens");
  }
  int format = 0;
  DecodeMember(document, "cpulens_document", kind);
  DecodeMember(document, "format", format);
  if (format > kRecordingFormat) {
    return absl::DataLossError(absl::StrCat("it has format ", format, ", which is newer than this release's ",
                                            kRecordingFormat, "; use a newer cpulens"));
  }
  if (format < 1 || (kind != "recording" && kind != "index")) throw DecodeError("is no recording of cpulens");
  if (kind == "recording") return DecodeRecording(document, with_past);
  constexpr size_t kMaxIndexedPods = 1'000'000;
  return Decoded<RecordingIndex>(document.Under({.cleans_text = true, .max_list_size = kMaxIndexedPods}));
}

void AppendContainers(const Recording& recording, bool ended, NamespaceTest keeps, absl::Time from, std::string& text) {
  absl::StrAppend(&text, ended ? R"(,"ended":[)" : R"(,"containers":[)");
  const char* comma = "";
  for (const Recording::Container& container : recording.containers) {
    const Past& past = container.past;
    if (past.ended.has_value() != ended || past.EndedBefore(from) || !keeps(container.facts.identity)) continue;
    std::optional<Recording::Container> cut;
    if (!past.load_history.empty()) cut.emplace(container).past.load_history = past.load_history.Since(from);
    absl::StrAppend(&text, std::exchange(comma, ","), Stored(cut ? *cut : container));
  }
  text += ']';
}

}  // namespace

void Recording::KeepPast(std::optional<absl::Duration> since) {
  const absl::Time from = since ? time - *since : absl::InfiniteFuture();
  std::erase_if(containers, [&](const Container& one) { return one.past.EndedBefore(from); });
  if (!since) return;
  for (Container& container : containers) container.past.load_history = container.past.load_history.Since(from);
  if (coverage) coverage->DropBefore(from);
}

void Reassess(Recording::Container& container) {
  if (container.load) AssessLoad(container.facts.limits, *container.load);
  container.facts.constraint = ConstraintOf(container.load);
}

std::string EncodeRecording(const Recording& recording) {
  return EncodeRecording(
      recording, [](const Identity& /*identity*/) { return true; }, std::nullopt);
}

// The parts that name it come first, so that a torn one still tells its node.
std::string EncodeRecording(const Recording& recording, NamespaceTest keeps, std::optional<absl::Duration> since) {
  const absl::Time from = since ? recording.time - *since : absl::InfinitePast();
  const bool keeps_all =
      absl::c_all_of(recording.containers, [&](const auto& one) { return keeps(one.facts.identity); });
  const Recording::Scope scope = keeps_all ? recording.scope : std::max(recording.scope, Recording::Scope::kNamespaces);
  std::string text = absl::StrCat(kDocumentStart, R"(:"recording","format":)", kRecordingFormat, R"(,"cpulens":)",
                                  Stored(recording.release), R"(,"time":)", Stored(FormatUtc(recording.time)),
                                  R"(,"node":)", Stored(recording.node), R"(,"traits":)", Stored(recording.traits),
                                  R"(,"health":)", Stored(recording.health), R"(,"boot_id":)",
                                  Stored(recording.boot_id), R"(,"scope":)", Stored(scope));
  AppendContainers(recording, false, keeps, from, text);
  if (std::optional<Coverage> coverage = recording.coverage) {
    coverage->DropBefore(from);
    absl::StrAppend(&text, R"(,"coverage":)", Stored(coverage));
    AppendContainers(recording, true, keeps, from, text);
  }
  text += "}\n";
  return text;
}

std::string EncodeIndex(const RecordingIndex& index) {
  return absl::StrCat(kDocumentStart, R"(:"index","format":)", kRecordingFormat, R"(,"missing":)",
                      Stored(index.missing), index.pods ? R"(,"pods":)" + Stored(index.pods) : "", "}\n");
}

absl::StatusOr<RecordingDecoder::Document> RecordingDecoder::Read(string_view text) {
  if (text.front() == '[') return absl::DataLossError("it is a list; give its recordings as jq -c '.[]' prints them");
  absl::StatusOr<Document> result;
  try {
    parser_.Parse(text, rules_, [&](const JsonIn& document) { result = DecodeDocument(document, with_past_); });
  } catch (const DecodeError& error) {
    return absl::DataLossError(text.front() == '{' ? error.Describe() : "it is no recording of cpulens");
  }
  return result;
}

std::string NodeOfTorn(string_view text) {
  constexpr size_t kHead = 4096;
  constexpr string_view kKey = R"("name":)";
  string_view head = text.substr(0, kHead);
  const size_t node = head.find(R"("node":)");
  if (head.find(R"("cpulens_document":)") > node || node == string_view::npos) return "";
  head = head.substr(node, head.find('}', node) - node);
  const size_t key = head.find(kKey);
  if (key == string_view::npos) return "";
  head = absl::StripLeadingAsciiWhitespace(head.substr(key + kKey.size()));
  const size_t end = absl::ConsumePrefix(&head, "\"") ? head.find('"') : string_view::npos;
  return end == string_view::npos ? "" : Sanitize(head.substr(0, end));
}

}  // namespace cpulens
