// libFuzzer's entry point. FUZZ_TARGET names the target.
#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const kName = std::getenv("FUZZ_TARGET");  // NOLINT(concurrency-mt-unsafe)
  static const auto kTarget = cpulens::test::FuzzTargets().at(kName == nullptr ? "" : kName);
  kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}
