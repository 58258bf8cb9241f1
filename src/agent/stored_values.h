// What the agent's own files share in their use of JSON.
#pragma once

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <utility>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace cpulens {

// Throws std::out_of_range unless `value` is a whole number that T holds. The library would cast any number, which is
// undefined for a large float.
template <std::integral T>
T WholeNumber(const nlohmann::json& value) {
  const bool fits = value.is_number_unsigned() ? std::in_range<T>(value.get<uint64_t>())
                                               : value.is_number_integer() && std::in_range<T>(value.get<int64_t>());
  if (!fits) throw std::out_of_range("a number");
  return value.get<T>();
}

// Throws nlohmann::json::exception unless `value` is an array. A loop over `value` itself would take any type.
inline const nlohmann::json::array_t& Elements(const nlohmann::json& value) {
  return value.get_ref<const nlohmann::json::array_t&>();
}

}  // namespace cpulens
