#include "kube/pod_spec.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <array>
#include <set>

#include "kube/object_fields.h"

namespace cpulens {
namespace {

using DownwardVariables = std::map<std::string, FromResources, std::less<>>;

constexpr size_t kMaxContainersInPod = 1000;

std::string CommandLine(const json& container) {
  std::string line;
  for (const char* list : {"command", "args"}) {
    for (const json& word : Items(At(container, {list}))) absl::StrAppend(&line, RawText(word), " ");
  }
  return line;
}

// `text` starts with $(NAME), or with a shell's $NAME or ${NAME}.
std::optional<FromResources> DownwardAtStart(string_view text, const DownwardVariables& downward) {
  if (!absl::ConsumePrefix(&text, "$")) return std::nullopt;
  if (!absl::ConsumePrefix(&text, "(")) absl::ConsumePrefix(&text, "{");
  const auto* end = absl::c_find_if(text, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
  const auto found = downward.find(std::string(text.begin(), end));
  return found == downward.end() ? std::nullopt : std::optional(found->second);
}

// The last of each option counts.
void FindFollowingOptions(string_view text, const std::string& variable, const DownwardVariables& downward,
                          const Vocabulary& vocabulary, std::vector<Follower>& followers) {
  if (downward.empty()) return;
  for (const std::string& option : vocabulary.options) {
    std::optional<FromResources> from;
    for (size_t at = text.find(option); at != string_view::npos; at = text.find(option, at + 1)) {
      string_view value = text.substr(at + option.size());
      if (!value.empty() && absl::ascii_isalpha(value[0])) continue;
      value.remove_prefix(std::min(value.find_first_not_of("= \"'"), value.size()));
      from = DownwardAtStart(value, downward);
    }
    const Follower follower{variable, option, from.value_or(FromResources())};
    if (from && absl::c_count(followers, follower) == 0) followers.push_back(follower);
  }
}

void ReadEnv(const json& entry, const Vocabulary& vocabulary, ContainerSpec& container) {
  DownwardVariables downward;
  std::vector<Follower>& followers = container.followers;
  std::set<std::string> names;
  for (const json& variable : Items(At(entry, {"env"}))) {
    const std::string name(RawText(At(variable, {"name"})));
    const string_view value = RawText(At(variable, {"value"}));
    const bool known = absl::c_count(vocabulary.variables, name) > 0;
    auto from = DownwardCpusOf(variable, container.name);
    if (absl::StartsWith(value, "$(") && value.find(')') == value.size() - 1) from = DownwardAtStart(value, downward);
    const bool repeated = !names.insert(name).second;
    container.declared.repeats_variable = container.declared.repeats_variable || repeated;
    if (known) {
      if (!repeated) container.declared.env_order.push_back(name);
      container.declared.env[name] = SourceOf(variable);
      std::erase_if(followers, [&](const Follower& earlier) { return earlier.variable == name; });
      if (from) followers.push_back({name, "", *from});
    }
    // The words of another variable can only have come by the command line.
    FindFollowingOptions(value, known ? name : "", downward, vocabulary, followers);
    downward.erase(name);
    if (from) downward[name] = *from;
  }
  if (!downward.empty()) FindFollowingOptions(CommandLine(entry), "", downward, vocabulary, followers);
  container.declared.has_env_from = !Items(At(entry, {"envFrom"})).empty();
}

}  // namespace

const ContainerSpec* PodSpec::Find(string_view container) const {
  const auto found =
      absl::c_find_if(containers, [&](const ContainerSpec& candidate) { return candidate.name == container; });
  return found == containers.end() ? nullptr : &*found;
}

void SpecReader::Refuse(std::string why) {
  if (error_.empty()) error_ = std::move(why);
}

std::optional<Millicpus> SpecReader::Cpu(const json& amounts) {
  const json& value = At(amounts, {"cpu"});
  if (value.is_null()) return std::nullopt;
  const auto cpus = ParseQuantity(absl::StripAsciiWhitespace(ScalarText(value)));
  if (!cpus) Refuse("has a cpu amount that is not a quantity such as 2, 0.5 or 500m");
  return cpus;
}

CpuResources SpecReader::Resources(const json& resources) {
  CpuResources cpu{Cpu(At(resources, {"requests"})), Cpu(At(resources, {"limits"}))};
  if (cpu.limit == 0) cpu.limit.reset();
  return cpu;
}

ContainerSpec SpecReader::ReadContainer(const json& entry, ContainerKind kind) {
  const json& resources = At(entry, {"resources"});
  ContainerSpec container{Text(At(entry, {"name"})), kind, Sanitize(RawText(At(entry, {"image"})), 512),
                          Resources(resources)};
  if (kind == ContainerKind::kInit && At(entry, {"restartPolicy"}) == "Always")
    container.kind = ContainerKind::kSidecar;
  const auto memory = [&](const char* side) { return ParseBytes(ScalarText(At(resources, {side, "memory"}))); };
  if (const auto limit = memory("limits"); limit > 0) {
    container.memory_limit_bytes = limit;
    container.memory_guaranteed = memory("requests").value_or(*limit) == limit;
  }
  container.privileged = IsTrue(At(entry, {"securityContext", "privileged"}));
  for (const json& policy : Items(At(entry, {"resizePolicy"}))) {
    if (At(policy, {"restartPolicy"}) != "RestartContainer") continue;
    const bool cpu = At(policy, {"resourceName"}) == "cpu";
    (cpu ? container.declared.restarts_on_cpu_resize : container.declared.restarts_on_memory_resize) = true;
  }
  if (vocabulary_ != nullptr) ReadEnv(entry, *vocabulary_, container);
  return container;
}

PodSpec SpecReader::Read(const json& spec) {
  PodSpec pod{.pod_level = Resources(At(spec, {"resources"})),
              .overhead = Cpu(At(spec, {"overhead"})).value_or(0),
              .never_restarts = At(spec, {"restartPolicy"}) == "Never"};
  for (const auto& [list, kind] :
       {std::pair{"initContainers", ContainerKind::kInit}, std::pair{"containers", ContainerKind::kApp}}) {
    for (const json& entry : Items(At(spec, {list}))) {
      if (pod.containers.size() == kMaxContainersInPod) {
        Refuse(absl::StrCat("has more than ", kMaxContainersInPod, " containers"));
        return pod;
      }
      pod.containers.push_back(ReadContainer(entry, kind));
    }
  }
  return pod;
}

EnvSource SourceOf(const json& env_entry) {
  using enum EnvSource;
  for (const EnvSource source : {kConfigMap, kSecret, kField, kFile, kResources}) {
    if (!At(env_entry, {"valueFrom", KeyOf(source)}).is_null()) return source;
  }
  return kValue;
}

std::optional<FromResources> DownwardCpusOf(const json& env_entry, string_view container) {
  const json& reference = At(env_entry, {"valueFrom", "resourceFieldRef"});
  const string_view resource = RawText(At(reference, {"resource"}));
  const string_view whose = RawText(At(reference, {"containerName"}));
  if ((resource != "limits.cpu" && resource != "requests.cpu") || (!whose.empty() && whose != container))
    return std::nullopt;
  FromResources from{resource == "limits.cpu" ? FromResources::Amount::kLimit : FromResources::Amount::kRequest};
  if (const auto divisor = ParseQuantity(ScalarText(At(reference, {"divisor"}))); divisor > 0) from.divisor = *divisor;
  return from;
}

// KubeRay: BuildPod in ray-operator/controllers/ray/common/pod.go.
bool KubeRayStarts(const json& cluster, const json& group) {
  const auto overwrites = [](const json& object) {
    return IsTrue(At(object, {"metadata", "annotations", "ray.io/overwrite-container-cmd"}));
  };
  const auto& containers = Items(At(group, {"template", "spec", "containers"}));
  if (containers.empty()) return false;
  const std::string command = CommandLine(containers.front());
  if (absl::StrContains(command, "ray start")) return false;
  // That variable has the generated command, for a script of the group's own.
  if (absl::StrContains(command, "KUBERAY_GEN_RAY_START_CMD")) return !absl::StrContains(command, "--num-cpus");
  return !overwrites(cluster) && !overwrites(At(group, {"template"}));
}

// KubeRay: validateRayGroupResources in ray-operator/controllers/ray/utils/validation.go.
bool StartParamsHaveResources(const json& group) {
  constexpr std::array kKeys = {"num-cpus", "num-gpus", "memory", "resources"};
  return absl::c_any_of(kKeys, [&](const char* key) {
    return !ScalarText(At(group, {"rayStartParams", key})).empty();
  });
}

RayCountPlace RayCountPlaceOf(const json& cluster, const json& group) {
  if (!KubeRayStarts(cluster, group)) return RayCountPlace::kCommand;
  const bool has_resources = At(group, {"resources"}).is_object() && !StartParamsHaveResources(group);
  return has_resources ? RayCountPlace::kGroupResources : RayCountPlace::kStartParams;
}

const json& StatedRayCpus(const json& group) {
  for (const char* key : {"cpu", "CPU"}) {
    if (const json& amount = At(group, {"resources", key}); !amount.is_null()) return amount;
  }
  return At(group, {"rayStartParams", "num-cpus"});
}

}  // namespace cpulens
