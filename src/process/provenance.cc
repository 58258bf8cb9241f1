#include "process/provenance.h"

#include "model/json_io.h"

namespace cpulens {
namespace {

std::string ReadEngineFile(const Dir& root, string_view path) {
  constexpr size_t kMaxBytes = 16 << 20;
  const auto file = root.OpenUntrusted(path);
  return file.ok() ? file->ReadAll(kMaxBytes).value_or("") : "";
}

// A file that is missing or malformed only costs a name.
void ReadEngineJson(const Dir& root, string_view path, absl::FunctionRef<void(const JsonIn&)> take) {
  const std::string text = ReadEngineFile(root, path);
  try {
    if (!text.empty()) JsonParser().Parse(text, {}, take);
  } catch (const DecodeError&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::string TextAt(const JsonIn& object, const char* key) {
  std::string text;
  object.WithMember(key, [&](const JsonIn& member) { text = std::string(member.RawText()); });
  return text;
}

// A rootless engine's containers are in their user's slice. Empty for any other.
std::string HomeOfOwner(const Dir& root, const Proc& proc, int pid) {
  constexpr string_view kSlice = "/user.slice/user-";
  const std::string cgroups = proc.ReadCgroups(pid);
  if (!absl::StrContains(cgroups, kSlice)) return "";
  string_view rest = string_view(cgroups).substr(cgroups.find(kSlice.data()) + kSlice.size());
  const string_view uid = TakeUntil(rest, '.');
  for (const string_view line : absl::StrSplit(ReadEngineFile(root, "etc/passwd"), '\n')) {
    const std::vector<string_view> fields = absl::StrSplit(line, ':');
    if (fields.size() == 7 && fields[2] == uid) return std::string(fields[5]);
  }
  return "";
}

std::string DockerName(const Dir& root, const std::string& home, const std::string& id) {
  std::vector<std::string> stores = {"var/lib/docker", "var/snap/docker/common/var-lib-docker"};
  ReadEngineJson(root, "etc/docker/daemon.json",
                 [&](const JsonIn& config) { stores.push_back(TextAt(config, "data-root")); });
  if (!home.empty()) stores.push_back(home + "/.local/share/docker");
  std::string name;
  for (const std::string& store : stores) {
    if (!name.empty()) break;
    ReadEngineJson(root, absl::StrCat(store, "/containers/", id, "/config.v2.json"),
                   [&](const JsonIn& config) { name = TextAt(config, "Name"); });
  }
  return std::string(absl::StripPrefix(name, "/"));
}

std::string NameInPodmanList(const Dir& root, const std::string& path, const std::string& id) {
  std::string name;
  const auto take_first = [&](const JsonIn& one) {
    if (name.empty()) name = std::string(one.RawText());
  };
  ReadEngineJson(root, path, [&](const JsonIn& list) {
    list.ForEachElement([&](const JsonIn& container) {
      if (TextAt(container, "id") == id)
        container.WithMember("names", [&](const JsonIn& names) { names.ForEachElement(take_first); });
    });
  });
  return name;
}

std::string PodmanName(const Dir& root, const std::string& home, const std::string& id) {
  std::vector<std::string> stores = {"var/lib/containers/storage", "run/containers/storage"};
  const std::string config = ReadEngineFile(root, "etc/containers/storage.conf");
  const std::vector<string_view> quoted = absl::StrSplit(FindLineValue(config, "graphroot").value_or(""), '"');
  if (quoted.size() >= 3) stores.emplace_back(quoted[1]);
  if (!home.empty()) stores.push_back(home + "/.local/share/containers/storage");
  for (const std::string& store : stores) {
    for (const char* driver : {"overlay", "btrfs", "zfs", "vfs"}) {
      // The second has those that were started with --rm.
      for (const char* list : {"containers.json", "volatile-containers.json"}) {
        std::string name = NameInPodmanList(root, absl::StrCat(store, "/", driver, "-containers/", list), id);
        if (!name.empty()) return name;
      }
    }
  }
  return "";
}

std::vector<int> AncestorsOf(const Proc& proc, int pid) {
  std::vector<int> ancestors;
  for (auto stat = proc.ReadStat(pid); stat.ok() && stat->parent > 1 && ancestors.size() < kMaxAncestors;) {
    ancestors.push_back(stat->parent);
    stat = proc.ReadStat(ancestors.back());
  }
  return ancestors;
}

}  // namespace

Provenance FindProvenance(const Dir& root, const Proc& proc, const std::string& id, int pid) {
  constexpr size_t kMaxNameBytes = 200;
  Provenance provenance{.ancestors = AncestorsOf(proc, pid)};
  const std::string home = HomeOfOwner(root, proc, pid);
  if (const std::string docker = DockerName(root, home, id); !docker.empty()) {
    provenance.platform = Platform{Platform::Kind::kDocker, Sanitize(docker, kMaxNameBytes)};
  } else if (const std::string podman = PodmanName(root, home, id); !podman.empty()) {
    provenance.platform = Platform{Platform::Kind::kPodman, Sanitize(podman, kMaxNameBytes)};
  }
  return provenance;
}

}  // namespace cpulens
