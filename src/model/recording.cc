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

// What follows from a load is a judgement, so it is made anew, like the findings.
void DecodeContainers(const JsonIn& list, Recording& recording) {
  size_t index = 0;
  list.ForEachElement([&](const JsonIn& container) {
    try {
      Recording::Container& decoded = recording.containers.emplace_back();
      Decode(container, decoded);
      if (decoded.load) AssessLoad(decoded.facts.limits, *decoded.load);
      decoded.facts.constraint = ConstraintOf(decoded.load);
    } catch (const DecodeError& error) {
      recording.containers.pop_back();
      recording.faults.push_back(
          absl::StrCat("its container ", NameOfFaulty(container, index), " is left out: ", error.Describe()));
    }
    ++index;
  });
}

Recording DecodeRecording(const JsonIn& document) {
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
  if (!document.WithMember("containers", [&](const JsonIn& list) { DecodeContainers(list, recording); }))
    throw DecodeError("has no containers");
  return recording;
}

absl::StatusOr<RecordingDecoder::Document> DecodeDocument(const JsonIn& document) {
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
  if (kind == "recording") return DecodeRecording(document);
  constexpr size_t kMaxIndexedPods = 1'000'000;
  return Decoded<RecordingIndex>(document.Under({.cleans_text = true, .max_list_size = kMaxIndexedPods}));
}

}  // namespace

// The parts that name it come first, so that a torn one still tells its node.
std::string EncodeRecording(const Recording& recording) {
  std::string text = absl::StrCat(
      kDocumentStart, R"(:"recording","format":)", kRecordingFormat, R"(,"cpulens":)", Stored(recording.release),
      R"(,"time":)", Stored(FormatUtc(recording.time)), R"(,"node":)", Stored(recording.node), R"(,"traits":)",
      Stored(recording.traits), R"(,"health":)", Stored(recording.health), R"(,"boot_id":)", Stored(recording.boot_id),
      R"(,"scope":)", Stored(recording.scope), R"(,"containers":[)");
  for (const Recording::Container& container : recording.containers)
    absl::StrAppend(&text, &container == recording.containers.data() ? "" : ",", Stored(container));
  text += "]}\n";
  return text;
}

absl::StatusOr<RecordingDecoder::Document> RecordingDecoder::Read(string_view text) {
  if (text.front() == '[') return absl::DataLossError("it is a list; give its recordings as jq -c '.[]' prints them");
  absl::StatusOr<Document> result;
  try {
    parser_.Parse(text, rules_, [&](const JsonIn& document) { result = DecodeDocument(document); });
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
