// The messages on the readers' pipe.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "model/probe.h"

namespace cpulens {

std::string EncodeRequests(const std::vector<ProbeRequest>& requests);
absl::StatusOr<std::vector<ProbeRequest>> DecodeRequests(string_view text, DetailsDecoder decode_details);

// What one request adds to EncodeRequests at most.
size_t MostEncodedBytes(const ProbeRequest& request);

std::string EncodeResult(const ProbeResult& result);

// A reader handles hostile input, so what it sends is checked like any other input: text must be clean, and numbers
// must be safe to compute with.
absl::StatusOr<ProbeResult> DecodeResult(string_view text, DetailsDecoder decode_details);

}  // namespace cpulens
