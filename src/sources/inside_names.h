#pragma once

#include <vector>

#include "agent/node.h"
#include "model/recording.h"

namespace cpulens {

// Names the containers of one pid namespace, each differently, by the files that the kubelet or their engine has put
// into cpulens's own. REQUIRES: each has a process.
void NameFromInside(const Node& own, std::vector<Recording::Container>& containers);

}  // namespace cpulens
