#include "reader/messages.h"

#include "model/process_facts_fields.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

struct PipeDialect {
  static void Write(const std::shared_ptr<const ProcessFacts>& known, JsonOut out) {
    if (known) Encode(*known, out);
  }
  static void Read(const JsonIn& in, std::shared_ptr<const ProcessFacts>& known) {
    if (!in.is_null()) known = std::make_shared<const ProcessFacts>(Decoded<ProcessFacts>(in));
  }
};

template <typename T>
absl::StatusOr<T> DecodeMessage(string_view text, const char* required_key = nullptr) {
  try {
    T value;
    JsonParser().Parse(text, {DecodeDetails}, [&](const JsonIn& document) {
      if (required_key != nullptr && !document.Has(required_key)) throw DecodeError("is missing", required_key);
      Decode<PipeDialect>(document, value);
    });
    return value;
  } catch (const DecodeError& error) {
    return absl::DataLossError(error.Describe());
  }
}

}  // namespace

std::string EncodeRequest(const ReadRequest& request) {
  return WriteJson([&](JsonOut out) { Encode<PipeDialect>(request, out); });
}

std::string EncodeResult(const ReadResult& result) {
  return WriteJson([&](JsonOut out) { Encode(result, out); });
}

absl::StatusOr<std::vector<ReadRequest>> DecodeRequests(string_view list) {
  return DecodeMessage<std::vector<ReadRequest>>(list);
}
absl::StatusOr<ReadResult> DecodeResult(string_view text) { return DecodeMessage<ReadResult>(text, "process_facts"); }

}  // namespace cpulens
