// The messages on the readers' pipe.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "model/process_facts.h"

namespace cpulens {

std::string EncodeRequests(const std::vector<ReadRequest>& requests);
absl::StatusOr<std::vector<ReadRequest>> DecodeRequests(string_view text, DetailsDecoder decode_details);

// What one request adds to EncodeRequests at most.
size_t MostEncodedBytes(const ReadRequest& request);

std::string EncodeResult(const ReadResult& result);

// A reader handles hostile input, so what it sends is checked like any other input: text must be clean, and numbers
// must be safe to compute with.
absl::StatusOr<ReadResult> DecodeResult(string_view text, DetailsDecoder decode_details);

}  // namespace cpulens
