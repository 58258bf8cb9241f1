#include "model/encoding.h"

#include "model/probe_fields.h"

namespace cpulens {
namespace {

// The parts of a request in their order, but for those that few have: an id, and what is known.
template <typename Request>
auto PartsOf(Request& request) {
  return std::tie(request.key, request.groups, request.wants_name, request.has_result, request.throttled,
                  request.afresh);
}

ProbeRequest DecodeRequest(const JsonIn& in) {
  ProbeRequest request;
  size_t place = 0;
  in.ForEachElement([&](const JsonIn& element) {
    size_t index = 0;
    std::apply([&](auto&... part) { ((index++ == place ? Decode(element, part) : void()), ...); }, PartsOf(request));
    if (place++ < index) return;
    if (element.is_object()) {
      request.known = std::make_shared<const Probe>(Decoded<Probe>(element));
    } else {
      Decode(element, request.provenance_of);
    }
  });
  if (place < std::tuple_size_v<decltype(PartsOf(request))>) throw Misfit("is too short");
  return request;
}

}  // namespace

// Hundreds of these travel at every rescan and none is stored, so they go without keys.
std::string EncodeRequests(const std::vector<ProbeRequest>& requests) {
  return WriteJson([&](JsonOut list) {
    list.MakeArray();
    for (const ProbeRequest& request : requests) {
      const JsonOut out = list.Append();
      std::apply([&](const auto&... part) { (Encode(part, out.Append()), ...); }, PartsOf(request));
      if (!request.provenance_of.empty()) Encode(request.provenance_of, out.Append());
      if (request.known) Encode(*request.known, out.Append());
    }
  });
}

absl::StatusOr<std::vector<ProbeRequest>> DecodeRequests(string_view text, DetailsDecoder decode_details) {
  try {
    std::vector<ProbeRequest> requests;
    JsonParser().Parse(text, {decode_details}, [&](const JsonIn& list) {
      list.ForEachElement([&](const JsonIn& request) { requests.push_back(DecodeRequest(request)); });
    });
    return requests;
  } catch (const Misfit&) {
    return absl::DataLossError("malformed requests");
  }
}

size_t MostEncodedBytes(const ProbeRequest& request) {
  size_t bytes = sizeof "[18446744073709551615,[],false,false,false,false,\"\",]," + request.provenance_of.size();
  for (const auto& pids : request.groups) bytes += sizeof "[]" + pids.size() * sizeof "2147483647";
  return bytes + (request.known ? WriteJson([&](JsonOut out) { Encode(*request.known, out); }).size() : 0);
}

std::string EncodeResult(const ProbeResult& result) {
  return WriteJson([&](JsonOut out) { Encode(result, out); });
}

absl::StatusOr<ProbeResult> DecodeResult(string_view text, DetailsDecoder decode_details) {
  try {
    ProbeResult result;
    JsonParser().Parse(text, {decode_details}, [&](const JsonIn& document) {
      if (!document.WithMember("probe", [](const JsonIn&) {})) throw Misfit("has no probe");
      Decode(document, result);
    });
    return result;
  } catch (const Misfit&) {
    return absl::DataLossError("a reader sent a malformed result");
  }
}

}  // namespace cpulens
