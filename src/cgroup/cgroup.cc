#include "cgroup/cgroup.h"

#include "host/status_macros.h"

namespace cpulens {
namespace {

absl::StatusOr<CpuList> ToCpuList(const absl::StatusOr<string_view>& text) {
  if (!text.ok()) return text.status();
  auto list = CpuList::Parse(*text);
  if (!list) return absl::DataLossError("not a list of CPUs");
  return *std::move(list);
}

}  // namespace

absl::StatusOr<std::optional<Quota>> Cgroup::ReadQuota() {
  const bool v1 = files_.hierarchies.version == CgroupVersion::kV1;
  ASSIGN_OR_RETURN(const auto text,
                   quota_file_.Read(files_.hierarchies.cpu, path, v1 ? "cpu.cfs_quota_us" : "cpu.max"));
  level_.has_quota_file = !text.empty();
  if (!v1) return ParseCpuMax(text);
  ASSIGN_OR_RETURN(const auto quota, ParseCfsQuota(text));
  if (!quota) return std::nullopt;
  const auto period_text = period_file_.Read(files_.hierarchies.cpu, path, "cpu.cfs_period_us");
  ASSIGN_OR_RETURN(const auto period, period_text.ok() ? ParseCfsPeriod(*period_text) : period_text.status());
  return Quota{*quota, period};
}

ActivityLog& Cgroup::SyncLog() {
  const uint64_t writes = WritesAbove();
  if (std::exchange(logged_writes_above_, writes) != writes) log_.NoteWriteAbove();
  return log_;
}

bool Cgroup::InWorkload() const { return container || (parent != nullptr && parent->InWorkload()); }

const Cgroup::Level& Cgroup::ReadLevel() {
  if (std::exchange(level_pass_, files_.pass) == files_.pass) return level_;
  const bool v1 = files_.hierarchies.version == CgroupVersion::kV1;
  const bool in_workload = InWorkload();
  const char* whose = in_workload ? "its " : "a parent's ";
  level_ = {};
  if (const auto quota = ReadQuota(); quota.ok()) {
    level_.quota = *quota;
    quota_pass_ = files_.pass;
  } else {
    level_.problem = ProblemFrom(quota.status(), absl::StrCat(whose, v1 ? "cpu.cfs_quota_us or period" : "cpu.max"));
  }
  if (!in_workload && !pod && !IsKubepods(path)) return level_;

  const char* name = v1 ? "cpu.shares" : "cpu.weight";
  const auto text = share_file_.Read(files_.hierarchies.cpu, path, name);
  const auto share = text.ok() ? ParseShare(*text, files_.hierarchies.version) : text.status();
  if (share.ok()) {
    level_.share = *share;
  } else if (in_workload) {
    level_.problem = ProblemFrom(share.status(), absl::StrCat(whose, name));
  }
  return level_;
}

bool Cgroup::CheckQuota(const std::optional<Quota>& quota) {
  if (quota_pass_ != files_.pass) {
    const auto fresh = ReadQuota();
    if (!fresh.ok()) return false;
    level_.quota = *fresh;
    quota_pass_ = files_.pass;
  }
  return level_.quota == quota;
}

const Cgroup::Level& Cgroup::ReadLevelUnlessReadSince(uint64_t since) {
  return level_pass_ >= since ? level_ : ReadLevel();
}

const absl::StatusOr<CpuList>& Cgroup::ReadCpuset() {
  if (std::exchange(cpuset_pass_, files_.pass) == files_.pass) return cpuset_;
  const bool v1 = files_.hierarchies.version == CgroupVersion::kV1;
  if (v1 && !files_.hierarchies.cpuset) return cpuset_ = CpuList();
  const Dir& hierarchy = v1 ? *files_.hierarchies.cpuset : files_.hierarchies.cpu;
  auto text = cpuset_file_.Read(hierarchy, path, v1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective");
  // Old kernels have no file for the effective set.
  if (v1 && text.ok() && text->empty()) {
    text = configured_cpuset_file_.Read(hierarchy, path, "cpuset.cpus");
  } else {
    configured_cpuset_file_.Release();
  }
  return cpuset_ = ToCpuList(text);
}

absl::StatusOr<PidList> Cgroup::ReadPids() {
  const bool v1 = files_.hierarchies.version == CgroupVersion::kV1;
  const auto text = procs_file_.Read(files_.hierarchies.cpu, path, "cgroup.procs",
                                     v1 ? ControlFile::Kind::kCachedList : ControlFile::Kind::kList);
  // A threaded cgroup on v2 refuses the read; its processes are listed further up.
  if (absl::IsUnavailable(text.status()) && !container) return PidList();
  return text.ok() ? ParsePidList(*text) : text.status();
}

Counters Cgroup::ReadCounters() {
  Counters counters = ParseCpuStat(stat_file_.Read(files_.hierarchies.cpu, path, "cpu.stat").value_or(""));
  if (const auto usage = ReadCpuacctUsage()) counters.usage_seconds = usage;
  return counters;
}

std::optional<double> Cgroup::ReadCpuacctUsage(ControlFile::Kind kind) {
  if (!files_.hierarchies.cpuacct) return std::nullopt;
  return ParseCpuacctUsage(usage_file_.Read(*files_.hierarchies.cpuacct, path, "cpuacct.usage", kind).value_or(""));
}

Counters Cgroup::ReadThrottling() {
  return ParseCpuStat(
      stat_file_.Read(files_.hierarchies.cpu, path, "cpu.stat", ControlFile::Kind::kRareValue).value_or(""));
}

std::optional<double> Cgroup::ReadLocalThrottling() {
  const auto text = rare_file_.Read(files_.hierarchies.cpu, path, "cpu.stat.local", ControlFile::Kind::kRareValue);
  return ParseCpuStat(text.value_or("")).throttled_seconds;
}

int64_t Cgroup::ReadBurst() {
  const char* name = files_.hierarchies.version == CgroupVersion::kV1 ? "cpu.cfs_burst_us" : "cpu.max.burst";
  return ParseBurst(rare_file_.Read(files_.hierarchies.cpu, path, name, ControlFile::Kind::kRareValue).value_or(""));
}

std::optional<double> Cgroup::ReadPressure() {
  if (files_.hierarchies.version == CgroupVersion::kV1) return std::nullopt;
  return ParsePressure(
      rare_file_.Read(files_.hierarchies.cpu, path, "cpu.pressure", ControlFile::Kind::kRareValue).value_or(""));
}

}  // namespace cpulens
