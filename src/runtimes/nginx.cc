// nginx: ngx_os_init in src/os/unix/ngx_posix_init.c.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "runtimes/counting.h"
#include "runtimes/rules.h"

namespace cpulens {
namespace {

std::optional<string_view> FindWorkerProcesses(string_view config) {
  for (const string_view line : absl::StrSplit(config, '\n')) {
    for (string_view directive : absl::StrSplit(line.substr(0, line.find('#')), ';')) {
      directive = absl::StripAsciiWhitespace(directive);
      if (absl::ConsumePrefix(&directive, "worker_processes")) return absl::StripAsciiWhitespace(directive);
    }
  }
  return std::nullopt;
}

// Where no directive is found, `auto` is assumed; the workers that are running have the last word.
void ConfigureNginx(const Launch& launch, Runtime& runtime) {
  std::string directives;
  std::string path = "/etc/nginx/nginx.conf";
  for (size_t i = 0; i < launch.args.size(); ++i) {
    if (launch.args[i] == "-c" && i + 1 < launch.args.size()) path = launch.args[i + 1];
    if (!launch.args[i].starts_with('-')) absl::StrAppend(&directives, launch.args[i], " ");
    if (launch.args[i] == "-g") directives += ';';
  }
  if (!FindWorkerProcesses(directives) && launch.read_file) directives = launch.read_file(path).value_or("");
  if (const auto count = ParseCount(FindWorkerProcesses(directives))) {
    runtime.override = {*count, "worker_processes", "its configuration"};
  }
}

}  // namespace

Rule NginxRule() {
  return {.name = "nginx",
          .title = "nginx",
          .example_version = "1.27.3",
          .pools = Pools::kAlways,
          .idle_threads = 0,
          .newest_tested = {1, 31},
          .stretches = {{1, 3}},
          .configure = ConfigureNginx,
          .predict =
              [](const Runtime& runtime, const Version&, const Settings& settings) {
                return Conclude("nginx-auto", "worker_processes", Timing::kAtStart,
                                CountOverride(runtime).value_or(CountLikeLibc(
                                    runtime, settings, "With `worker_processes auto` nginx does not read cgroups")));
              },
          .advise =
              [](const Runtime&, int cpus) {
                return Advice{absl::StrCat("In nginx.conf:\n  worker_processes ", cpus, ";"),
                              "nginx -T | grep worker_processes"};
              },
          .sized = [](const Runtime&,
                      int cpus) { return std::vector<std::string>{absl::StrCat("worker processes: ", cpus)}; }};
}

}  // namespace cpulens
