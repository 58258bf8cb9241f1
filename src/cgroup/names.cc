#include "cgroup/names.h"

namespace cpulens {
namespace {

constexpr size_t kContainerIdLength = 64;
constexpr size_t kShortIdLength = 12;

// ECS on Fargate: "<task>/<task>-<number>".
bool IsFargateContainer(string_view path) {
  string_view name = BaseName(path);
  const string_view task = TakeUntil(name, '-');
  return task.size() == 32 && IsHex(task) && ParseInteger<uint64_t>(name) && BaseName(DirName(path)) == task;
}

Platform::Kind EngineOf(string_view prefix, string_view path) {
  if (prefix == "libpod-") return Platform::Kind::kPodman;
  const bool docker = prefix == "docker-" || (prefix.empty() && BaseName(DirName(path)) == "docker");
  return docker ? Platform::Kind::kDocker : Platform::Kind::kContainer;
}

constexpr size_t kUuidLength = 36;

bool IsUuid(string_view text) {
  const std::string digits = absl::StrReplaceAll(text, {{"-", ""}});
  return text.size() == kUuidLength && digits.size() == 32 && IsHex(digits);
}

// "<allocation>.<task>.scope" on v2, and without ".scope" on v1.
std::optional<ContainerName> ParseNomadTask(string_view name) {
  absl::ConsumeSuffix(&name, ".scope");
  const string_view allocation = TakeUntil(name, '.');
  if (!IsUuid(allocation) || name.empty() || name == "slice") return std::nullopt;
  return ContainerName{
      "", Sanitize(absl::StrCat(allocation.substr(0, 8), ".", name)), {Platform::Kind::kNomad, Sanitize(name)}};
}

bool HoldsGuests(string_view name) { return name == "lxc" || name == "lxc.payload"; }

// "lxc.payload.<name>"; before LXC 4, and on Proxmox, a level below "lxc.payload" or "lxc".
std::optional<string_view> ParseLxcGuest(string_view parent, string_view name) {
  const bool is_guest = HoldsGuests(parent) || absl::ConsumePrefix(&name, "lxc.payload.");
  return is_guest && !name.empty() ? std::optional(name) : std::nullopt;
}

std::optional<int> ParseUserManager(string_view name) {
  return absl::ConsumePrefix(&name, "user@") && absl::ConsumeSuffix(&name, ".service") ? ParseInteger<int>(name)
                                                                                       : std::nullopt;
}

struct UnitOnPath {
  ContainerName name;
  size_t end = 0;  // Of its own part of the path.
};

// Goes down the path. A task or a guest can lie in one of systemd's units; nothing lies in a task or a guest.
UnitOnPath FindUnit(string_view path) {
  std::optional<UnitOnPath> owner;
  std::optional<int> user;
  bool unique = true;  // Only slices lie above, and among those systemd gives a name once.
  string_view parent;
  for (const string_view name : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    const size_t end = name.data() + name.size() - path.data();
    const auto found = [&](Platform::Kind kind, string_view own) {
      const std::string label = absl::StrCat(user ? absl::StrCat("user@", *user, "/") : "", own);
      return UnitOnPath{{"", Sanitize(unique ? label : path.substr(0, end)), {kind, Sanitize(own), user}}, end};
    };
    if (auto task = ParseNomadTask(name)) return {*std::move(task), end};
    if (const auto guest = ParseLxcGuest(std::exchange(parent, name), name)) return found(Platform::Kind::kLxc, *guest);
    // systemd puts this in front of a name that a controller's file could have.
    const string_view unit = absl::StripPrefix(name, "_");
    const bool slice = absl::EndsWith(unit, ".slice");
    const bool service = absl::EndsWith(unit, ".service");
    const auto manager = user ? std::nullopt : ParseUserManager(unit);
    if (!owner && ((service && !manager) || absl::EndsWith(unit, ".scope"))) {
      owner = found(service ? Platform::Kind::kService : Platform::Kind::kCgroup, unit);
    } else if (!owner && end == path.size() && (slice || manager)) {
      return found(Platform::Kind::kCgroup, unit);
    }
    unique = unique && (slice || manager || HoldsGuests(name));
    if (manager) user = manager;
  }
  const std::string whole = path.empty() ? "/" : Sanitize(path);
  return owner.value_or(UnitOnPath{{"", whole, {Platform::Kind::kCgroup, whole}}, path.size()});
}

}  // namespace

// "<id>", "crio-<id>", "cri-containerd-<id>.scope", "libpod-<id>.scope", "x.slice:cri-containerd:<id>", "kata_<id>".
std::optional<ContainerName> ParseContainerName(string_view path) {
  string_view name = BaseName(path);
  // The ids of one Fargate task differ only at the end.
  if (IsFargateContainer(path))
    return ContainerName{std::string(name), std::string(name.substr(name.size() - kShortIdLength))};
  absl::ConsumeSuffix(&name, ".scope");
  if (name.size() < kContainerIdLength) return std::nullopt;
  const string_view id = name.substr(name.size() - kContainerIdLength);
  const string_view prefix = name.substr(0, name.size() - kContainerIdLength);
  const bool separated = prefix.empty() || absl::StrContains("-:_", prefix.back());
  // conmon's cgroup carries the id of the container beside it.
  if (!IsHex(id) || !separated || absl::StrContains(prefix, "conmon") || absl::StrContains(prefix, "pod_")) {
    return std::nullopt;
  }
  return ContainerName{std::string(id),
                       std::string(id.substr(0, kShortIdLength)),
                       {EngineOf(prefix, path)},
                       absl::StartsWith(prefix, "kata")};
}

string_view ContainerPart(string_view path) {
  while (absl::StrContains(path, '/') && !ParseContainerName(path)) path = path.substr(0, path.rfind('/'));
  return absl::StrContains(path, '/') ? path : string_view();
}

// "pod<uid>", "kubepods-burstable-pod<u_i_d>.slice", "kubepods-pod<u_i_d>.slice:cri-containerd:<id>".
std::optional<PodName> ParsePodName(string_view path) {
  string_view uid = BaseName(path);
  string_view level = BaseName(DirName(path));
  if (const size_t slice = uid.find(".slice"); slice != string_view::npos) {
    const size_t start = uid.rfind("-pod", slice);
    if (start == string_view::npos) return std::nullopt;
    level = uid.substr(0, start);
    uid = uid.substr(start + 1, slice - start - 1);
  }
  const bool burstable = absl::EndsWith(level, "burstable");
  const bool best_effort = absl::EndsWith(level, "besteffort");
  if (!absl::ConsumePrefix(&uid, "pod") || uid.empty()) return std::nullopt;
  if (!burstable && !best_effort && !absl::EndsWith(level, "kubepods")) return std::nullopt;
  PodName pod{Sanitize(absl::StrReplaceAll(uid, {{"_", "-"}}))};
  if (burstable) pod.qos = Qos::kBurstable;
  if (best_effort) pod.qos = Qos::kBestEffort;
  return pod;
}

bool IsKubepods(string_view path) { return absl::EndsWith(absl::StripSuffix(path, ".slice"), "kubepods"); }

std::optional<ContainerName> ParseUnitName(string_view path) {
  UnitOnPath unit = FindUnit(path);
  return unit.end == path.size() ? std::optional(std::move(unit.name)) : std::nullopt;
}

ContainerName UnitAround(string_view path) { return FindUnit(path).name; }

}  // namespace cpulens
