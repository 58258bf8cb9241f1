// What the name and the tag of an image say of the runtime inside.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtimes/kind.h"

namespace cpulens {

struct KnownImage {
  std::optional<Runtime> runtime;            // Nothing for one that has none. Its version may be partial or empty.
  std::map<std::string, std::string> build;  // As in Launch.
  bool is_server = false;                    // It has one program of its runtime, and is not there to run others.
};

// Nothing for an image that is not well known.
std::optional<KnownImage> RecogniseImage(string_view image);

// The version in a tag such as "17.0.9_9-jre", "3.12-alpine" or "temurin-17.0.9+9". Empty if there is none.
std::string VersionInTag(const RuntimeKind& kind, string_view tag);

bool IsMuslTag(string_view tag);

}  // namespace cpulens
