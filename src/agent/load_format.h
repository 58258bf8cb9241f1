// The content of load.json, through which a one-shot call learns the running agent's last samples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/text.h"
#include "model/load.h"

namespace cpulens {

// By the cgroup's path and inode.
using StoredLoad = std::map<std::pair<std::string, uint64_t>, std::vector<LoadSample>>;

std::string EncodeLoad(const std::string& boot_id, const StoredLoad& load);

// Empty for another boot or format, and for anything that is not whole: the next minute brings a new one.
StoredLoad DecodeLoad(string_view text, const std::string& boot_id);

}  // namespace cpulens
