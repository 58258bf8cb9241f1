// The model as JSON, with its fields' names as keys.
#pragma once

#include <absl/status/statusor.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "model/probe.h"

namespace cpulens {

// Gives the fields of a runtime's details their type. Throws if it knows no such runtime, or they do not fit.
using DetailsDecoder = Details (*)(const std::string& runtime, const nlohmann::json& fields);

std::string EncodeRequests(const std::vector<ProbeRequest>& requests);
absl::StatusOr<std::vector<ProbeRequest>> DecodeRequests(string_view text, DetailsDecoder decode_details);

// What one request adds to EncodeRequests at most.
size_t MostEncodedBytes(const ProbeRequest& request);

std::string EncodeResult(const ProbeResult& result);

// A reader handles hostile input, so what it sends is checked like any other input: text must be clean, and numbers
// must be safe to compute with.
absl::StatusOr<ProbeResult> DecodeResult(string_view text, DetailsDecoder decode_details);

}  // namespace cpulens
