// The detectors that need no file of their own.
#include "process/detectors.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "runtimes/rules.h"
#include "runtimes/traits.h"

namespace cpulens {
namespace {

// The number right after `marker` in `text`: "3.12" in "libpython3.12.so.1.0".
std::string NumberAfter(string_view text, string_view marker) {
  const size_t at = text.rfind(marker);
  if (at == string_view::npos) return "";
  text.remove_prefix(at + marker.size());
  return std::string(absl::StripSuffix(text.substr(0, text.find_first_not_of("0123456789.")), "."));
}

void Add(Runtime runtime, const Launch& launch, Detection& detection) {
  Configure(launch, runtime);
  detection.runtimes.push_back(std::move(runtime));
}

// A runtime is either in the executable or in a shared library.
Binary FindRuntimeBinary(Process& process, const Binary& executable, const char* name, const MappedFile* library) {
  if (library == nullptr || (executable.runtime == name && !executable.version.empty())) return executable;
  return process.Examine(*library, BinaryRole::kLibrary, absl::StrCat("the ", name, " library")).value_or(Binary());
}

void DetectGo(Process& process, const Binary& executable, Detection& detection) {
  if (!executable.go) return;
  Runtime runtime = MakeRuntime("go", executable.version, "its build info");
  Launch launch = process.ReadLaunch();
  launch.build["DefaultGODEBUG"] = executable.go->default_godebug;
  if (executable.go->automaxprocs) {
    launch.build["automaxprocs"] = *executable.go->automaxprocs;
    runtime.traits[trait::kAutomaxprocs] = executable.go->automaxprocs_runs ? 1 : 0;
  }
  Add(std::move(runtime), launch, detection);
}

void DetectDotnet(Process& process, const Binary& executable, Detection& detection) {
  const MappedFile* library = process.FindMapping("libcoreclr.so");
  if (library == nullptr && executable.runtime != "dotnet") return;
  Runtime runtime =
      MakeRuntime("dotnet", library != nullptr ? NumberAfter(library->path, "Microsoft.NETCore.App/") : "",
                  "its framework's directory");
  if (runtime.version.empty()) {
    const Binary binary = library != nullptr
                              ? process.Examine(*library, BinaryRole::kCoreclr, "libcoreclr.so").value_or(Binary())
                              : executable;
    runtime = MakeRuntime("dotnet", binary.version, "its runtime's file version");
    runtime.traits = binary.traits;
  }
  Add(std::move(runtime), process.ReadLaunch(), detection);
}

void DetectNode(Process& process, const Binary& executable, Detection& detection) {
  const MappedFile* library = process.FindMapping("libnode.so");
  const string_view name = BaseName(process.executable().path);
  if (library == nullptr && executable.runtime != "node" && name != "node" && name != "nodejs") return;
  if (executable.go) return;
  const Binary binary = FindRuntimeBinary(process, executable, "node", library);
  Runtime runtime = MakeRuntime("node", binary.runtime == "node" ? binary.version : "", "its binary");
  Launch launch;
  launch.build["uv"] = binary.libuv_version.empty() ? executable.libuv_version : binary.libuv_version;
  if (const MappedFile* libuv = process.FindMapping("libuv.so")) {
    launch.build["uv"] = process.Examine(*libuv, BinaryRole::kLibrary, "libuv.so").value_or(Binary()).libuv_version;
    runtime.traits[trait::kSharedLibuv] = 1;
  }
  // libnode.so.<ABI>: from 115, which is Node 20, every release has os.availableParallelism.
  if (library != nullptr && ParseInteger<int>(NumberAfter(library->path, ".so.")) >= 115) {
    runtime.traits[trait::kHasAvailableParallelism] = 1;
  }
  Add(std::move(runtime), launch, detection);
}

void DetectPython(Process& process, const Binary& executable, Detection& detection) {
  const MappedFile* library = process.FindMapping("libpython3.");
  if (library == nullptr) library = process.FindMapping("libpython2.");
  const string_view name = BaseName(process.executable().path);
  const bool interpreter = name == "python" || absl::StartsWith(name, "python3") || absl::StartsWith(name, "python2");
  if (library == nullptr && executable.runtime != "python" && !interpreter) return;
  const Binary binary = FindRuntimeBinary(process, executable, "python", library);
  Runtime runtime = MakeRuntime("python", binary.runtime == "python" ? binary.version : "", "its binary");
  if (runtime.version.empty()) {
    runtime = MakeRuntime("python", NumberAfter(library != nullptr ? BaseName(library->path) : name, "python"),
                          "its file name");
  }
  Launch launch = process.ReadLaunch();
  if (!interpreter) launch.args.clear();  // They are the embedding program's.
  Add(std::move(runtime), launch, detection);
}

void DetectRuby(Process& process, const Binary& executable, Detection& detection) {
  const MappedFile* library = process.FindMapping("libruby");
  if (library == nullptr && executable.runtime != "ruby" && BaseName(process.executable().path) != "ruby") return;
  const Binary binary = FindRuntimeBinary(process, executable, "ruby", library);
  Runtime runtime = MakeRuntime("ruby", binary.runtime == "ruby" ? binary.version : "", "its binary");
  if (runtime.version.empty() && library != nullptr) {
    runtime = MakeRuntime("ruby", NumberAfter(library->path, ".so."), "its file name");
  }
  Add(std::move(runtime), Launch(), detection);
}

// The emulator is <root>/erts-<version>/bin/beam.smp.
void DetectErlang(Process& process, Detection& detection) {
  const std::string& path = process.executable().path;
  Runtime runtime = MakeRuntime("erlang", "", "");
  const auto erts = ParseVersion(NumberAfter(path, "/erts-"));
  if (erts) {
    // erts 10 served both OTP 21 and 22.
    const int otp = erts->line() + (*erts >= Version(10, 4) ? 12 : 11);
    const std::string file = absl::StrCat(DirName(DirName(DirName(path))), "/releases/", otp, "/OTP_VERSION");
    runtime = MakeRuntime("erlang", NumberAfter("=" + process.ReadFile(file, 256, "OTP_VERSION").value_or(""), "="),
                          "OTP_VERSION");
    if (runtime.version.empty()) runtime = MakeRuntime("erlang", absl::StrCat(otp), "its erts directory");
    if (runtime.version_source == "OTP_VERSION" &&
        std::count(runtime.version.begin(), runtime.version.end(), '.') == 1) {
      runtime.version += ".0";  // OTP 27.3 is one release, not all of 27.3.x.
    }
  }
  runtime.traits = process.ExamineExecutable(BinaryRole::kBeam).value_or(Binary()).traits;
  // An application's release has no OTP_VERSION.
  if (erts) runtime.traits[trait::kSwapsQuota] = erts == Version(13, 2, 2, 8) || erts == Version(14, 2, 4) ? 1 : 0;
  Launch launch = process.ReadLaunch();
  launch.env.clear();  // erl has already merged ERL_FLAGS into the command line.
  Add(std::move(runtime), launch, detection);
}

// Workers are counted by the caller, which knows the container's other processes.
void DetectNginx(Process& process, Detection& detection) {
  Launch launch = process.ReadLaunch();
  string_view title = process.ReadTitle();
  if (!absl::ConsumePrefix(&title, "nginx: master process")) return;
  launch.args = absl::StrSplit(title, ' ', absl::SkipEmpty());
  if (!launch.args.empty()) launch.args.erase(launch.args.begin());
  launch.read_file = [&process](string_view path) { return process.ReadFile(path, 16 << 20, "nginx.conf"); };
  const Binary binary = process.ExamineExecutable(BinaryRole::kNginx).value_or(Binary());
  Add(MakeRuntime("nginx", binary.version, "its binary"), launch, detection);
}

void DetectThreadLibraries(Process& process, Detection& detection) {
  const auto find = [&](std::initializer_list<const char*> names) -> const MappedFile* {
    for (const char* name : names) {
      if (const MappedFile* file = process.FindMapping(name)) return file;
    }
    return nullptr;
  };
  const MappedFile* openmp = find({"libgomp", "libomp.", "libomp-", "libiomp5"});
  if (openmp != nullptr) Add(MakeRuntime("openmp", "", ""), process.ReadLaunch(), detection);
  if (const MappedFile* openblas = find({"libopenblas", "libscipy_openblas"})) {
    Launch launch = process.ReadLaunch();
    if (absl::StrContains(openblas->path, "openmp") || absl::StartsWith(BaseName(openblas->path), "libopenblaso")) {
      launch.build["threading"] = "openmp";
    }
    if (absl::StrContains(openblas->path, "openblas-serial")) launch.build["max_threads"] = "1";
    Add(MakeRuntime("openblas", NumberAfter(BaseName(openblas->path), "-r"), "its file name"), launch, detection);
  }
}

}  // namespace

Runtime MakeRuntime(const char* name, string_view version, const char* source) {
  constexpr size_t kLongestVersion = 24;
  Runtime runtime;
  runtime.name = name;
  if (version.size() <= kLongestVersion && ParseRuntimeVersion(name, version)) {
    runtime.version = std::string(version);
    runtime.version_source = source;
  }
  return runtime;
}

Detection Detect(Process& process, const std::function<std::vector<std::string>()>& parent_args) {
  Detection detection;
  const string_view name = BaseName(process.executable().path);
  DetectJava(process, detection);
  DetectRay(process, parent_args, detection);
  if (name == "beam.smp" || name == "beam") {
    DetectErlang(process, detection);
  } else if (absl::StartsWith(name, "nginx") && absl::StartsWith(process.ReadTitle(), "nginx: ")) {
    DetectNginx(process, detection);
  } else if (name != "raylet") {
    detection.worth_another_look = detection.worth_another_look || absl::StartsWith(name, "nginx");
    const Binary executable = process.ExamineExecutable(BinaryRole::kExecutable).value_or(Binary());
    DetectGo(process, executable, detection);
    DetectDotnet(process, executable, detection);
    DetectNode(process, executable, detection);
    DetectPython(process, executable, detection);
    DetectRuby(process, executable, detection);
    // Other runtimes link Rust code without counting through it.
    if (executable.runtime == "rust" && detection.runtimes.empty()) {
      Runtime runtime = MakeRuntime("rust", executable.version, "its binary");
      runtime.traits = executable.traits;
      detection.runtimes.push_back(std::move(runtime));
    }
  }
  DetectThreadLibraries(process, detection);
  return detection;
}

}  // namespace cpulens
