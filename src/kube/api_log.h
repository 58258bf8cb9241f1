// What the log and the metrics say about requests to the API server.
#pragma once

#include <absl/status/status.h>

#include "host/log.h"
#include "host/text.h"
#include "model/node.h"

namespace cpulens {

inline void LogApiError(const absl::Status& status) {
  if (!status.ok()) Log(absl::StrCat("Kubernetes API: ", status.message()));
}

// curl's messages carry timings, so a failure that goes on is known by its code.
inline void LogIfNew(const absl::Status& status, absl::Status& last) {
  if (status.code() != last.code()) LogApiError(status);
  last = status;
}

// An owner can be deleted before its pods.
inline void LogOwnerIfNew(const absl::Status& status, absl::Status& last) {
  if (!status.ok() && !absl::IsNotFound(status)) LogIfNew(status, last);
}

inline absl::Status LeftOut(const absl::Status& cause) {
  return cause.ok() ? cause : absl::FailedPreconditionError(absl::StrCat("a pod is left out: ", cause.message()));
}

// `code` is 0 if no answer came.
inline void CountRequest(int code, ApiHealth& health) {
  ++health.requests_by_code[code == 0 ? "error" : absl::StrCat(code)];
}

}  // namespace cpulens
