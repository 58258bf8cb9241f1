#pragma once

#include "cli/flag_forms.h"
#include "sources/flags.h"

namespace cpulens {

void DeclarePredictFlags(CLI::App& app, PredictFlags& flags);

}  // namespace cpulens
