// What to change, as data. Only report/ knows how it reads.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/quantity.h"

namespace cpulens {

struct SetEnv {
  std::string name;
  std::string value;
  bool replaces = false;  // The container has that variable already.
  bool operator==(const SetEnv&) const = default;
};

// Adds words to a variable that is in use.
struct AppendToEnv {
  std::string name;
  std::string words;
  bool operator==(const AppendToEnv&) const = default;
};

// Gives an option that is there another value.
struct SetArgument {
  std::string place;  // As in Override.
  std::string argument;
  std::string replaces;  // The option as it stands; empty where it need not be quoted.
  bool operator==(const SetArgument&) const = default;
};

// States the numbers in the pod's template.
struct SetResources {
  CpuResources cpu;
  std::string because;
  bool operator==(const SetResources&) const = default;
};

struct ConfigLine {
  std::string place;  // A file, or a part of an operator's object.
  std::vector<std::string> lines;
  bool operator==(const ConfigLine&) const = default;
};

struct Upgrade {
  std::string to;  // The first release that will do.
  std::string because;
  std::string meanwhile;  // What the later edits do until then. Empty if they need the upgrade.
  bool operator==(const Upgrade&) const = default;
};

// Restarts the pod now, and has every resize do so.
struct RestartOnResize {
  bool operator==(const RestartOnResize&) const = default;
};

// What only a person can do or has to know.
struct Manual {
  std::string step;                // Without its final punctuation.
  std::vector<std::string> lines;  // To be pasted.
  bool operator==(const Manual&) const = default;
};

using Edit = std::variant<SetEnv, AppendToEnv, SetArgument, SetResources, ConfigLine, Upgrade, RestartOnResize, Manual>;

struct Fix {
  std::vector<Edit> edits;                // All of them, in this order.
  std::vector<std::string> cautions;      // Whole sentences.
  std::vector<std::string> alternatives;  // Each would do in place of the edits: "set a CPU limit".
  bool operator==(const Fix&) const = default;
};

}  // namespace cpulens
