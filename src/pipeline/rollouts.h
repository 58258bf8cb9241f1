// What the containers of one workload and name show by following one another.
#pragma once

#include <set>
#include <vector>

#include "model/recording.h"
#include "model/result.h"
#include "pipeline/verdict.h"

namespace cpulens {

// Sets the verdict's `ended`, and its `setup`, which is equal for replicas that come from the same template.
void NoteRun(const Recording::Container& container, Verdict& verdict);

struct ContainerRun {
  const Verdict* verdict = nullptr;
  std::optional<absl::Time> started;
};

class Rollouts {
 public:
  explicit Rollouts(std::vector<ContainerRun> runs = {});

  // It has ended, and the workload has been changed since.
  bool IsSuperseded(const Verdict& verdict) const;

  // Oldest first, each with the verdict of the run that brought it.
  std::vector<std::pair<CountChange, const Verdict*>> CountChanges() const;

 private:
  std::vector<ContainerRun> runs_;    // By their starts.
  std::set<Verdict::Setup> current_;  // The setups that run, or else the latest.
};

// A copy whose fixes say that the container has ended. If it is superseded they make no patch, which could undo the
// change that was made since.
std::shared_ptr<const ContainerReport> AsEnded(const ContainerReport& report, bool superseded);

// For a result that lists containers. `verdicts` has one for each, and `rows` the name of its workload's row.
void FollowRollouts(const std::vector<Verdict>& verdicts, const std::vector<std::string>& rows,
                    std::vector<Result::Container>& containers);

}  // namespace cpulens
