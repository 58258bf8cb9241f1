#include "cli/flags.h"

#include <absl/algorithm/container.h>
#include <unistd.h>

#include <cstdlib>
#include <limits>
#include <set>

#include "cli/calls.h"
#include "cli/flag_forms.h"
#include "findings/rules.h"
#include "host/status_macros.h"
#include "runtimes/typed.h"
#include "sources/images/catalog.h"

namespace cpulens {
namespace {

constexpr const char* kServiceAccount = "/var/run/secrets/kubernetes.io/serviceaccount";

// As given. Whether there is an API to ask also depends on the environment.
struct ApiFlags {
  ApiConfig config;
  bool no_owners = false;
};

// What is put together only once all flags are known.
struct LooseWords {
  std::vector<std::string> changes;
  std::vector<std::string> paths;
};

absl::StatusOr<absl::Duration> ParsePeriod(string_view text) {
  absl::Duration period;
  if (absl::ParseDuration(text, &period) && period >= absl::Milliseconds(10) && period <= absl::Hours(24))
    return period;
  return absl::InvalidArgumentError("write a time from 10ms to 24h, like 10s or 1m");
}

absl::StatusOr<absl::Duration> ParseSampleTime(string_view text) {
  absl::Duration time;
  if (absl::ParseDuration(text, &time) && time >= absl::Seconds(1) && time <= absl::Minutes(10)) return time;
  return absl::InvalidArgumentError("write a time from 1s to 10m, like 10s or 1m");
}

absl::StatusOr<Millicpus> ParseSlotSize(string_view text) {
  if (const auto size = ParseQuantity(text); size > 0) return *size;
  return absl::InvalidArgumentError("write it like 1, 0.5 or 500m");
}

CLI::Option* AddPeriod(CLI::App& app, const char* name, absl::Duration& value, const char* help) {
  return AddParsed(app, name, value, ParsePeriod, "TIME", WithDefault(help, absl::FormatDuration(value)));
}

CLI::Option* AddSize(CLI::App& app, const char* name, size_t& value, const char* help) {
  return app.add_option(name, value, WithDefault(help, value))
      ->transform(Between(size_t{0}, std::numeric_limits<size_t>::max(), "write a whole number, like 1000"))
      ->type_name("N");
}

void AddPaths(CLI::App& app, const char* name, std::vector<std::string>& paths, const char* help) {
  app.add_option(name, paths, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->expected(0, -1)
      ->type_name("PATH");
}

void DeclareFlags(CLI::App& app, Flags& flags, ApiFlags& api, LooseWords& loose) {
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.option_defaults()->group("One-shot calls (exit 0: no warning, 1: a warning, 2: an error, 3: see --strict)");
  app.add_option_function<std::string>(
         "--inspect", [&flags](const std::string& target) { flags.filter.target = target; },
         "Explain a pod, namespace/pod, a prefix of either, deploy/NAME, a container, a service, or pid:N")
      ->type_name("TARGET");
  app.add_flag("--list")->description("List the node's containers, worst first; inside a container, explain that one");
  app.add_flag("--once")->description("Print one scrape");
  AddParsed(app, "--predict", flags.predict.runtime, ParseRuntime, "RUNTIME@VERSION",
            absl::StrCat("Apply a rule to flags alone, such as ", kExampleRuntime))
      ->each([&flags](const std::string& text) { flags.predict.image = RecogniseTypedImage(text); });
  AddPaths(app, "--check", flags.inputs, "Judge manifests before they are deployed: files, folders, or - for a pipe");
  AddText(app, "--record", flags.record_to, "FILE",
          "Write the node's facts, which hold no secret; - is standard output");
  AddPaths(app, "--audit", flags.inputs,
           "Rank a fleet's workloads by harm, from recordings: files, folders, or - for a pipe");
  app.add_flag("--cluster")->description("The same from the agents, through the API server; with --inspect, one pod");
  app.add_flag("--publish")->description("With --cluster: write a CpuReport for each workload with a finding");
  AddText(app, "-l,--selector", flags.cluster.selector, "LABELS", "With --cluster: only these pods, such as app=web")
      ->transform(AfterEqualsSign());
  AddText(app, "--save", flags.cluster.save_to, "DIR", "With --cluster: keep the recordings in a new or empty folder");
  AddWords(app, "--replay", flags.replay, "PATH",
           "Take a recording in place of the node; with --check, for the runtimes of its images");
  AddWords(app, "--images", flags.images, "PATH",
           "With --check: read runtimes from an OCI layout, a docker save archive, or a folder of them");
  app.add_option_function<std::string>(
         "--config", [&flags](const std::string& path) { flags.config = path; },
         "With --check: the runtimes of images (default .cpulens.yaml, if there is one)")
      ->type_name("FILE");
  // A hook puts its own flags between --check and the files.
  app.add_option("PATH", loose.paths)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->group("");
  Choices<const Format*> formats;
  for (const Format* format : AllFormats()) formats.emplace_back(format->name, format);
  AddChoice(app, "-o,--output", flags.format, formats,
            "patch: the fixes of all warnings, for kubectl patch or kustomize; with --check also sarif, images: those "
            "to pull, and config: what they teach (default text)")
      ->transform(AfterEqualsSign());
  AddText(app, "-n,--namespace", flags.filter.narrowing.pod_namespace, "NAME", "Only this namespace")
      ->transform(AfterEqualsSign());
  AddText(app, "-c,--container", flags.filter.narrowing.container, "NAME", "Only containers of this name")
      ->transform(AfterEqualsSign());
  AddText(app, "--workload", flags.filter.workload, "KIND/NAME", "In an audit: only this one, such as deploy/search");
  app.add_flag("--strict", flags.strict, "Exit 3 where there is no warning, but an answer is unknown or denied");
  AddWords(app, "--what-if", loose.changes, "CHANGE",
           "Any of request=Q, limit=Q|none, cgroup=v2, version=jvm@21.0.9, node-cpus=N, env=K=V and "
           "weight-formula=quadratic, with commas");
  AddParsed(app, "--sample", flags.sample, ParseSampleTime, "TIME",
            "With --inspect: sample its usage for this long, and forecast its throttling at other limits");
  AddParsed(app, "--since", flags.filter.since, ParseSince, "TIME",
            "Judge by the agent's history of up to 24h, and include the containers that have ended");
  AddPaths(app, "--baseline", flags.baseline,
           "In an audit: earlier recordings to compare with; with --check: an earlier -o json, whose warnings pass");
  AddParsed(app, "--slot-cpus", flags.slot_size, ParseSlotSize, "Q",
            "With --list or in an audit: count a node's slots of this size");

  app.option_defaults()->group("The node");
  AddText(app, "--root", flags.node.root, "DIR", "Where its /proc, /sys and /var/log are")->envname("CPULENS_ROOT");
  AddText(app, "--cgroup-root", flags.node.cgroup_root, "PATH", "Look only below this cgroup")
      ->envname("CPULENS_CGROUP_ROOT");
  app.add_flag("--units", flags.node.units,
               "Also report systemd services, Nomad tasks, LXC guests and other cgroups with a quota or a runtime")
      ->envname("CPULENS_UNITS");
  AddText(app, "--state-dir", flags.state_dir, "DIR", "History that outlives the agent")->envname("CPULENS_STATE_DIR");
  AddText(app, "--node-name", flags.inventory.node_name, "NAME", "Its name in Kubernetes (default: its hostname)")
      ->envname("NODE_NAME");
  AddPeriod(app, "--read-timeout", flags.read_timeout, "How long a read of a container may hang")
      ->envname("CPULENS_READ_TIMEOUT");
  app.add_flag("--no-read-memory", flags.no_read_memory,
               "Never open a process's memory; predict counts, and group threads by name")
      ->envname("CPULENS_NO_READ_MEMORY");
  AddText(app, "--denied-user-file", flags.denied_user_file, "FILE",
          "Beside a container that may not be read: write its UID:GID here")
      ->envname("CPULENS_DENIED_USER_FILE");

  app.option_defaults()->group("Serving");
  AddParsed(app, "--web.listen-address", flags.listen, ParseListenAddress, "ADDRESS",
            WithDefault("Where to serve /metrics", absl::StrCat(":", flags.listen.port)));
  AddParsed(app, "--web.health-address", flags.health_listen, ParseListenAddress, "ADDRESS",
            "Also serve /healthz and /readyz here, where no scraper can hold them up");
  app.add_flag("--no-facts", flags.no_facts, "Do not serve /facts, which shows more than /metrics");
  AddPeriod(app, "--interval", flags.inventory.interval, "The rescan period");
  AddSize(app, "--max-watches", flags.node.max_watches, "inotify watches to use at most; 0 only rescans");
  AddWords(app, "--namespace-include", flags.filter.selection.include, "LIST",
           "Report only these namespaces; patterns such as team-* work");
  AddWords(app, "--namespace-exclude", flags.filter.selection.exclude, "LIST", "Leave these namespaces out");
  app.add_flag("--findings-only", flags.filter.selection.findings_only, "Report only containers that have a finding");
  AddSize(app, "--max-series", flags.filter.selection.max_series,
          "Container series in one scrape at most; 0 is no cap");

  app.option_defaults()->group("Kubernetes API (default: the in-cluster settings)");
  AddText(app, "--kube-api", api.config.url, "URL", "The API server; none turns the client off");
  AddText(app, "--kube-token-file", api.config.token_file, "FILE", "A bearer token");
  AddText(app, "--kube-ca-file", api.config.ca_file, "FILE", "The server's CA");
  AddPeriod(app, "--kube-refresh", api.config.refresh, "How often to list the pods anew, and to get the node");
  app.add_flag("--no-kube-owners", api.no_owners, "Do not look up pods' owners")->envname("CPULENS_NO_KUBE_OWNERS");
  AddWords(app, "--kube-objects", flags.kube_objects, "PATH",
           "Read saved objects instead: JSON or YAML, in a file, a folder or a pipe");
  DeclareClusterFlags(app, flags.cluster);
  DeclarePredictFlags(app, flags.predict);
}

absl::Status Usage(string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(message, "; see cpulens --help"));
}

// "--list, --audit or --check". Empty if `holds` for none.
std::string CallsThat(absl::FunctionRef<bool(const Call&)> holds, const char* last_word = " or ") {
  std::vector<string_view> names;
  for (const Call& call : AllCalls()) {
    if (*call.flag != 0 && holds(call) && !absl::c_linear_search(names, call.flag)) names.emplace_back(call.flag);
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), last_word, names.back());
}

absl::Status ChooseCall(const CLI::App& app, Flags& flags) {
  std::set<string_view> given = {""};
  for (const Call& call : AllCalls()) {
    for (const char* flag : {call.flag, call.with}) {
      if (*flag != 0 && app.count(flag) > 0) given.insert(flag);
    }
  }
  for (const Call& call : AllCalls()) {
    if (given == std::set<string_view>{"", call.flag, call.with}) flags.call = &call;
  }
  if (flags.call != nullptr) return absl::OkStatus();
  if (given.contains("--publish") && !given.contains("--cluster")) return Usage("--publish goes with --cluster");
  return Usage("give only one of " + CallsThat([](const Call&) { return true; }, " and "));
}

absl::Status CheckTaken(const CLI::App& app, const Flags& flags) {
  for (const CLI::Option* option : app.get_options([](const CLI::Option* one) { return one->count() > 0; })) {
    const std::string name = option->get_name();
    const std::string& group = option->get_group();
    const auto takes = [&](const Call& call) {
      return absl::c_linear_search(call.takes, name) || absl::c_linear_search(call.takes, group);
    };
    const std::string takers = CallsThat(takes);
    if (takers.empty() || takes(*flags.call)) continue;
    if (*flags.call->with != 0)
      return Usage(absl::StrCat(name, " cannot go with ", flags.call->flag, " ", flags.call->with));
    const bool describes = group == kPredictGroup || group == kNodeGroup;
    return Usage(
        absl::StrCat(name, " goes with ", takers, describes ? "; for a pod or a manifest, use --what-if" : ""));
  }
  const auto writes = [&](const Call& call) { return call.Writes(*flags.format); };
  return writes(*flags.call) ? absl::OkStatus()
                             : Usage(absl::StrCat("--output ", flags.format->name, " goes with ", CallsThat(writes)));
}

absl::Status CheckValues(const CLI::App& app, const Flags& flags) {
  if (app.count("--workload") > 0 && !absl::StrContains(flags.filter.workload, '/'))
    return Usage("--workload goes with --audit or --cluster, and is written like deploy/search");
  for (const char* name : {"--selector", "--save"}) {
    if (app.count(name) > 0 && app.get_option(name)->as<std::string>().empty())
      return Usage(absl::StrCat(name, " needs a value"));
  }
  if (app.count("--record") > 0 && flags.record_to.empty())
    return Usage("--record needs a file, or - for standard output");
  if (!flags.replay.empty() && flags.inputs.empty() && !flags.kube_objects.empty())
    return Usage("give only one of --replay and --kube-objects: a recording has its own objects");
  if (absl::c_linear_search(flags.replay, "-") && absl::c_linear_search(flags.inputs, "-"))
    return Usage("only one of --check and --replay can read standard input");
  if (flags.sample && !flags.replay.empty()) return Usage("--sample needs a live node, and --replay is a recording");
  if (flags.sample && flags.filter.since) return Usage("give only one of --sample and --since");
  if (app.count("--baseline") > 0 && flags.baseline.empty())
    return Usage("--baseline needs files, folders, or - for a pipe");
  if (absl::c_linear_search(flags.baseline, "-") && absl::c_linear_search(flags.inputs, "-"))
    return Usage(absl::StrCat("only one of ", flags.call->flag, " and --baseline can read standard input"));
  if (absl::c_linear_search(flags.images, "-") || flags.config == "-")
    return Usage("--images and --config take no standard input: save it to a file");
  if (flags.what_if && !flags.baseline.empty()) return Usage("give only one of --what-if and --baseline");
  return absl::OkStatus();
}

// A variable's value may be a secret, so the message leaves it out.
absl::Status ReadChanges(const std::vector<std::string>& changes, Flags& flags) {
  if (changes.empty()) return absl::OkStatus();
  const std::string text = absl::StrJoin(changes, ",");
  auto change = ParseWhatIf(text);
  if (!change.ok())
    return Usage("--what-if: " +
                 Refusal(absl::StrContains(text, "env=") ? text.substr(0, text.find("env=")) + "env=..." : text,
                         change.status().message()));
  flags.what_if = *std::move(change);
  return absl::OkStatus();
}

// A shell's pattern puts several archives after --images, and a hook its files after --baseline.
void SortPathsOfCheck(Flags& flags) {
  if (flags.baseline.size() > 1) {
    flags.inputs.insert(flags.inputs.end(), flags.baseline.begin() + 1, flags.baseline.end());
    flags.baseline.resize(1);
  }
  if (flags.images.empty()) return;
  const auto images =
      absl::c_stable_partition(flags.inputs, [](const std::string& path) { return !IsSavedImage(path); });
  flags.images.insert(flags.images.end(), images, flags.inputs.end());
  flags.inputs.erase(images, flags.inputs.end());
}

absl::Status TakePaths(const CLI::App& app, const std::vector<std::string>& paths, Flags& flags) {
  const char* taker = app.count("--check") > 0 ? "--check" : "--audit";
  const bool takes_files = app.count(taker) > 0;
  if (!takes_files && !paths.empty())
    return Usage(Refusal(paths[0], "it is no flag, and only --check and --audit take files"));
  flags.inputs.insert(flags.inputs.end(), paths.begin(), paths.end());
  std::erase(flags.inputs, "");
  std::erase(flags.baseline, "");
  if (app.count("--check") > 0) SortPathsOfCheck(flags);
  return takes_files && flags.inputs.empty() ? Usage(absl::StrCat(taker, " needs files, folders, or - for a pipe"))
                                             : absl::OkStatus();
}

absl::Status ChooseApi(ApiFlags& given, Flags& flags) {
  ApiConfig& api = given.config;
  if (!flags.kube_objects.empty() || api.url == "none") {
    return api.url.empty() || api.url == "none" ? absl::OkStatus()
                                                : Usage("give only one of --kube-api and --kube-objects");
  }
  RETURN_IF_ERROR(CheckApiFiles(api));
  flags.api_given = !api.url.empty();
  flags.api_files_given = !api.token_file.empty() || !api.ca_file.empty();
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");  // NOLINT(concurrency-mt-unsafe): no thread yet.
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");  // NOLINT(concurrency-mt-unsafe)
  const bool in_cluster = host != nullptr && *host != 0;
  for (const auto& [file, name] : {std::pair{&api.token_file, "/token"}, std::pair{&api.ca_file, "/ca.crt"}}) {
    const std::string usual = absl::StrCat(kServiceAccount, name);
    if (file->empty() && in_cluster && ::access(usual.c_str(), F_OK) == 0) *file = usual;
  }
  if (api.url.empty()) {
    if (!in_cluster || api.token_file.empty()) return absl::OkStatus();
    api.url = InClusterUrl(host, port != nullptr ? port : "443");
  }
  api.url = std::string(absl::StripSuffix(api.url, "/"));
  api.owners = !given.no_owners;
  api.vocabulary = &KnownNames();
  flags.api = api;
  return CheckApiUrl(api.url);
}

void SplitAtCommas(std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (string_view list : lists) {
    while (!list.empty()) items.emplace_back(absl::StripAsciiWhitespace(TakeUntil(list, ',')));
  }
  lists = std::move(items);
}

absl::Status Interpret(const CLI::App& app, ApiFlags& api, Flags& flags) {
  RETURN_IF_ERROR(ChooseCall(app, flags));
  RETURN_IF_ERROR(CheckTaken(app, flags));
  RETURN_IF_ERROR(CheckValues(app, flags));
  flags.node.read_once = *flags.call->flag != 0;
  flags.format_given = app.count("--output") > 0;
  if (app.count("--publish") > 0 && !flags.filter.since) flags.filter.since = kRetention;
  flags.root_given = app.count("--root") > 0;
  flags.inventory.lists_every_unit = flags.filter.target.has_value();
  SplitAtCommas(flags.filter.selection.include);
  SplitAtCommas(flags.filter.selection.exclude);
  flags.inventory.node_name = Sanitize(flags.inventory.node_name);
  std::erase(flags.kube_objects, "");
  const bool reads_no_node = app.count("--predict") > 0 || !flags.inputs.empty() || !flags.replay.empty();
  if (reads_no_node) return absl::OkStatus();
  RETURN_IF_ERROR(ChooseApi(api, flags));
  return app.count("--cluster") > 0 ? CompleteClusterFlags(flags) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Flags> ParseFlags(std::vector<std::string> args) {
  Flags flags;
  ApiFlags api;
  CLI::App app(
      "Shows how many CPUs the program in each container believes it has, and why.\n"
      "Without a one-shot flag it watches the node and serves /metrics, /facts, /healthz and /readyz.",
      "cpulens");
  app.get_formatter()->column_width(34);
  app.add_flag("--version")->description("Print the version");
  app.footer(absl::StrCat("Runtimes:\n  ", ListRuntimes(), "\n\n",
                          "Examples:\n"
                          "  cpulens --inspect shop/ignite-0\n"
                          "  cpulens --inspect deploy/search -n shop -o patch\n"
                          "  cpulens --inspect shop/checkout --sample 10s\n"
                          "  cpulens --inspect cronjob/report -n shop --since 24h\n"
                          "  cpulens --list --what-if cgroup=v2\n"
                          "  cpulens --record node.json && cpulens --replay node.json --list\n"
                          "  cpulens --cluster -n shop --since 24h\n"
                          "  cpulens --audit recordings/ -o html > fleet.html\n"
                          "  cpulens --audit after/ --baseline before/\n"
                          "  helm template ./chart | cpulens --check -\n"
                          "  cpulens --check deploy/ --images images/ --strict -o sarif\n"
                          "  cpulens --predict ",
                          kExampleRuntime, " --cgroup v1 --node-cpus 36 --request 1000m"));
  LooseWords loose;
  DeclareFlags(app, flags, api, loose);
  absl::c_reverse(args);
  try {
    app.parse(args);
  } catch (const CLI::CallForHelp&) {
    flags.text = app.help();
  } catch (const CLI::ParseError& error) {
    return Usage(error.what());
  }
  if (flags.text.empty() && app.count("--version") > 0) flags.text = "cpulens " CPULENS_VERSION "\n";
  if (!flags.text.empty()) return flags;
  RETURN_IF_ERROR(ReadChanges(loose.changes, flags));
  RETURN_IF_ERROR(TakePaths(app, loose.paths, flags));
  RETURN_IF_ERROR(Interpret(app, api, flags));
  return flags;
}

}  // namespace cpulens
