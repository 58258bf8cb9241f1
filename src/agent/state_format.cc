#include "agent/state_format.h"

#include <absl/strings/str_cat.h>

#include <limits>
#include <utility>

#include "agent/stored_values.h"
#include "host/cpu_list.h"

namespace cpulens {
namespace {

using nlohmann::json;

json StoreLimits(const Limits& limits) {
  json quotas = json::array();
  for (const auto& quota : limits.quotas)
    quotas.push_back(quota ? json::array({quota->quota_us, quota->period_us}) : json());
  return {{"cgroup", limits.cgroup == CgroupVersion::kV1 ? 1 : 2},
          {"share", limits.share},
          {"quotas", std::move(quotas)},
          {"own_levels", limits.own_levels},
          {"cpuset", limits.cpuset},
          {"online_cpus", limits.online_cpus}};
}

// These throw on anything out of place.
int64_t LoadNumber(const json& value, int64_t least, int64_t most) {
  const auto number = WholeNumber<int64_t>(value);
  if (number < least || number > most) throw std::out_of_range("a number");
  return number;
}
int LoadInt(const json& value, int least) {
  return static_cast<int>(LoadNumber(value, least, std::numeric_limits<int>::max()));
}
std::optional<int> LoadOptional(const json& value, int least) {
  return value.is_null() ? std::nullopt : std::optional(static_cast<int>(LoadNumber(value, least, 1 << 20)));
}
absl::Time LoadTime(const json& value) {
  return absl::FromUnixMicros(LoadNumber(value, 0, std::numeric_limits<int64_t>::max()));
}

Limits LoadLimits(const json& stored) {
  Limits limits;
  limits.cgroup = LoadNumber(stored.at("cgroup"), 1, 2) == 1 ? CgroupVersion::kV1 : CgroupVersion::kV2;
  limits.share = LoadOptional(stored.at("share"), 0);
  for (const json& quota : Elements(stored.at("quotas"))) {
    limits.quotas.emplace_back();
    if (quota.is_null()) continue;
    limits.quotas.back() = Quota{LoadNumber(quota.at(0), 1, kMaxQuotaUs), LoadNumber(quota.at(1), 1, kMaxPeriodUs)};
  }
  limits.own_levels = static_cast<int>(LoadNumber(stored.at("own_levels"), 1, 1024));
  const auto cpuset = CpuList::Parse(stored.at("cpuset").get<std::string>());
  if (!cpuset || cpuset->empty()) throw std::out_of_range("a cpuset");
  limits.cpuset = cpuset->ToString();
  limits.cpuset_cpus = cpuset->size();
  limits.online_cpus = static_cast<int>(LoadNumber(stored.at("online_cpus"), 1, CpuList::kMaxCpus));
  return limits;
}

StoredContainer LoadContainer(const json& stored) {
  StoredContainer container{WholeNumber<uint64_t>(stored.at("inode")), {}};
  container.history.moments_dropped = WholeNumber<uint64_t>(stored.at("moments_dropped"));
  for (const json& moment : Elements(stored.at("timeline"))) {
    container.history.timeline.push_back(
        {LoadTime(moment.at("time_us")), LoadLimits(moment.at("limits")), moment.at("seen_live").get<bool>()});
  }
  for (const json& start : Elements(stored.at("starts"))) {
    container.history.starts.push_back({start.at("runtime").get<std::string>(),
                                        {LoadInt(start.at("pid"), 1), WholeNumber<uint64_t>(start.at("start_ticks")),
                                         WholeNumber<uint64_t>(start.at("program_inode"))},
                                        LoadTime(start.at("time_us")),
                                        start.at("observed").get<bool>(),
                                        LoadLimits(start.at("limits")),
                                        LoadOptional(start.at("pinned_cpus"), 1),
                                        WholeNumber<uint64_t>(start.at("changes")),
                                        LoadOptional(start.at("last_cpus"), 0),
                                        start.value("doubted", false)});
  }
  return container;
}

int64_t StoreTime(absl::Time time) { return std::max<int64_t>(0, absl::ToUnixMicros(time)); }

}  // namespace

std::string EncodeStoredContainer(const std::string& path, uint64_t inode, const History& history) {
  json timeline = json::array();
  for (const Moment& moment : history.timeline) {
    timeline.push_back(
        {{"time_us", StoreTime(moment.time)}, {"seen_live", moment.seen_live}, {"limits", StoreLimits(moment.limits)}});
  }
  json starts = json::array();
  for (const RuntimeStart& start : history.starts) {
    starts.push_back({{"runtime", start.runtime},
                      {"pid", start.process.pid},
                      {"start_ticks", start.process.start_ticks},
                      {"program_inode", start.process.program_inode},
                      {"time_us", StoreTime(start.time)},
                      {"observed", start.observed},
                      {"limits", StoreLimits(start.limits)},
                      {"pinned_cpus", start.pinned_cpus},
                      {"changes", start.changes},
                      {"last_cpus", start.last_cpus}});
    if (start.doubted) starts.back()["doubted"] = true;
  }
  return json{{"path", path},
              {"inode", inode},
              {"moments_dropped", history.moments_dropped},
              {"timeline", std::move(timeline)},
              {"starts", std::move(starts)}}
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string EncodeState(const std::string& boot_id, const std::vector<string_view>& containers) {
  std::string text = absl::StrCat("{\"format\":", kStateFormat, ",\"boot_id\":", json(Sanitize(boot_id)).dump(),
                                  ",\"containers\":[\n");
  // It is written for each new container, and so is made in one piece.
  size_t bytes = text.size() + sizeof "\n]}\n";
  for (const string_view container : containers) bytes += container.size() + sizeof ",";
  text.reserve(bytes);
  const char* separator = "";
  for (const string_view container : containers) absl::StrAppend(&text, std::exchange(separator, ",\n"), container);
  text += "\n]}\n";
  return text;
}

absl::StatusOr<StoredContainers> DecodeState(string_view text, const std::string& boot_id) {
  try {
    const json state = json::parse(text.begin(), text.end());
    const int format = LoadInt(state.at("format"), 1);
    if (format > kStateFormat) {
      return absl::UnimplementedError(
          absl::StrCat("has format ", format, ", which is newer than this release's ", kStateFormat));
    }
    StoredContainers containers;
    if (state.at("boot_id").get<std::string>() != Sanitize(boot_id)) return containers;
    for (const json& stored : Elements(state.at("containers")))
      containers[stored.at("path").get<std::string>()] = LoadContainer(stored);
    return containers;
  } catch (const json::exception&) {
    return absl::DataLossError("is corrupt");
  } catch (const std::out_of_range&) {
    return absl::DataLossError("is corrupt: a value is out of range");
  }
}

}  // namespace cpulens
