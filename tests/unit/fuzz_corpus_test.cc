// Replays the fuzzers' seeds, and every input that once made one fail.
#include <gtest/gtest.h>

#include <filesystem>

#include "fuzz/targets.h"
#include "support/files.h"

namespace cpulens::test {
namespace {

TEST(FuzzCorpus, NoInputBreaksAPromise) {
  for (const auto& [name, target] : FuzzTargets()) {
    int inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(DataPath("../fuzz/corpus/" + name))) {
      EXPECT_NO_THROW(target(ReadFile(file.path()))) << file.path();
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << name;
  }
}

}  // namespace
}  // namespace cpulens::test
