// Rust: available_parallelism in library/std/src/sys/thread/unix.rs. Versions are the compiler's.
#include "host/status_macros.h"
#include "model/fields.h"
#include "runtimes/configuring.h"
#include "runtimes/counting.h"
#include "runtimes/detecting.h"

namespace cpulens {
namespace {

constexpr Version kRustWithV2{1, 61};
constexpr Version kRustWithV1{1, 64};

struct RustDetails {
  bool num_cpus_crate = false;
  bool rayon_crate = false;
  bool operator==(const RustDetails&) const = default;
};
CPULENS_FIELDS(RustDetails, num_cpus_crate, rayon_crate)

struct RustBinary {
  bool found = false;
  std::string version;
  RustDetails details;
};

// The standard library guards the main thread's stack, unless it is itself a shared library. Imports tell that much
// without a search through a large program's constants.
bool LacksRustsImports(Elf& elf) {
  const auto imports = elf.Imports({"__libc_start_main", "sigaltstack", "rust_eh_personality"});
  return imports.ok() && imports->size() == 1 && imports->contains("__libc_start_main");
}

absl::StatusOr<RustBinary> ExamineRust(Elf& elf) {
  RustBinary binary;
  const char* stamp = "rustc version ";
  if (const auto comment = elf.Section(".comment")) {
    ASSIGN_OR_RETURN(auto found, elf.Search({*comment}, {{stamp, true}}));
    binary.version = LeadingNumber(found[stamp]);
  }
  if (binary.version.empty() && LacksRustsImports(elf)) return binary;
  // Older compilers leave no stamp, but panic messages have the standard library's paths: "/rustc/<commit>/", or a
  // distribution's "/rustc-1.63.0/". A fixed string would not do, since this program has it too.
  ASSIGN_OR_RETURN(
      auto found,
      elf.Search(elf.ConstantData(), {{"/rustc/"}, {"/rustc-", true}, {"/num_cpus-", true}, {"/rayon-core-", true}}));
  binary.details = {found.contains("/num_cpus-"), found.contains("/rayon-core-")};
  if (binary.version.empty()) binary.version = LeadingNumber(found["/rustc-"]);
  const string_view commit = found["/rustc/"];
  binary.found = !binary.version.empty() || (commit.find('/') == 40 && IsHex(commit.substr(0, 40)));
  return binary;
}

Detection DetectRust(ProcessView& process) {
  const RustBinary binary = process.ExamineExecutable(ExamineRust);
  if (!binary.found) return {};
  Runtime runtime = MakeRuntime("rust", binary.version, "its binary");
  runtime.details = Details::Of(binary.details);
  return {std::move(runtime)};
}

Answer CountRust(const Version& version, const Settings& settings) {
  if (version < (settings.limits.cgroup == CgroupVersion::kV1 ? kRustWithV1 : kRustWithV2)) {
    return CountAffinity(settings, "This version's standard library does not read this kind of cgroup");
  }
  const auto quota = settings.VisibleQuota();
  if (!quota) return CountWithoutQuota(settings);
  return CountQuotaDown(settings, *quota);
}

Prediction PredictRust(const Runtime& runtime, const Version& version, const Settings& settings) {
  Prediction prediction = Conclude(version < kRustWithV2 ? "rust-affinity" : "rust-quota", "available_parallelism",
                                   Timing::kEveryCall, CountRust(version, settings));
  if (runtime.details.As<RustDetails>().num_cpus_crate) {
    prediction.notes.emplace_back("It also links the num_cpus crate, which rounds a quota up and reads it only once.");
  }
  return prediction;
}

// Tokio names its threads and Rayon does not, so a pool that is left to this advice is Rayon's if that is linked.
std::vector<Fix> AdviseRust(const Runtime& runtime, const Target& target) {
  if (runtime.details.As<RustDetails>().rayon_crate) {
    return {{{CountForOwnCode("Rust has no setting for its count; Rayon, which this program links, has one",
                              {"RAYON_NUM_THREADS"}, target)}}};
  }
  return {{{CountForOwnCode("Rust has no setting for its count; Tokio and Rayon have",
                            {"TOKIO_WORKER_THREADS", "RAYON_NUM_THREADS"}, target)}}};
}

}  // namespace

RuntimeKind RustKind() {
  return {.names = {"rust", "Rust"},
          .releases = {.examples = {"1.85.0"},
                       .newest_tested = {1, 95},
                       .range_starts = {{1, 59}, kRustWithV2, kRustWithV1}},
          .sizing = Sizing::kApplication,
          .processes = {.idle_threads = 1},
          .decode_details = DecodeDetailsAs<RustDetails>,
          // Other runtimes link Rust code without counting through it.
          .search = Search::kLastResort,
          .detect = DetectRust,
          .predict = PredictRust,
          .advise = AdviseRust};
}

}  // namespace cpulens
