#include "cgroup/places.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "cgroup/files.h"
#include "host/mounts.h"

namespace cpulens {
namespace {

constexpr size_t kMaxPlaceFileBytes = 4 << 20;

std::vector<string_view> Steps(string_view path) { return absl::StrSplit(path, '/', absl::SkipEmpty()); }

// Goes from `start` as one would from `from` to `to`. Nothing if that leads out of the mount.
std::optional<std::string> GoTheSameWay(string_view from, string_view to, string_view start) {
  const std::vector<string_view> origin = Steps(from);
  const std::vector<string_view> goal = Steps(to);
  const auto [up, down] = std::mismatch(origin.begin(), origin.end(), goal.begin(), goal.end());
  std::vector<string_view> steps = Steps(start);
  for (auto step = origin.end(); step != up; steps.pop_back()) {
    if (steps.empty() || steps.back() != *--step) return std::nullopt;
  }
  for (auto step = down; step != goal.end(); ++step) {
    if (*step != "..") {
      steps.push_back(*step);
    } else if (steps.empty()) {
      return std::nullopt;
    } else {
      steps.pop_back();
    }
  }
  std::string path;
  for (const string_view step : steps) absl::StrAppend(&path, "/", step);
  return path;
}

std::string ReadIn(const Dir& hierarchy, const std::string& path, const char* name) {
  return hierarchy.Read(absl::StrCat(path, "/", name), kMaxPlaceFileBytes).value_or("");
}

}  // namespace

Places ParsePlaces(string_view cgroups, string_view cpu_path) {
  const auto cpu = FindCgroupLine(cgroups, "cpu");
  const auto place = [&](string_view controller) {
    const auto other = FindCgroupLine(cgroups, controller);
    return cpu && other && *other != *cpu ? GoTheSameWay(*cpu, *other, cpu_path) : std::nullopt;
  };
  return {place("cpuset"), place("cpuacct")};
}

std::optional<CpuList> ReadCpusetAt(const Hierarchies& hierarchies, const std::string& path) {
  if (!hierarchies.cpuset) return std::nullopt;
  for (const char* name : {"cpuset.effective_cpus", "cpuset.cpus"}) {
    auto cpus = CpuList::Parse(ReadIn(*hierarchies.cpuset, path, name));
    if (cpus && !cpus->empty()) return cpus;
  }
  return std::nullopt;
}

std::optional<double> ReadUsageAt(const Hierarchies& hierarchies, const std::string& path,
                                  const std::vector<int>& pids) {
  // The counter takes in the cgroups below, too.
  constexpr size_t kMaxEntries = 256;
  if (!hierarchies.cpuacct) return std::nullopt;
  const auto entries = hierarchies.cpuacct->List(path, kMaxEntries);
  if (path.empty() || !entries.ok() ||
      std::any_of(entries->begin(), entries->end(), [](const DirEntry& entry) { return entry.is_directory; })) {
    return std::nullopt;
  }
  const auto members = ParsePidList(ReadIn(*hierarchies.cpuacct, path, "cgroup.procs"));
  if (!members.ok() || !std::includes(pids.begin(), pids.end(), members->pids.begin(), members->pids.end()))
    return std::nullopt;
  return ParseCpuacctUsage(ReadIn(*hierarchies.cpuacct, path, "cpuacct.usage"));
}

}  // namespace cpulens
