#include "report/venue_text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "host/text.h"

namespace cpulens {
namespace {

bool TakesRunFlags(const Venue& venue) {
  return venue.kind == Venue::Kind::kDocker || venue.kind == Venue::Kind::kPodman;
}

const char* RunCommand(const Venue& venue) { return venue.kind == Venue::Kind::kDocker ? "docker run" : "podman run"; }

std::string Systemctl(const Venue& venue, const char* verb) {
  return absl::StrCat("systemctl ", venue.user ? "--user " : "", verb, venue.name.starts_with('-') ? " -- " : " ",
                      ShellWord(venue.name));
}

std::string DropIn(const Venue& venue) {
  return absl::StrCat("a drop-in (", venue.user ? absl::StrCat("as uid ", *venue.user, ": ") : "",
                      Systemctl(venue, "edit"), ")");
}

// For systemd and for HCL alike.
std::string InQuotes(const std::string& text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

}  // namespace

Manual WhereToSetVariables(const Venue& venue) {
  if (venue.kind == Venue::Kind::kService) return {"Add to " + DropIn(venue), {"[Service]"}};
  if (venue.kind == Venue::Kind::kNomad) return {"Add to the task's env block"};
  if (TakesRunFlags(venue)) return {absl::StrCat("Create the container anew, adding to ", RunCommand(venue))};
  return {"Start it with this in its environment"};
}

std::string VariableLine(const Venue& venue, const SetEnv& edit) {
  const std::string entry = absl::StrCat(edit.name, "=", edit.value);
  if (venue.kind == Venue::Kind::kService) return "Environment=" + InQuotes(absl::StrReplaceAll(entry, {{"%", "%%"}}));
  if (venue.kind == Venue::Kind::kNomad) return absl::StrCat(edit.name, " = ", InQuotes(edit.value));
  return absl::StrCat(TakesRunFlags(venue) ? "-e " : "", edit.name, "=", ShellWord(edit.value));
}

std::string PlaceOfVariables(const Venue& venue) {
  if (venue.kind == Venue::Kind::kService)
    return absl::StrCat("its Environment= or EnvironmentFile= (", Systemctl(venue, "cat"), ")");
  if (venue.kind == Venue::Kind::kNomad) return "the task's env block";
  return TakesRunFlags(venue) ? absl::StrCat("the -e of ", RunCommand(venue), ", or the image") : "its environment";
}

std::string PlaceOfArgument(const Venue& venue, const std::string& place) {
  if (place != "the command line") return place;
  if (venue.kind == Venue::Kind::kService)
    return absl::StrCat("ExecStart=, which ", DropIn(venue), " repeats after an empty ExecStart=");
  if (venue.kind == Venue::Kind::kNomad) return "the task's args";
  return TakesRunFlags(venue) ? absl::StrCat("the command that ", RunCommand(venue), " is given") : place;
}

std::string RestartCommand(const Venue& venue) {
  return venue.kind == Venue::Kind::kService ? Systemctl(venue, "restart") : "";
}

std::string LimitSetting(const Venue& venue, int cpus) {
  if (venue.kind == Venue::Kind::kService) return absl::StrCat("CPUQuota=", 100 * cpus, "%");
  return TakesRunFlags(venue) ? absl::StrCat("--cpus ", cpus) : "";
}

}  // namespace cpulens
