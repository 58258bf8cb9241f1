#pragma once

#include <vector>

#include "model/forecast.h"

namespace cpulens {

// The work of a sample, as it would have come with no quota in its way.
class Replay {
 public:
  struct Kernel {
    double period_seconds = 0;
    double burst_seconds = 0;
    int cpus = 1;
  };

  // REQUIRES: there is a step, and each took some time.
  Replay(const std::vector<UsageStep>& steps, const Kernel& kernel);

  // The share of all periods in which that work would use up this limit.
  double ThrottledRatioAt(double limit_cpus) const;

 private:
  Kernel kernel_;
  double seconds_ = 0;
  std::vector<double> work_until_;  // The CPU seconds that have come by the end of each part of a period.
};

}  // namespace cpulens
