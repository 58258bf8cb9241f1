// The libraries whose workers spin before they sleep: for how long, and the setting that ends it.
#pragma once

#include <vector>

#include "model/fix.h"
#include "model/spin.h"
#include "runtimes/launch.h"

namespace cpulens {

struct Spinner {
  const char* id;
  const char* title;
  const char* runtime;                 // The kind that has its count.
  std::vector<const char*> libraries;  // The files that start its workers.
  const char* variable;                // With `value`, it has the workers sleep at once.
  const char* value;
  const char* override;  // A variable that beats it, and does the same with 0; or null.
  const char* count_variable;
  bool sleeps_if_oversubscribed;  // With more threads than CPUs it hardly spins.

  // Before each sleep; infinite if they never sleep. Null if the calling thread is sure to do an equal part of the
  // work.
  double (*spin_seconds)(const Launch&);
};

const std::vector<Spinner>& Spinners();
const Spinner* FindSpinner(string_view id);            // Null if this release does not know it.
const Spinner* SpinnerOfLibrary(string_view library);  // Null for any other.

// The variables that have its workers sleep at once.
std::vector<SetEnv> SettingsAgainst(const Spin& spin);

}  // namespace cpulens
