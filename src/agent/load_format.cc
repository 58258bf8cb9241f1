#include "agent/load_format.h"

#include <tuple>

#include "agent/stored_values.h"

namespace cpulens {

// Hundreds of these are written every minute, so they go without keys.
void to_json(nlohmann::json& out, const Throttling& throttling) {
  out = std::tie(throttling.periods, throttling.throttled_periods, throttling.seconds);
}
void from_json(const nlohmann::json& in, Throttling& throttling) {
  throttling = {WholeNumber<uint64_t>(in.at(0)), WholeNumber<uint64_t>(in.at(1)), in.at(2)};
}
void to_json(nlohmann::json& out, const LoadSample::Level& level) {
  const Throttling& throttling = level.throttling;
  out = std::tie(level.level, throttling.periods, throttling.throttled_periods, throttling.seconds);
  if (level.usage_seconds) out.push_back(*level.usage_seconds);
}
void from_json(const nlohmann::json& in, LoadSample::Level& level) {
  level = {WholeNumber<int>(in.at(0)), {WholeNumber<uint64_t>(in.at(1)), WholeNumber<uint64_t>(in.at(2)), in.at(3)}};
  if (in.size() > 4) in.at(4).get_to(level.usage_seconds);
}
void to_json(nlohmann::json& out, const LoadSample& sample) {
  out = std::tie(sample.taken, sample.usage_seconds, sample.pressure_seconds, sample.levels, sample.local_seconds,
                 sample.by_parents);
}
void from_json(const nlohmann::json& in, LoadSample& sample) {
  in.at(0).get_to(sample.taken);
  in.at(1).get_to(sample.usage_seconds);
  in.at(2).get_to(sample.pressure_seconds);
  in.at(3).get_to(sample.levels);
  if (in.size() > 4) in.at(4).get_to(sample.local_seconds);
  if (in.size() > 5) in.at(5).get_to(sample.by_parents);
}

namespace {

constexpr int kLoadFormat = 1;

}  // namespace

std::string EncodeLoad(const std::string& boot_id, const StoredLoad& load) {
  return nlohmann::json{{"format", kLoadFormat}, {"boot_id", boot_id}, {"containers", load}}.dump(
      -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

StoredLoad DecodeLoad(string_view text, const std::string& boot_id) {
  try {
    const auto stored = nlohmann::json::parse(text.begin(), text.end());
    if (stored.at("format") != kLoadFormat || stored.at("boot_id") != boot_id) return {};
    StoredLoad load;
    for (const nlohmann::json& container : Elements(stored.at("containers"))) {
      const nlohmann::json& cgroup = container.at(0);
      container.at(1).get_to(load[{cgroup.at(0), WholeNumber<uint64_t>(cgroup.at(1))}]);
    }
    return load;
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace cpulens
