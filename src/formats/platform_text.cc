#include "formats/platform_text.h"

#include "host/text.h"

namespace cpulens {
namespace {

bool TakesRunFlags(const Platform& platform) {
  return platform.kind == Platform::Kind::kDocker || platform.kind == Platform::Kind::kPodman;
}

const char* RunCommand(const Platform& platform) {
  return platform.kind == Platform::Kind::kDocker ? "docker run" : "podman run";
}

std::string Systemctl(const Platform& platform, const char* verb) {
  return absl::StrCat("systemctl ", platform.user ? "--user " : "", verb, platform.name.starts_with('-') ? " -- " : " ",
                      ShellWord(platform.name));
}

std::string DropIn(const Platform& platform) {
  return absl::StrCat("a drop-in (", platform.user ? absl::StrCat("as uid ", *platform.user, ": ") : "",
                      Systemctl(platform, "edit"), ")");
}

// For systemd and for HCL alike.
std::string InQuotes(const std::string& text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

}  // namespace

Manual WhereToSetVariables(const Platform& platform) {
  if (platform.kind == Platform::Kind::kService) return {"Add to " + DropIn(platform), {"[Service]"}};
  if (platform.kind == Platform::Kind::kNomad) return {"Add to the task's env block"};
  if (TakesRunFlags(platform)) return {absl::StrCat("Create the container anew, adding to ", RunCommand(platform))};
  return {"Start it with this in its environment"};
}

std::string VariableLine(const Platform& platform, const SetEnv& edit) {
  const std::string entry = absl::StrCat(edit.name, "=", edit.value);
  if (platform.kind == Platform::Kind::kService)
    return "Environment=" + InQuotes(absl::StrReplaceAll(entry, {{"%", "%%"}}));
  if (platform.kind == Platform::Kind::kNomad) return absl::StrCat(edit.name, " = ", InQuotes(edit.value));
  return absl::StrCat(TakesRunFlags(platform) ? "-e " : "", edit.name, "=", ShellWord(edit.value));
}

std::string PlaceOfVariables(const Platform& platform) {
  if (platform.kind == Platform::Kind::kService)
    return absl::StrCat("its Environment= or EnvironmentFile= (", Systemctl(platform, "cat"), ")");
  if (platform.kind == Platform::Kind::kNomad) return "the task's env block";
  return TakesRunFlags(platform) ? absl::StrCat("the -e of ", RunCommand(platform), ", or the image")
                                 : "its environment";
}

std::string PlaceOfArgument(const Platform& platform, const std::string& place) {
  if (place != "the command line") return place;
  if (platform.kind == Platform::Kind::kService)
    return absl::StrCat("ExecStart=, which ", DropIn(platform), " repeats after an empty ExecStart=");
  if (platform.kind == Platform::Kind::kNomad) return "the task's args";
  return TakesRunFlags(platform) ? absl::StrCat("the command that ", RunCommand(platform), " is given") : place;
}

std::string RestartCommand(const Platform& platform) {
  return platform.kind == Platform::Kind::kService ? Systemctl(platform, "restart") : "";
}

std::string LimitSetting(const Platform& platform, int cpus) {
  if (platform.kind == Platform::Kind::kService) return absl::StrCat("CPUQuota=", 100 * cpus, "%");
  return TakesRunFlags(platform) ? absl::StrCat("--cpus ", cpus) : "";
}

}  // namespace cpulens
