#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/limits.h"
#include "runtimes/version.h"

namespace cpulens {

// A count that someone set by hand.
struct Override {
  int cpus = 0;
  std::string setting;  // "GOMAXPROCS".
  std::string place;    // "the environment". Both come from cpulens, never from the container.
  bool operator==(const Override&) const = default;
};

// What is known of a program itself. It holds parsed numbers and versions only, so no secret can be in it.
struct Runtime {
  std::string name;
  std::string version;          // Empty when unknown.
  std::string version_source;   // Where the version was found.
  std::string library_version;  // Node's libuv, Go's automaxprocs.
  std::optional<Override> override;
  bool overrides_unknown = false;           // A place where one could be set cannot be read.
  std::map<std::string, int> traits;        // Keys are in traits.h.
  std::map<std::string, double> resources;  // Ray's custom resources.

  std::optional<int> Trait(const char* key) const {
    const auto found = traits.find(key);
    return found == traits.end() ? std::nullopt : std::optional(found->second);
  }
  bool Has(const char* key) const { return Trait(key).value_or(0) != 0; }
  bool operator==(const Runtime&) const = default;
};

// How a program was started. It holds secrets: it is turned into a Runtime and dropped.
struct Launch {
  std::vector<std::string> args;  // Without the program's name.
  std::vector<std::string> env;   // "NAME=value".
  bool env_known = true;
  std::map<std::string, std::string> build;                               // "go.mod", "uv", "libc", ...
  std::function<std::optional<std::string>(string_view path)> read_file;  // For option files; may be empty.

  std::optional<string_view> Env(string_view name) const;
  std::optional<string_view> Build(const std::string& name) const;
};

// What decided a count.
enum class Basis {
  kQuota,
  kShares,
  kSharesReadAsUnset,
  kAffinity,
  kNode,
  kOverride,
  kUnknown,
};

struct Count {
  std::string call;  // "Runtime.availableProcessors".
  std::optional<int> cpus;
  bool fixed_at_start = false;
  bool operator==(const Count&) const = default;
};

inline constexpr const char* kSeveralRules =
    "several";  // The rule of a prediction whose candidates have different ones.

struct Prediction {
  std::optional<int> cpus;  // The count that the runtime's own pools use.
  std::vector<Count> counts;
  std::string rule;
  Basis basis = Basis::kUnknown;
  std::string reason;           // Whole sentences with the numbers in them.
  bool fixed_at_start = false;  // `cpus` does not follow later changes.
  bool resizes_itself = false;  // Its pools follow them too.
  bool observed = false;        // Read off the process, not worked out.
  std::vector<std::string> notes;
};

struct Advice {
  std::string fix;      // Makes the runtime count a given number.
  std::string confirm;  // A command for inside the container that prints the count. May be empty.
};

// When a runtime's count does harm by itself.
enum class Pools {
  kAlways,    // It sizes its own threads by it.
  kWhenUsed,  // Only the application does.
};

// One runtime's way of counting. Each has a file of its own, and a line in rules.cc.
struct Rule {
  const char* name;
  const char* title;
  const char* example_version;
  Pools pools;
  int idle_threads;       // Threads that it has whatever the count.
  Version newest_tested;  // Only the parts that can bring a new rule: 25 for Java, 1.26 for Go; 0 for none.
  // The first release of every stretch of releases that count alike, ascending.
  std::vector<Version> stretches;
  void (*configure)(const Launch&, Runtime&);
  Prediction (*predict)(const Runtime&, const Version&, const Settings&);
  Advice (*advise)(const Runtime&, int cpus);
  std::vector<std::string> (*sized)(const Runtime&, int cpus);  // What a count sizes, in short phrases. May be null.
};

}  // namespace cpulens
