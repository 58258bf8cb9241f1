#pragma once

#include <string>

#include "host/dir.h"
#include "model/process_facts.h"
#include "process/proc.h"

namespace cpulens {

// `pid` is the first process of the container with that id. The engines' files hold secrets, and a user's own can be
// on any filesystem, so this is for a reader.
Provenance FindProvenance(const Dir& root, const Proc& proc, const std::string& id, int pid);

}  // namespace cpulens
