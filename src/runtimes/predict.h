#pragma once

#include <vector>

#include "host/text.h"
#include "model/limits.h"
#include "model/runtime.h"

namespace cpulens {

// What the runtime counts when it starts under `settings`. Where the version or the view is not known, every
// candidate is tried, and a count stands only if they all give it.
Prediction Predict(const Runtime& runtime, const Settings& settings);

// Keeps what all `answers` agree on. `doubt` completes "It is not known ...". REQUIRES: at least one answer.
Prediction Consensus(const std::vector<Prediction>& answers, string_view doubt);

}  // namespace cpulens
