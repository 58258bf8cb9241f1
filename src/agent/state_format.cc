
#include "agent/stored.h"
#include "model/facts_fields.h"

namespace cpulens {

CPULENS_FIELDS(StoredContainer, inode, history)

namespace {

// Where format 1 differs from a recording. Both go by the fields in model/facts_fields.h.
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

std::string EncodeStoredContainer(const std::string& path, uint64_t inode, const History& history) {
  return WriteJson([&](JsonOut out) {
    Encode(path, out.Member("path"));
    Encode<StateDialect>(StoredContainer{inode, history}, out);
  });
}

std::string EncodeState(const std::string& boot_id, const std::vector<std::string>& containers) {
  const std::string boot = WriteJson([&](JsonOut out) { Encode(Sanitize(boot_id), out); });
  return absl::StrCat("{\"format\":", kStateFormat, ",\"boot_id\":", boot, ",\"containers\":[\n",
                      absl::StrJoin(containers, ",\n"), "\n]}\n");
}

absl::StatusOr<StoredContainers> DecodeState(string_view text, const std::string& boot_id) {
  StoredContainers containers;
  try {
    const int format = DecodeStoredDocument(text, kStateFormat, boot_id, [&](const JsonIn& container) {
      container.RequireMember("path", [&](const JsonIn& path) {
        containers[std::string(path.RawText())] = Decoded<StoredContainer, StateDialect>(container);
      });
    });
    if (format > kStateFormat) {
      return absl::UnimplementedError(
          absl::StrCat("has format ", format, ", which is newer than this release's ", kStateFormat));
    }
    if (format == kStateFormat) return containers;
  } catch (const DecodeError&) {
    // One message serves for all: nobody repairs this file.
  }
  return absl::DataLossError("is corrupt");
}

}  // namespace cpulens
