#include "model/encoding.h"

#include "model/process_facts_fields.h"

namespace cpulens {
namespace {

// The parts of a request in their order, but for those that few have: an id, and what is known.
template <typename Request>
auto PartsOf(Request& request) {
  return std::tie(request.key, request.groups, request.wants_name, request.has_result, request.throttled,
                  request.afresh);
}

ReadRequest DecodeRequest(const JsonIn& in) {
  ReadRequest request;
  size_t place = 0;
  in.ForEachElement([&](const JsonIn& element) {
    size_t index = 0;
    std::apply([&](auto&... part) { ((index++ == place ? Decode(element, part) : void()), ...); }, PartsOf(request));
    if (place++ < index) return;
    if (element.is_object()) {
      request.known = std::make_shared<const ProcessFacts>(Decoded<ProcessFacts>(element));
    } else {
      Decode(element, request.provenance_of);
    }
  });
  if (place < std::tuple_size_v<decltype(PartsOf(request))>) throw DecodeError("is too short");
  return request;
}

}  // namespace

// Hundreds of these travel at every rescan and none is stored, so they go without keys.
std::string EncodeRequests(const std::vector<ReadRequest>& requests) {
  return WriteJson([&](JsonOut list) {
    list.MakeArray();
    for (const ReadRequest& request : requests) {
      const JsonOut out = list.Append();
      std::apply([&](const auto&... part) { (Encode(part, out.Append()), ...); }, PartsOf(request));
      if (!request.provenance_of.empty()) Encode(request.provenance_of, out.Append());
      if (request.known) Encode(*request.known, out.Append());
    }
  });
}

absl::StatusOr<std::vector<ReadRequest>> DecodeRequests(string_view text, DetailsDecoder decode_details) {
  try {
    std::vector<ReadRequest> requests;
    JsonParser().Parse(text, {decode_details}, [&](const JsonIn& list) {
      list.ForEachElement([&](const JsonIn& request) { requests.push_back(DecodeRequest(request)); });
    });
    return requests;
  } catch (const DecodeError&) {
    return absl::DataLossError("malformed requests");
  }
}

size_t MostEncodedBytes(const ReadRequest& request) {
  size_t bytes = sizeof "[18446744073709551615,[],false,false,false,false,\"\",]," + request.provenance_of.size();
  for (const auto& pids : request.groups) bytes += sizeof "[]" + pids.size() * sizeof "2147483647";
  return bytes + (request.known ? WriteJson([&](JsonOut out) { Encode(*request.known, out); }).size() : 0);
}

std::string EncodeResult(const ReadResult& result) {
  return WriteJson([&](JsonOut out) { Encode(result, out); });
}

absl::StatusOr<ReadResult> DecodeResult(string_view text, DetailsDecoder decode_details) {
  try {
    ReadResult result;
    JsonParser().Parse(text, {decode_details}, [&](const JsonIn& document) {
      if (!document.WithMember("process_facts", [](const JsonIn&) {})) throw DecodeError("has no facts");
      Decode(document, result);
    });
    return result;
  } catch (const DecodeError&) {
    return absl::DataLossError("a reader sent a malformed result");
  }
}

}  // namespace cpulens
