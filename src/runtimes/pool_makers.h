// Libraries and process managers whose pools have a setting of their own.
#pragma once

#include <string>
#include <vector>

#include "model/pool.h"
#include "runtimes/kind.h"

namespace cpulens {

struct PoolMaker {
  const char* id;
  const char* title;
  Pool::Kind kind;
  std::vector<const char*> names;  // How its threads' names begin, or its program's name.
  bool follows_cpus;               // Its default is a count of CPUs, so a size that is one is no chance.
  Fix (*advise)(Target);
};

// Each gives null if the maker is not known.
const PoolMaker* MakerOfThreads(string_view name);
const PoolMaker* MakerOfWorkers(const std::vector<std::string>& parents_command);
const PoolMaker* MakerOf(const Pool& pool);

}  // namespace cpulens
