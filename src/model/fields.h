// How a struct takes part in the model's encoding. Include it only where JSON is converted: it is slow to compile.
#pragma once

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <utility>

#include "model/details.h"

// Lists a struct's fields, in the struct's namespace. Their names are the keys. A key that is missing gives the
// field's default and one that is unknown is skipped, so fields can be added.
#define CPULENS_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

// Names an enum's values. A name that is unknown gives the first.
#define CPULENS_NAMES NLOHMANN_JSON_SERIALIZE_ENUM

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

// Throws nlohmann::json::exception if `fields` do not fit the type.
template <typename Fields>
Details DecodeDetailsAs(const nlohmann::json& fields) {
  return Details::Of(fields.get<Fields>());
}

}  // namespace cpulens
