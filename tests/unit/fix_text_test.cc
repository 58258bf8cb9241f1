#include "formats/fix_text.h"

#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

TEST(FixWording, OfEachKindOfEdit) {
  const std::vector<std::pair<Fix, std::string>> rows = {
      {{{Manual{"It has no setting"}, SetEnv{"A", "1"}, SetEnv{"B", "on"}}},
       "It has no setting. Add to the container:\n  env:\n  - name: A\n    value: \"1\"\n  - name: B\n    value: "
       "\"on\""},
      {{{SetEnv{"A", "\x1b\"\n\u00e9", std::nullopt, EnvSource::kValue}}},
       "Change the container's variable to:\n  - name: A\n    value: \"\\e\\\"\\n\\xE9\""},
      {{{SetEnv{"A", "", FromResources()}, NoPatch{Obstacle::kStaticPod}}},
       "Add to the container:\n  env:\n  - name: A\n    valueFrom:\n      resourceFieldRef:\n        resource: "
       "limits.cpu\n"
       "        divisor: \"1\"\nIt is a static pod: make the change in its file on the node."},
      {{{Upgrade{"x", "2.0.0", "X 2"}}}, "Upgrade to X 2 or later: it counts rightly by itself."},
      {{{Upgrade{"x", "2.0.0", "X 2"}, AppendToEnv{"A", "-x"}}},
       "Upgrade to X 2 or later: it counts rightly by itself. Until then:\n"
       "Append to the container's A, wherever that is set:\n  -x"},
      {{{Upgrade{"x", "2.0.0", "X 2", true}, ConfigLine{"a.conf", {"n 1;"}}}},
       "Upgrade to X 2 or later: this version's count cannot be set. Then:\nIn a.conf:\n  n 1;"},
      {{{SetArgument{"a file", "-n=1"}}, {"Take care."}, {"set a limit"}},
       "In a file, add this, or change the option to it:\n  -n=1\nTake care.\nOr set a limit."},
      {{{SetResources{{500, 2000}, "It is left out"}}},
       "It is left out, so state it there:\n  resources:\n    requests:\n      cpu: \"500m\"\n    limits:\n      cpu: "
       "\"2\""},
      {{{RestartOnResize()}},
       "Restart the pod. To have future resizes restart it, add to the container:\n"
       "  resizePolicy:\n  - resourceName: cpu\n    restartPolicy: RestartContainer"}};
  for (const auto& [fix, text] : rows) EXPECT_EQ(FixText(fix), text);
}

TEST(FixWording, AConfirmationStartsNothingInTheContainer) {
  const Identity pod{"shop", "a b", "app", "abc"};
  const Identity plain{"", "", "abc", "abc"};
  EXPECT_EQ(ConfirmCommand({}, &pod, {}), "kubectl cpulens -n shop 'a b'");
  EXPECT_EQ(ConfirmCommand({}, &pod, {"CronJob", "report"}), "kubectl cpulens -n shop CronJob/report --since 24h");
  EXPECT_EQ(ConfirmCommand({}, &plain, {}), "cpulens --inspect abc");
  EXPECT_EQ(ConfirmCommand({.confirm = "helm list"}, &pod, {}), "helm list");
}

}  // namespace
}  // namespace cpulens::test
