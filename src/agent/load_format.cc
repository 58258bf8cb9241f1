#include "agent/stored.h"
#include "model/facts_fields.h"

namespace cpulens {
namespace {

constexpr int kLoadFormat = 1;

// Hundreds of samples are written every minute, so they go without keys. The bindings stop the build if a struct gains
// a field.
struct LoadDialect {
  template <typename First, typename Second>
  static void Write(const std::pair<First, Second>& pair, JsonOut out) {
    EncodeList<LoadDialect>(out, pair.first, pair.second);
  }
  template <typename First, typename Second>
  static void Read(const JsonIn& in, std::pair<First, Second>& pair) {
    DecodeList<LoadDialect>(in, 2, pair.first, pair.second);
  }

  static void Read(const JsonIn& in, std::string& path) { path = std::string(in.RawText()); }

  static void Write(const Throttling& throttling, JsonOut out) {
    const auto& [periods, throttled_periods, seconds] = throttling;
    EncodeList<LoadDialect>(out, periods, throttled_periods, seconds);
  }
  static void Read(const JsonIn& in, Throttling& throttling) {
    auto& [periods, throttled_periods, seconds] = throttling;
    DecodeList<LoadDialect>(in, 3, periods, throttled_periods, seconds);
    RequireSeconds({seconds});
  }

  static void Write(const LoadSample::Level& level, JsonOut out) {
    const auto& [number, throttling, usage, unstored_quota] = level;
    Encode(number, out.Append());
    Write(throttling, out);
    if (usage) Encode(usage, out.Append());
  }
  static void Read(const JsonIn& in, LoadSample::Level& level) {
    auto& [periods, throttled_periods, seconds] = level.throttling;
    DecodeList<LoadDialect>(in, 4, level.level, periods, throttled_periods, seconds, level.usage_seconds);
    RequireSeconds({seconds, level.usage_seconds});
  }

  static void Write(const LoadSample& sample, JsonOut out) {
    const auto& [taken, usage, pressure, levels, local, by_parents, stalled] = sample;
    EncodeList<LoadDialect>(out, taken, usage, pressure, levels, local, by_parents, stalled);
  }
  static void Read(const JsonIn& in, LoadSample& sample) {
    auto& [taken, usage, pressure, levels, local, by_parents, stalled] = sample;
    DecodeList<LoadDialect>(in, 4, taken, usage, pressure, levels, local, by_parents, stalled);
    RequireSeconds({taken, usage, pressure, local, stalled});
  }

  static void RequireSeconds(std::initializer_list<std::optional<double>> times) {
    if (!AreWithin(times, 0.0, kMaxCounter)) throw DecodeError("has a time that is out of range");
  }
};

}  // namespace

std::string EncodeLoad(const std::string& boot_id, const StoredLoad& load) {
  return WriteJson([&](JsonOut out) {
    Encode(kLoadFormat, out.Member("format"));
    Encode(boot_id, out.Member("boot_id"));
    const JsonOut containers = out.Member("containers");
    containers.MakeArray();
    for (const auto& container : load) Encode<LoadDialect>(container, containers.Append());
  });
}

StoredLoad DecodeLoad(string_view text, const std::string& boot_id) {
  StoredLoad load;
  try {
    DecodeStoredDocument(text, boot_id, [&](const JsonIn& container) {
      load.insert(Decoded<std::pair<StoredLoad::key_type, StoredLoad::mapped_type>, LoadDialect>(container));
    });
  } catch (const DecodeError&) {
    load.clear();
  }
  return load;
}

}  // namespace cpulens
