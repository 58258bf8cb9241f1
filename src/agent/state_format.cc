#include "agent/stored.h"
#include "model/facts_fields.h"

namespace cpulens {

CPULENS_FIELDS(StoredContainer, inode, history)

namespace {

// Where a stored history differs from a recording's. Both go by the fields in model/facts_fields.h.
struct StateDialect {
  enum class Form {
    kRequired,  // Written even if it is blank.
    kOptional,  // Any field that is younger than release 0.1.0 must be this.
    kInline,    // Its fields stand among those of the struct around it.
    kDerived,   // Not stored.
  };
  static Form FormOf(string_view name) {
    if (name == "doubted") return Form::kOptional;
    if (name == "history" || name == "process") return Form::kInline;
    return name == "cpuset_cpus" ? Form::kDerived : Form::kRequired;
  }
  static string_view KeyFor(string_view name) { return name == "time" ? "time_us" : name; }

  template <HasFields T>
  static void Write(const T& object, JsonOut out) {
    ForEachField(&object, [&](string_view name, auto field) {
      const Form form = FormOf(name);
      if (form == Form::kDerived || (form == Form::kOptional && IsBlank(object.*field))) return false;
      Encode<StateDialect>(object.*field, form == Form::kInline ? out : out.Member(KeyFor(name)));
      return false;
    });
  }

  template <HasFields T>
  static void Read(const JsonIn& in, T& object) {
    ForEachField(&object, [&](string_view name, auto field) {
      const auto decode = [&](const JsonIn& member) { Decode<StateDialect>(member, object.*field); };
      const Form form = FormOf(name);
      if (form == Form::kRequired) in.RequireMember(KeyFor(name), decode);
      if (form == Form::kOptional) in.WithMember(KeyFor(name), decode);
      if (form == Form::kInline) decode(in);
      return false;
    });
    if constexpr (std::same_as<T, Limits>) CountCpuset(object);
    if constexpr (std::same_as<T, ProcessId>) RequireInRange(object.pid > 0);
  }

  static void Write(const Quota& quota, JsonOut out) {
    const auto& [quota_us, period_us] = quota;
    EncodeList<StateDialect>(out, quota_us, period_us);
  }
  static void Read(const JsonIn& in, Quota& quota) {
    auto& [quota_us, period_us] = quota;
    DecodeList<StateDialect>(in, 2, quota_us, period_us);
  }

  static void Write(CgroupVersion version, JsonOut out) { Encode(version == CgroupVersion::kV1 ? 1 : 2, out); }
  static void Read(const JsonIn& in, CgroupVersion& version) {
    RequireInRange(in.Signed() == 1 || in.Signed() == 2);
    version = in.Signed() == 1 ? CgroupVersion::kV1 : CgroupVersion::kV2;
  }

  static void Write(absl::Time time, JsonOut out) { Encode(std::max(time, absl::UnixEpoch()), out); }
  static void Read(const JsonIn& in, absl::Time& time) {
    Decode(in, time);
    RequireInRange(time >= absl::UnixEpoch());
  }

  static void CountCpuset(Limits& limits) {
    const auto cpuset = CpuList::Parse(limits.cpuset);
    RequireInRange(cpuset && !cpuset->empty());
    limits.cpuset = cpuset->ToString();
    limits.cpuset_cpus = cpuset->size();
  }

  static void RequireInRange(bool in_range) {
    if (!in_range) throw DecodeError("is out of range");
  }
};

}  // namespace

void EncodeStoredContainer(const std::string& path, StoredContainer container, uint64_t known_moments, JsonOut out) {
  History& history = container.history;
  Encode(path, out.Member("path"));
  if (known_moments > history.moments_dropped && known_moments - history.moments_dropped <= history.timeline.size()) {
    Encode(true, out.Member("appends"));
    const auto known = static_cast<std::ptrdiff_t>(known_moments - history.moments_dropped);
    history.timeline.erase(history.timeline.begin(), history.timeline.begin() + known);
  }
  Encode<StateDialect>(container, out);
}

void EncodeRemoval(const std::string& path, JsonOut out) {
  Encode(path, out.Member("path"));
  Encode(true, out.Member("gone"));
}

void DecodeStateLine(const JsonIn& line, StoredContainers& containers) {
  std::string path;
  line.RequireMember("path", [&](const JsonIn& member) { path = std::string(member.RawText()); });
  if (line.Has("gone")) {
    containers.erase(path);
    return;
  }
  auto container = Decoded<StoredContainer, StateDialect>(line);
  if (line.Has("appends")) {
    const auto known = containers.find(path);
    if (known == containers.end()) throw DecodeError("follows a line that is lost");
    std::vector<Moment>& timeline = known->second.history.timeline;
    absl::c_move(container.history.timeline, std::back_inserter(timeline));
    if (timeline.size() > kMaxMoments) timeline.erase(timeline.begin() + 1, timeline.end() - (kMaxMoments - 1));
    container.history.timeline = std::move(timeline);
  }
  containers[path] = std::move(container);
}

absl::StatusOr<StoredContainers> DecodeStateFormat1(string_view text, const std::string& boot_id) {
  StoredContainers containers;
  int format = 0;
  try {
    format = DecodeStoredDocument(text, boot_id, [&](const JsonIn& line) { DecodeStateLine(line, containers); });
  } catch (const DecodeError&) {
    // One message serves for all: nobody repairs this file.
  }
  if (absl::Status status = CheckFormat(format, 1); !status.ok()) return status;
  return containers;
}

}  // namespace cpulens
