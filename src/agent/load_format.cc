#include "agent/load_format.h"

#include <tuple>

#include "agent/stored_values.h"

namespace cpulens {

// Hundreds of these are written every minute, so they go without keys.
void to_json(nlohmann::json& out, const LoadSample::Throttling& level) {
  out = std::tie(level.level, level.periods, level.throttled_periods, level.seconds);
}
void from_json(const nlohmann::json& in, LoadSample::Throttling& level) {
  level = {WholeNumber<int>(in.at(0)), WholeNumber<uint64_t>(in.at(1)), WholeNumber<uint64_t>(in.at(2)), in.at(3)};
}
void to_json(nlohmann::json& out, const LoadSample& sample) {
  out = std::tie(sample.taken, sample.usage_seconds, sample.pressure_seconds, sample.throttling);
}
void from_json(const nlohmann::json& in, LoadSample& sample) {
  in.at(0).get_to(sample.taken);
  in.at(1).get_to(sample.usage_seconds);
  in.at(2).get_to(sample.pressure_seconds);
  in.at(3).get_to(sample.throttling);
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
