#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "cgroup/names.h"

namespace cpulens {
namespace {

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
  if (HoldsGuests(parent) || absl::ConsumePrefix(&name, "lxc.payload.")) return name;
  return std::nullopt;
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

std::optional<ContainerName> ParseUnitName(string_view path) {
  UnitOnPath unit = FindUnit(path);
  return unit.end == path.size() ? std::optional(std::move(unit.name)) : std::nullopt;
}

ContainerName UnitAround(string_view path) { return FindUnit(path).name; }

}  // namespace cpulens
