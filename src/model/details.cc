#include "model/details.h"

#include <nlohmann/json.hpp>

namespace cpulens {
namespace {

size_t CountKnownIn(const nlohmann::json& value) {
  if (!value.is_structured()) return value.is_null() || value == false ? 0 : 1;
  size_t known = 1;
  for (const nlohmann::json& member : value) known += CountKnownIn(member);
  return known;
}

}  // namespace

size_t Details::CountKnown() const {
  nlohmann::json fields;
  EncodeTo(JsonOut(fields));
  return CountKnownIn(fields);
}

}  // namespace cpulens
