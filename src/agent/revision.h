// How the agent knows that something is out of date. Whoever changes a thing increments its revision. Whoever makes
// something from it keeps the revision that it last saw, and compares the two.
#pragma once

#include <cstdint>

namespace cpulens {

using Revision = uint64_t;

struct NodeRevisions {
  Revision snapshot = 1;  // Of anything that a snapshot shows.
  Revision history = 1;   // Of the containers' histories.
  Revision day = 1;       // Of what is remembered of the last day.
  Revision load = 1;      // Of the samples of load.
  Revision owners = 0;    // Of the pods' owners. It is 0 until there are any.
  Revision pods = 1;      // A container came, went or was resized, so the API's objects may have changed too.
};

}  // namespace cpulens
