#include "agent/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>

namespace cpulens {
namespace {

constexpr const char* kServiceAccount = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr const char* kPredictGroup = "With --predict";

// Flags that are checked after parsing, as written.
struct RawFlags {
  std::string output = "text";
  std::string listen = ":9977";
  std::string interval = "10s";
  std::string read_timeout = "2s";
  std::string max_series = "50000";
  std::string max_watches = "65536";
  std::string kube_refresh = "5m";
  std::optional<std::string> what_if, slot_cpus;
  ApiConfig api;
  bool no_owners = false;
};

CLI::Option* AddOptional(CLI::App& app, const char* name, std::optional<std::string>& value, const char* type,
                         const char* help) {
  return app
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(type);
}

CLI::Option* AddText(CLI::App& app, const char* name, std::string& value, const char* type, const char* help) {
  return app.add_option(name, value, value.empty() ? help : absl::StrCat(help, " (default ", value, ")"))
      ->type_name(type);
}

CLI::Option* AddList(CLI::App& app, const char* name, std::vector<std::string>& values, const char* type,
                     const char* help) {
  return app
      .add_option_function<std::string>(
          name, [&values](const std::string& text) { values.push_back(text); }, help)
      ->trigger_on_parse()
      ->type_name(type);
}

void DeclarePredictFlags(CLI::App& app, PredictFlags& flags) {
  app.option_defaults()->group(kPredictGroup);
  AddOptional(app, "--request", flags.request, "Q", "The container's CPU request: 1, 0.5, 500m");
  AddOptional(app, "--limit", flags.limit, "Q", "Its CPU limit");
  AddOptional(app, "--cgroup", flags.cgroup, "v1|v2", "The cgroup version (default v2)");
  AddOptional(app, "--node-cpus", flags.node_cpus, "N", "The node's online CPUs (default 16)");
  AddOptional(app, "--weight-formula", flags.weight_formula, "linear|quadratic",
              "quadratic from runc 1.3.2 and crun 1.23 (default linear)");
  AddOptional(app, "--shares", flags.shares, "N", "cpu.shares, instead of --request");
  AddOptional(app, "--weight", flags.weight, "N", "cpu.weight, instead of --request");
  AddOptional(app, "--quota-us", flags.quota_us, "N", "The quota, instead of --limit");
  AddOptional(app, "--period-us", flags.period_us, "N", "The period (default 100000)");
  AddOptional(app, "--parent-quota-us", flags.parent_quota_us, "N", "The quota of the pod's cgroup");
  AddOptional(app, "--cgroupns", flags.cgroupns, "private|host|tree",
              "The cgroup namespace; tree is host with the whole hierarchy mounted");
  AddOptional(app, "--cpuset", flags.cpuset, "LIST", "The cpuset, such as 0,2-7");
  AddOptional(app, "--affinity", flags.affinity, "LIST", "The affinity mask");
  AddList(app, "--missing-controller", flags.missing_controllers, "NAME",
          "The kernel lacks cpu, cpuacct, cpuset or memory");
  AddList(app, "--missing-row", flags.missing_rows, "NAME", "It has the controller, but no row in /proc/cgroups");
  AddList(app, "--env", flags.env, "K=V", "A variable of the process");
  AddList(app, "--arg", flags.args, "WORD", "A word of its command line, written --arg=-XX:+UseG1GC");
  AddList(app, "--build", flags.build, "K=V", "go.mod=1.24, automaxprocs=1.6.0, uv=1.51.0, libc=musl, max_threads=64");
}

void DeclareFlags(CLI::App& app, Flags& flags, RawFlags& raw) {
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.option_defaults()->group("One-shot calls (exit 0: no warning, 1: a warning, 2: an error)");
  AddText(app, "--inspect", flags.target, "TARGET",
          "Explain a pod, namespace/pod, a prefix of either, a container id, or pid:N");
  app.add_flag("--list")->description("List the node's containers, worst first");
  app.add_flag("--once")->description("Print one scrape");
  AddText(app, "--predict", flags.predict.target, "RUNTIME@VERSION",
          "Apply a rule to flags alone, such as jvm@11.0.15");
  AddText(app, "--output", raw.output, "text|json", "For --inspect, --list and --predict");
  AddOptional(app, "--what-if", raw.what_if, "CHANGE",
              "With --inspect or --list: request=Q,limit=Q|none,weight-formula=quadratic");
  AddOptional(app, "--slot-cpus", raw.slot_cpus, "Q", "With --list: count the node's slots of this size");

  app.option_defaults()->group("The node");
  AddText(app, "--root", flags.root, "DIR", "Where its /proc, /sys and /var/log are")->envname("CPULENS_ROOT");
  AddText(app, "--cgroup-root", flags.cgroup_root, "PATH", "Look only below this cgroup")
      ->envname("CPULENS_CGROUP_ROOT");
  AddText(app, "--state-dir", flags.state_dir, "DIR", "History that outlives the agent")->envname("CPULENS_STATE_DIR");
  AddText(app, "--node-name", flags.node_name, "NAME", "Its name in Kubernetes (default: its hostname)")
      ->envname("NODE_NAME");
  AddText(app, "--read-timeout", raw.read_timeout, "TIME", "How long a read of a container may hang")
      ->envname("CPULENS_READ_TIMEOUT");

  app.option_defaults()->group("Serving");
  AddText(app, "--web.listen-address", raw.listen, "ADDRESS", "Where to serve /metrics");
  AddText(app, "--interval", raw.interval, "TIME", "The rescan period");
  AddText(app, "--max-watches", raw.max_watches, "N", "inotify watches to use at most; 0 only rescans");
  AddList(app, "--namespace-include", flags.selection.include, "LIST",
          "Report only these namespaces; patterns such as team-* work");
  AddList(app, "--namespace-exclude", flags.selection.exclude, "LIST", "Leave these namespaces out");
  app.add_flag("--findings-only", flags.selection.findings_only, "Report only containers that have a finding");
  AddText(app, "--max-series", raw.max_series, "N", "Container series in one scrape at most; 0 is no cap");

  app.option_defaults()->group("Kubernetes API (default: the in-cluster settings)");
  AddText(app, "--kube-api", raw.api.url, "URL", "The API server; none turns the client off");
  AddText(app, "--kube-token-file", raw.api.token_file, "FILE", "A bearer token");
  AddText(app, "--kube-ca-file", raw.api.ca_file, "FILE", "The server's CA");
  AddText(app, "--kube-refresh", raw.kube_refresh, "TIME", "How often to list pods when nothing changes");
  app.add_flag("--no-kube-owners", raw.no_owners, "Do not look up pods' owners")->envname("CPULENS_NO_KUBE_OWNERS");
  AddText(app, "--kube-objects", flags.kube_objects, "DIR", "Read files from `kubectl get -o json` instead");
  DeclarePredictFlags(app, flags.predict);
}

absl::Status Usage(string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(message, "; see cpulens --help"));
}

absl::Status ReadDuration(const char* flag, const std::string& text, absl::Duration& duration) {
  if (absl::ParseDuration(text, &duration) && duration >= absl::Milliseconds(10) && duration <= absl::Hours(24))
    return absl::OkStatus();
  return Usage(absl::StrCat(flag, ": cannot use \"", text, "\"; write a time from 10ms to 24h, like 10s or 1m"));
}

absl::Status ReadSize(const char* flag, const std::string& text, size_t& size) {
  const auto value = ParseInteger<size_t>(text);
  size = value.value_or(0);
  return value ? absl::OkStatus()
               : Usage(absl::StrCat(flag, ": cannot use \"", text, "\"; write a whole number, like 1000"));
}

absl::Status ChooseMode(const CLI::App& app, Flags& flags) {
  using Mode = Flags::Mode;
  for (const auto& [name, mode] : {std::pair{"--inspect", Mode::kInspect}, std::pair{"--list", Mode::kList},
                                   std::pair{"--once", Mode::kOnce}, std::pair{"--predict", Mode::kPredict}}) {
    if (app.count(name) == 0) continue;
    if (flags.mode != Mode::kServe) return Usage("give only one of --inspect, --list, --once and --predict");
    flags.mode = mode;
  }
  const PredictFlags& predict = flags.predict;
  bool predict_flags = !(predict.env.empty() && predict.args.empty() && predict.build.empty() &&
                         predict.missing_controllers.empty() && predict.missing_rows.empty());
  for (const CLI::Option* option : app.get_options()) {
    predict_flags = predict_flags || (option->get_group() == kPredictGroup && option->count() > 0);
  }
  if (predict_flags && flags.mode != Mode::kPredict)
    return Usage("flags such as --request and --limit go with --predict; for a pod, use --what-if");
  const bool report = flags.mode == Mode::kInspect || flags.mode == Mode::kList;
  for (const char* name : {"--what-if", "--slot-cpus"}) {
    if (app.count(name) > 0 && !report) return Usage(absl::StrCat(name, " goes with --inspect or --list"));
  }
  if (flags.json && !report && flags.mode != Mode::kPredict)
    return Usage("--output json goes with --inspect, --list or --predict");
  return absl::OkStatus();
}

absl::Status ChooseApi(RawFlags& raw, Flags& flags) {
  ApiConfig& api = raw.api;
  if (!flags.kube_objects.empty() || api.url == "none") {
    return api.url.empty() || api.url == "none" ? absl::OkStatus()
                                                : Usage("give only one of --kube-api and --kube-objects");
  }
  for (const std::string& file : {api.token_file, api.ca_file}) {
    if (!file.empty() && ::access(file.c_str(), R_OK) != 0) return ErrnoError(errno, "read", file);
  }
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");  // NOLINT(concurrency-mt-unsafe): no thread yet.
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");  // NOLINT(concurrency-mt-unsafe)
  const bool in_cluster = host != nullptr && *host != 0;
  for (const auto& [file, name] : {std::pair{&api.token_file, "/token"}, std::pair{&api.ca_file, "/ca.crt"}}) {
    const std::string usual = absl::StrCat(kServiceAccount, name);
    if (file->empty() && in_cluster && ::access(usual.c_str(), R_OK) == 0) *file = usual;
  }
  if (api.url.empty()) {
    if (!in_cluster || api.token_file.empty()) return absl::OkStatus();
    api.url = InClusterUrl(host, port != nullptr ? port : "443");
  }
  api.url = std::string(absl::StripSuffix(api.url, "/"));
  api.owners = !raw.no_owners;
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

absl::Status Interpret(const CLI::App& app, RawFlags& raw, Flags& flags) {
  if (raw.output != "text" && raw.output != "json")
    return Usage(absl::StrCat("--output is text or json, not \"", raw.output, "\""));
  flags.json = raw.output == "json";
  absl::Status status = ChooseMode(app, flags);
  status.Update(ReadDuration("--interval", raw.interval, flags.interval));
  status.Update(ReadDuration("--read-timeout", raw.read_timeout, flags.read_timeout));
  status.Update(ReadDuration("--kube-refresh", raw.kube_refresh, raw.api.refresh));
  status.Update(ReadSize("--max-series", raw.max_series, flags.selection.max_series));
  status.Update(ReadSize("--max-watches", raw.max_watches, flags.max_watches));
  SplitAtCommas(flags.selection.include);
  SplitAtCommas(flags.selection.exclude);
  flags.node_name = Sanitize(flags.node_name);

  const auto listen = ParseListenAddress(raw.listen);
  status.Update(listen.status());
  if (listen.ok()) flags.listen = *listen;
  if (raw.what_if) {
    const auto change = ParseWhatIf(*raw.what_if);
    status.Update(change.status());
    if (change.ok()) flags.what_if = *change;
  }
  if (raw.slot_cpus) {
    flags.slot_size = ParseQuantity(*raw.slot_cpus);
    if (flags.slot_size.value_or(0) == 0) {
      status.Update(
          Usage(absl::StrCat("--slot-cpus: cannot use \"", *raw.slot_cpus, "\"; write it like 1, 0.5 or 500m")));
    }
  }
  if (flags.mode != Flags::Mode::kPredict) status.Update(ChooseApi(raw, flags));
  return status;
}

}  // namespace

absl::StatusOr<Flags> ParseFlags(std::vector<std::string> args) {
  Flags flags;
  RawFlags raw;
  CLI::App app(
      "Shows how many CPUs the program in each container believes it has, and why.\n"
      "Without a one-shot flag it watches the node and serves /metrics, /healthz and /readyz.",
      "cpulens");
  app.get_formatter()->column_width(34);
  app.add_flag("--version")->description("Print the version");
  app.footer(
      "Examples:\n"
      "  cpulens --inspect shop/ignite-0\n"
      "  cpulens --list --what-if weight-formula=quadratic\n"
      "  cpulens --predict jvm@11.0.15 --cgroup v1 --node-cpus 36 --request 1000m");
  DeclareFlags(app, flags, raw);
  std::reverse(args.begin(), args.end());
  try {
    app.parse(args);
  } catch (const CLI::CallForHelp&) {
    flags.text = app.help();
  } catch (const CLI::ParseError& error) {
    return Usage(error.what());
  }
  if (flags.text.empty() && app.count("--version") > 0) flags.text = "cpulens " CPULENS_VERSION "\n";
  if (!flags.text.empty()) {
    flags.mode = Flags::Mode::kPrint;
    return flags;
  }
  if (auto status = Interpret(app, raw, flags); !status.ok()) return status;
  return flags;
}

}  // namespace cpulens
