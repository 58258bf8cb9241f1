#include "report/fix_text.h"

#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

TEST(FixWording, OfEachKindOfEdit) {
  const std::vector<std::pair<Fix, std::string>> rows = {
      {{{Manual{"It has no setting"}, SetEnv{"A", "1"}, SetEnv{"B", "2"}}},
       "It has no setting. Add to the container:\n  env:\n  - name: A\n    value: \"1\"\n  - name: B\n    value: "
       "\"2\""},
      {{{SetEnv{"A", "1", true}}}, "Change the container's variable to:\n  - name: A\n    value: \"1\""},
      {{{Upgrade{"2", "it is old", "size it"}, AppendToEnv{"A", "-x"}}},
       "Upgrade to 2 or later; it is old. Until then, size it:\nAppend to the container's A:\n  -x"},
      {{{Upgrade{"2", "it is old"}, ConfigLine{"a.conf", {"n 1;"}}}},
       "Upgrade to 2 or later: it is old. Then:\nIn a.conf:\n  n 1;"},
      {{{SetArgument{"a file", "-n=1", "-n=8"}}, {"Take care."}, {"set a limit"}},
       "In a file, replace -n=8 with:\n  -n=1\nTake care.\nOr set a limit."},
      {{{SetArgument{"a file", "-n=1"}}}, "In a file, change the option to:\n  -n=1"},
      {{{SetResources{{500, 2000}, "It is left out"}}},
       "It is left out, so state it there:\n  resources:\n    requests: {cpu: \"500m\"}\n    limits: {cpu: \"2\"}"},
      {{{RestartOnResize()}},
       "Restart the pod. To have future resizes restart it, add to the container:\n"
       "  resizePolicy:\n  - resourceName: cpu\n    restartPolicy: RestartContainer"}};
  for (const auto& [fix, text] : rows) EXPECT_EQ(FixText(fix), text);
}

TEST(FixWording, ACommandIsWrappedByItsPlaceAndNotByItsWords) {
  const Identity pod{"shop", "a b", "app", "abc"};
  const Identity plain{"", "", "abc", "abc"};
  EXPECT_EQ(ConfirmCommand({"kubectl version"}, &pod), "kubectl exec -n shop 'a b' -c app -- kubectl version");
  EXPECT_EQ(ConfirmCommand({"nproc"}, &plain), "docker exec abc nproc");
  EXPECT_EQ(ConfirmCommand({"helm list", Confirmation::Place::kWorkstation}, &pod), "helm list");
}

}  // namespace
}  // namespace cpulens::test
