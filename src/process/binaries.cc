#include "process/binaries.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <elf.h>

#include <algorithm>
#include <cstring>

#include "runtimes/traits.h"
#include "runtimes/version.h"

namespace cpulens {
namespace {

std::string LeadingNumber(string_view text) {
  return std::string(absl::StripSuffix(text.substr(0, text.find_first_not_of("0123456789.")), "."));
}

// Sets the version from the number that follows `prefix` in the constant data.
absl::Status FindVersion(Elf& elf, const char* prefix, Binary& binary) {
  auto found = elf.Search(elf.ConstantData(), {{prefix, true}});
  if (found.ok()) binary.version = LeadingNumber((*found)[prefix]);
  return found.status();
}

uint32_t Word32(string_view bytes, size_t at) {
  uint32_t word = 0;
  if (at + sizeof word <= bytes.size()) std::memcpy(&word, bytes.data() + at, sizeof word);
  return word;
}

// uv_version() returns a constant, 0x00MMmmpp, so the number is in its first instructions.
std::string DecodeUvVersion(string_view code, uint16_t machine) {
  for (size_t at = 0; at < code.size(); ++at) {
    uint32_t number = 0;
    if (machine == EM_X86_64 && code[at] == '\xB8') number = Word32(code, at + 1);  // mov $n, %eax
    if (machine == EM_AARCH64 && at % 4 == 0 && (Word32(code, at) & 0xFFE0001FU) == 0x52800000) {
      number = 0x10000U | (Word32(code, at) >> 5U & 0xFFFFU);  // mov w0, #low; a movk adds the major.
    }
    if (number >> 16U == 1) return absl::StrCat("1.", number >> 8U & 0xFFU, ".", number & 0xFFU);
  }
  return "";
}

// "10.0.1226.42308" is 10.0.12. .NET Core 3 has file versions of 4.700.
std::string DotnetRelease(string_view file_version) {
  const auto version = ParseVersion(file_version);
  if (!version || version->given < 3) return "";
  if (version->line() < 5) return "3";
  return absl::StrCat(version->parts[0], ".", version->parts[1], ".", version->parts[2] / 100);
}

absl::Status ExamineCoreclr(Elf& elf, Binary& binary) {
  binary.runtime = "dotnet";
  absl::Status status = FindVersion(elf, "@(#)Version ", binary);
  binary.version = DotnetRelease(binary.version);
  return status;
}

absl::Status ExamineLibjvm(Elf& elf, Binary& binary) {
  const std::map<std::string, const char*> marks = {{"UseContainerSupport", trait::kMarkContainers},
                                                    {"/cpu.max", trait::kMarkV2},
                                                    {"PreferContainerQuotaForCPUCount", trait::kMarkPreferFlag},
                                                    {"UseContainerCpuShares", trait::kMarkSharesFlag},
                                                    {"optional cpuset", trait::kMarkOptionalCpuset},
                                                    {"cgroup.controllers", trait::kMarkControllersFile},
                                                    {"Adjusting controller path for cpu", trait::kMarkAncestors}};
  std::vector<Elf::Needle> needles = {{" VM (", true}, {" JRE (1.", true}};
  for (const auto& [text, key] : marks) needles.push_back({text});
  auto found = elf.Search(elf.ConstantData(), needles);
  if (!found.ok()) return found.status();
  // The absence of a string says something only in a library that is HotSpot.
  if (found->empty()) return absl::DataLossError("not HotSpot");
  for (const auto& [text, key] : marks) binary.traits[key] = found->contains(text) ? 1 : 0;

  // "OpenJDK 64-Bit Server VM (17.0.8+7) for linux-amd64 JRE (17.0.8+7)"; Java 8 has "VM (25.<update>-b08)".
  string_view vm = (*found)[" VM ("];
  vm = vm.substr(0, vm.find(')'));
  const auto number = ParseVersion(LeadingNumber(vm));
  const bool legacy = number && number->line() >= 24 && number->line() <= 25 && number->given == 2;
  if (const std::string& jre = (*found)[" JRE (1."]; absl::StrContains(jre.substr(0, 4), '_')) {
    binary.version = absl::StrCat("1.", jre.substr(0, jre.find_first_not_of("0123456789._")));
  } else {
    binary.version = legacy ? absl::StrCat(number->line() - 17, "u", number->parts[1]) : LeadingNumber(vm);
  }
  return absl::OkStatus();
}

absl::Status ExamineBeam(Elf& elf, Binary& binary) {
  const char* plain = "%*s%*[^-]-";
  const char* own_path = "%*d::%4095s";
  const auto found = elf.Search(elf.ConstantData(), {{plain}, {own_path}, {"%*s %*[^-]-"}});
  if (!found.ok() || found->empty()) return found.status();
  binary.traits[trait::kMarkPlainMountinfo] = found->contains(plain) ? 1 : 0;
  binary.traits[trait::kMarkOwnV2Path] = found->contains(own_path) ? 1 : 0;
  return absl::OkStatus();
}

absl::Status ExamineRust(Elf& elf, Binary& binary) {
  const char* stamp = "rustc version ";
  if (const auto comment = elf.Section(".comment")) {
    auto found = elf.Search({*comment}, {{stamp, true}});
    if (!found.ok()) return found.status();
    binary.version = LeadingNumber((*found)[stamp]);
  }
  // Older compilers leave no stamp, but panic messages have the standard library's paths: "/rustc/<commit>/", or a
  // distribution's "/rustc-1.63.0/". A fixed string would not do, since this program has it too.
  auto found = elf.Search(elf.ConstantData(), {{"/rustc/"}, {"/rustc-", true}, {"/num_cpus-", true}});
  if (!found.ok()) return found.status();
  if (found->contains("/num_cpus-")) binary.traits[trait::kNumCpusCrate] = 1;
  if (binary.version.empty()) binary.version = LeadingNumber((*found)["/rustc-"]);
  const string_view commit = (*found)["/rustc/"];
  if (!binary.version.empty() || (commit.find('/') == 40 && IsHex(commit.substr(0, 40)))) binary.runtime = "rust";
  return absl::OkStatus();
}

// An executable or library that exports a runtime's own symbols.
absl::Status ExamineExports(Elf& elf, Binary& binary) {
  const auto exports = elf.Exports({"node_module_register", "uv_version", "Py_Version", "Py_Initialize", "ruby_version",
                                    "ruby_init", "DotNetRuntimeInfo", "DotNetRuntimeDebugHeader"});
  if (!exports.ok()) return exports.status();
  const auto bytes_of = [&](const char* name) {
    return exports->contains(name) ? elf.ReadAddress(exports->at(name), 24).value_or("") : "";
  };
  binary.libuv_version = DecodeUvVersion(bytes_of("uv_version"), elf.machine());
  if (exports->contains("node_module_register")) {
    binary.runtime = "node";
    return FindVersion(elf, "node.js/v", binary);
  }
  if (exports->contains("DotNetRuntimeInfo")) {
    return ExamineCoreclr(elf, binary);
  }
  if (exports->contains("DotNetRuntimeDebugHeader")) {
    binary.runtime = "dotnet";
    binary.traits[trait::kNativeAot] = 1;
  } else if (exports->contains("Py_Initialize")) {
    binary.runtime = "python";
    const uint32_t hex = Word32(bytes_of("Py_Version"), 0);
    if (hex != 0) binary.version = absl::StrCat(hex >> 24U, ".", hex >> 16U & 0xFFU, ".", hex >> 8U & 0xFFU);
  } else if (exports->contains("ruby_init")) {
    binary.runtime = "ruby";
    binary.version = LeadingNumber(bytes_of("ruby_version"));
  }
  return absl::OkStatus();
}

absl::Status ExamineExecutable(Elf& elf, Binary& binary) {
  auto go = ReadGoBuildInfo(elf);
  if (!go.ok()) return go.status();
  binary.go = *std::move(go);
  if (binary.go) {
    binary.runtime = "go";
    binary.version = binary.go->version;
    return absl::OkStatus();
  }
  const absl::Status status = ExamineExports(elf, binary);
  return status.ok() && binary.runtime.empty() ? ExamineRust(elf, binary) : status;
}

absl::Status ExamineAs(BinaryRole role, Elf& elf, Binary& binary) {
  switch (role) {
    case BinaryRole::kExecutable:
      return ExamineExecutable(elf, binary);
    case BinaryRole::kLibjvm:
      return ExamineLibjvm(elf, binary);
    case BinaryRole::kLibj9vm:
      return FindVersion(elf, "openj9-", binary);
    case BinaryRole::kCoreclr:
      return ExamineCoreclr(elf, binary);
    case BinaryRole::kBeam:
      return ExamineBeam(elf, binary);
    case BinaryRole::kNginx:
      return FindVersion(elf, "nginx/", binary);
    case BinaryRole::kLibrary:
      return ExamineExports(elf, binary);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Binary> ExamineBinary(const File& file, BinaryRole role, const Heartbeat& heartbeat) {
  auto elf = Elf::Open(file, heartbeat);
  if (!elf.ok()) return elf.status();
  Binary binary;
  if (auto status = ExamineAs(role, *elf, binary); !status.ok()) return status;
  return binary;
}

absl::StatusOr<Binary> BinaryCache::Examine(const File& file, BinaryRole role) {
  constexpr size_t kMostEntries = 1024;
  const std::pair key{file.identity(), role};
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    ++files_read_;
    auto binary = ExamineBinary(file, role, heartbeat_);
    if (absl::IsUnavailable(binary.status())) return binary;  // An I/O error may pass.
    if (entries_.size() == kMostEntries) {
      entries_.erase(std::min_element(entries_.begin(), entries_.end(), [](const auto& a, const auto& b) {
        return a.second.last_used < b.second.last_used;
      }));
    }
    found = entries_.emplace(key, Entry{std::move(binary)}).first;
  }
  found->second.last_used = ++uses_;
  return found->second.binary;
}

}  // namespace cpulens
