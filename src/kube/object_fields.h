// Reaching into a parsed object. A scalar from YAML is a string where JSON would have a number or true.
#pragma once

#include <absl/time/time.h>

#include <nlohmann/json.hpp>
#include <string>

#include "host/text.h"

namespace cpulens {

using nlohmann::json;

// The keys that cpulens reads of objects that run. Of the annotations, only a few are among them.
bool IsNeededKey(std::string_view key);

// Null where the path leads nowhere.
const json& At(const json& from, std::initializer_list<const char*> path);

// Each gives nothing, or 0, for a value of another type.
const json::array_t& Items(const json& value);
string_view RawText(const json& value);
std::string ScalarText(const json& value);  // Of a number or a truth value too.
std::string Text(const json& value);        // Cleaned.
int64_t Integer(const json& value);
bool IsTrue(const json& value);
absl::Time TimeOf(const json& value);  // Else the infinite past.

bool HasFinished(const json& pod_status);

// Whether an object, or a reference to one, is of one of Kubernetes' own groups.
bool IsBuiltIn(const json& object);

}  // namespace cpulens
