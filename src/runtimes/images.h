// What the name and the tag of an image say of the runtime inside.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtimes/kind.h"

namespace cpulens {

inline constexpr const char* kNginxConfiguration = "/etc/nginx/nginx.conf";
inline constexpr const char* kNginxTuningScript = "/docker-entrypoint.d/30-tune-worker-processes.sh";
inline constexpr Version kNginxTunes{1, 19, 9};  // The script came with 1.19.7, and could fail before this.

struct KnownImage {
  enum class Use {
    kBase,     // People run their own programs in it.
    kServer,   // It has one program of its runtime, and a shell.
    kProduct,  // The same, but its arguments need not be a command.
  };

  // Who may run the script in nginx's images that tunes the workers.
  enum class Tuning { kNotKnown, kNobody, kRoot, kItsUser };

  std::optional<Runtime> runtime;            // Nothing for one that has none. Its version may be partial or empty.
  std::map<std::string, std::string> build;  // As in Launch.
  Use use = Use::kBase;
  std::vector<const char*> programs;  // Its own, beside the runtime's.
  Inputs inputs;                      // What it sets itself.
  const char* setting = nullptr;      // Its program's own for the count, as part of a word, in lower case.
  Tuning tuning = Tuning::kNotKnown;
  bool is_stated = false;  // By .cpulens.yaml.

  bool NamesSetting(string_view text) const;
};

// Nothing for an image that is not well known.
std::optional<KnownImage> RecogniseImage(string_view image);

// The same for what a person has typed in place of a runtime. Only an image with a tag and a runtime counts.
std::optional<KnownImage> RecogniseTypedImage(string_view typed);

// The version in a tag such as "17.0.9_9-jre", "3.12-alpine" or "temurin-17.0.9+9". Empty if there is none.
std::string VersionInTag(const RuntimeKind& kind, string_view tag);

bool IsMuslTag(string_view tag);

}  // namespace cpulens
