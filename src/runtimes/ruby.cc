// Ruby: etc_nprocessors in ext/etc/etc.c.
#include <absl/strings/str_cat.h>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {

Rule RubyRule() {
  return {.name = "ruby",
          .title = "Ruby",
          .example_version = "3.3.6",
          .pools = Pools::kWhenUsed,
          .idle_threads = 2,
          .newest_tested = 4,
          .stretches = {{2, 2}},
          .configure = nullptr,
          .predict =
              [](const Runtime&, const Version&, const Settings& settings) {
                return Conclude("ruby-affinity", "Etc.nprocessors", Timing::kEveryCall,
                                CountAffinity(settings, "Ruby does not read cgroups"));
              },
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{absl::StrCat("Ruby has no setting for its count; Puma has one for its workers. ",
                                           SetEnvFix("WEB_CONCURRENCY", absl::StrCat(cpus))),
                              "ruby -retc -e 'p Etc.nprocessors'"};
              },
          .sized = nullptr};
}

}  // namespace cpulens
