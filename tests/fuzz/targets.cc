#include "fuzz/targets.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>

#include <stdexcept>

#include "agent/ended_containers.h"
#include "agent/stored.h"
#include "agent/timeline.h"
#include "cgroup/files.h"
#include "cgroup/names.h"
#include "diagnosis/diagnose.h"
#include "exporter/http_server.h"
#include "findings/rules.h"
#include "formats/fix_text.h"
#include "formats/format.h"
#include "formats/images.h"
#include "formats/text/load_text.h"
#include "fuzz/made_up_image.h"
#include "fuzz/made_up_process.h"
#include "host/cpu_list.h"
#include "host/gzip.h"
#include "kube/log_links.h"
#include "kube/manifest.h"
#include "model/phrases.h"
#include "pipeline/pipeline.h"
#include "process/pool_hints.h"
#include "process/proc_files.h"
#include "process/threads.h"
#include "reader/messages.h"
#include "runtimes/detecting.h"
#include "runtimes/images.h"
#include "runtimes/java/perf_data.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"
#include "scenario/explain.h"
#include "sources/manifests/container.h"
#include "sources/splitter.h"
#include "sources/target.h"

namespace cpulens::test {
namespace {

void Require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void DiagnoseUnder(const DetectedRuntime& detected, Limits limits, const std::vector<Pool>& pools = {}) {
  limits.online_cpus = std::max(limits.online_cpus, 8);
  ContainerFacts facts;
  facts.qos = Qos::kBurstable;
  facts.limits = limits;
  facts.pools = pools;
  facts.runtimes = {{detected, {limits, detected.view, {}, detected.affinity_cpus}}};
  for (const Finding& finding : Explain(facts, {}).findings)
    Require(!FixText(finding.fix).empty(), "a finding has a fix");
}

Limits UsualLimits() { return {CgroupVersion::kV2, 100, {Quota{150000, 100000}}, 1, "0-7", 8, 8}; }

void FuzzText(string_view input) {
  const std::string clean = Sanitize(input, 64);
  Require(Sanitize(clean, 128) == clean && !absl::StrContains(clean, '\x1b'), "sanitised text is clean");
  if (const auto list = CpuList::Parse(input))
    Require(CpuList::Parse(list->ToString()) == list, "a CPU list round-trips");
  if (const auto cpus = ParseQuantity(input))
    Require(ParseQuantity(FormatQuantity(*cpus)) == cpus, "a quantity round-trips");
  ParseVersion(input);
  ParseJavaVersion(input);
  ParseRuntime(input).IgnoreError();
  RecogniseImage(input);
  ParseWhatIf(input).IgnoreError();
  ParseListenAddress(input).IgnoreError();
  AcceptsGzip(input);
  ParseSince(input).IgnoreError();
  ResolveTarget(input, {{{"shop", "ignite-0", "app", "abc"}, {7}}}).IgnoreError();
}

void FuzzCgroup(string_view input) {
  Limits limits = UsualLimits();
  limits.quotas[0] = ParseCpuMax(input).value_or(std::nullopt);
  limits.share = ParseShare(input, CgroupVersion::kV2).value_or(std::nullopt);
  DiagnoseUnder({{"jvm", "17.0.3"}}, limits);
  ParseCfsQuota(input).IgnoreError();
  ParseCpuStat(input);
  ParsePressure(input);
  ParsePidList(input).IgnoreError();
  ParseKernelGaps(input, input);
  ParseContainerName(input);
  ContainerPart(input);
  Require(!UnitAround(input).label.empty(), "a unit has a name");
  ParsePodName(input);
}

void FuzzProc(string_view input) {
  ParseProcStat(input);
  ParseMaps(input);
  ParseStackPointer(input);
  ParseEnvironment(input);
  const std::vector<Mount> mounts = ParseMountinfo(input);
  ContainerNameFromMounts(mounts);
  FindCover(mounts, kOnlineListPath);
  CountStatCpus(input);
  for (const auto version : {CgroupVersion::kV1, CgroupVersion::kV2}) {
    Require(ParseView(mounts, input, version, std::nullopt).visible_ancestors >= 0, "a view has no negative depth");
  }
}

// Runs every detector on it under each name that one looks for, and follows what they find to a diagnosis.
void DetectUnderEveryName(MadeUpProcess& process) {
  const std::vector<std::pair<std::string, std::string>> disguises = {{"/app", ""},
                                                                      {"/bin/java", "/jdk/lib/server/libjvm.so"},
                                                                      {"/bin/java", "/jdk/lib/default/libj9vm29.so"},
                                                                      {"/app", "/libcoreclr.so"},
                                                                      {"/bin/python3", "/libgomp.so"},
                                                                      {"/bin/node", "/libopenblas.so"},
                                                                      {"/erts-14.2/bin/beam.smp", ""},
                                                                      {"/site/ray/core/raylet", ""},
                                                                      {"/sbin/nginx", ""},
                                                                      {"/sbin/haproxy", ""},
                                                                      {"/bin/envoy", ""},
                                                                      {"/bin/bun", ""}};
  for (const auto& [executable, library] : disguises) {
    process.executable = {executable, false, 0x400000};
    process.mappings = {{library, false, 0x400000}};
    for (const Detected& found : Detect(process).found) {
      DetectedRuntime detected{found.runtime};
      if (const auto observe = KindOf(found.runtime).observe) detected.observed = observe(process, found);
      const auto sent = DecodeResult(EncodeResult({.process_facts = {.detected_runtimes = {detected}}}));
      Require(sent.ok() && sent->process_facts.detected_runtimes.at(0) == detected,
              "what a reader finds reaches the agent");
      DiagnoseUnder(detected, UsualLimits());
    }
  }
}

// Lines: a version, then words that serve as arguments and as variables, and as the content of every file.
void FuzzLaunch(string_view input) {
  const string_view version = TakeUntil(input, '\n');
  MadeUpProcess process;
  Launch& launch = process.launch;
  for (string_view rest = input; !rest.empty();) launch.args.emplace_back(TakeUntil(rest, '\n'));
  process.parent_arguments = process.child_titles = launch.env = launch.args;
  process.title = absl::StrCat("nginx: master process ", input);
  process.files[""] = std::string(input);
  DetectUnderEveryName(process);

  launch.read_file = [input](string_view) { return std::string(input); };
  for (const RuntimeKind& kind : AllKinds()) {
    Runtime runtime = MakeRuntime(kind.names.id, version, "");
    Configure(launch, runtime);
    DiagnoseUnder({runtime}, UsualLimits());
  }
}

File InMemory(string_view input) {
  Fd memory(::memfd_create("input", MFD_CLOEXEC));
  Require(::write(memory.get(), input.data(), input.size()) == std::ssize(input), "the input fits in memory");
  return File::FromOpenFd(std::move(memory), "input").value();
}

void FuzzElf(string_view input) {
  const File file = InMemory(input);
  MadeUpProcess process;
  process.binary = &file;
  process.title = "nginx: master process";
  DetectUnderEveryName(process);
}

void FuzzPerfData(string_view input) { ParsePerfData(input).IgnoreError(); }

void FuzzLogLink(string_view input) {
  const string_view name = TakeUntil(input, '\n');
  if (const auto link = ParseLogLink(name, input))
    Require(Sanitize(link->pod, 512) == link->pod, "a pod's name is clean");
}

void FuzzKubeObjects(string_view input) {
  Cluster cluster{&KnownNames()};
  if (!ParseObjects(input, cluster).ok()) {
    cluster = {&KnownNames()};
    if (!ParsePodPage(std::string(input), cluster).ok()) cluster = {&KnownNames()};
  }
  if (auto event = ParsePodEvent(input, &KnownNames()); event.ok()) {
    if (const std::optional<Pod>& pod = event->pod) cluster.pods.push_back(*pod);
  }
  for (const Pod& pod : cluster.pods) {
    Require(PodRequest(pod) >= 0 && PodLimit(pod) >= 0, "sums do not overflow");
    ContainerFacts facts;
    facts.limits = UsualLimits();
    facts.manifest = ResolveManifest(cluster, pod, pod.containers.at(0).name, absl::ZeroDuration());
    Diagnose(facts);
    facts.identity.container = "app";
    const auto replayed = RecordingDecoder(DecodeDetails, true).Read(EncodeRecording({.containers = {{facts}}}));
    const auto& containers = std::get<Recording>(replayed.value()).containers;
    Require(containers.size() == 1 && containers[0].facts.manifest == facts.manifest, "any manifest can be recorded");
  }
}

WrittenFiles ParsePatches(string_view patches) {
  return ParseWorkloads(patches, {KnownNames(), 8000}, [](const WrittenContainer&) {});
}

void RequireOnlyText(string_view report) {
  Require(report.find_first_of("\x1b\r") == std::string::npos, "an input's text stays text");
}

void WriteInEveryFormat(Pipeline&& pipeline, const Gaps& gaps = {}) {
  const Result result = std::move(pipeline).Finish({.gaps = gaps}).value();
  for (const Format* format : AllFormats()) {
    if (format->only_for && format->only_for != result.layout) continue;
    std::string text;
    format->write(result, {}, [&](string_view piece) { absl::StrAppend(&text, piece); });
    RequireOnlyText(text);
    if (format->name != string_view("patch")) continue;
    const WrittenFiles again = ParsePatches(text);
    Require(again.errors.empty(), "patches are YAML");
    Require(result.layout != Layout::kReview || again.skipped.empty(), "a manifest's patches are Kubernetes objects");
  }
}

void CheckManifests(string_view manifests, ImageCatalog& images, ImageMap stated = {}) {
  ContainerDescriber describer({.node = {.node_cpus = 8, .cpuset = CpuList::First(8)}, .stated = std::move(stated)},
                               images);
  Pipeline pipeline({.layout = Layout::kReview});
  const WrittenFiles files = ParseWorkloads(manifests, {KnownNames(), 8000}, [&](const WrittenContainer& container) {
    pipeline.TakeDescribed(describer.Describe(container));
  });
  const std::vector<ImageEntry> learned = describer.Learned();
  Require(ImageMap::Parse(ConfigText(learned)).ok(), "what was learned can be read");
  WriteInEveryFormat(std::move(pipeline), {.unknown = files.unknown, .skipped = files.skipped, .learned = learned});
}

constexpr const char* kPodOfApp =
    "{kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: app, resources: {limits: {cpu: 2}}}]}}";

void FuzzManifests(string_view input) {
  ImageCatalog images;
  CheckManifests(input, images);
}

void FuzzImageMap(string_view input) {
  ImageCatalog images;
  if (auto stated = ImageMap::Parse(input); stated.ok()) CheckManifests(kPodOfApp, images, *std::move(stated));
}

void FuzzImageArchive(string_view input) {
  ImageCatalog images;
  if (const auto store = ImageStore::OfArchive(InMemory(input)); store.ok() && images.AddStore(*store, "app").ok())
    CheckManifests(kPodOfApp, images);
}

// No change of a tar header keeps its checksum, so here the input is what an archive is made of.
void FuzzImage(string_view input) { FuzzImageArchive(MadeUpImage(input)); }

// As state.json, and as the lines of state.jsonl.gz.
void FuzzState(string_view input) {
  StoredContainers stored = DecodeStateFormat1(input, "boot").value_or(StoredContainers());
  const auto take = [&](const JournalHeader& /*header*/, const JsonIn& line, string_view /*text*/) {
    DecodeStateLine(line, stored);
  };
  for (const std::string& bytes : {std::string(input), Gzip(input)})
    DecodeJournal(bytes, kStateFormat, take).IgnoreError();
  for (const auto& [path, container] : stored) {
    StoredContainers again;
    JsonParser().Parse(WriteJson([&one = container](JsonOut out) { EncodeStoredContainer("/x", one, 0, out); }),
                       {.cleans_text = true}, [&](const JsonIn& line) { DecodeStateLine(line, again); });
    Require(again.at("/x").history == container.history, "a history round-trips");
    for (const Moment& moment : Timeline(container.history.timeline).Moments())
      DiagnoseUnder({{"jvm", "17.0.3"}}, moment.limits);
  }
}

// The lines of day.jsonl.gz.
void FuzzDay(string_view input) {
  StoredDay day;
  DecodeJournal(Gzip(input), kDayFormat, [&](const JournalHeader& /*header*/, const JsonIn& line, string_view text) {
    ApplyDayLine(line, text, day);
  }).IgnoreError();
  EndedContainers ended;
  for (const auto& [key, steps] : day.steps) steps.Since();
  for (const auto& [key, text] : day.containers) {
    RememberedContainer container = DecodeContainerLine(text);
    container.recorded.past.ended = container.recorded.past.ended.value_or(absl::UnixEpoch());
    ended.Add(std::move(container));
  }
  Require(ended.Unpack().size() == ended.entries().size(), "what was read can be stored");
  DescribeCoverage(day.coverage, absl::UnixEpoch(), kRetention);
}

void ReplayInEveryForm(const Recording& recording, const Filter& filter, const std::optional<WhatIf>& change) {
  for (const Layout layout : {Layout::kExplanation, Layout::kList}) {
    Pipeline pipeline({.layout = layout, .ranking = Ranking::kWorstContainerFirst, .filter = filter, .change = change});
    pipeline.TakeNode({}, recording);
    WriteInEveryFormat(std::move(pipeline));
  }
  Snapshot snapshot{.node = {recording.node}, .health = recording.health};
  for (const auto& [facts, counters, load, pids, past] : recording.containers)
    snapshot.containers.push_back({std::make_shared<const ContainerReport>(Diagnose(facts)), counters, load});
  RequireOnlyText(ScrapeRenderer({}).Render(snapshot));
}

void FuzzRecording(string_view input) {
  std::optional<WhatIf> change;
  if (input.size() % 2 == 0) change = *ParseWhatIf(input.size() % 4 == 0 ? "cgroup=v2,node-cpus=96" : "limit=2");
  const Filter filter{.since = absl::StrContains(input, "coverage") ? std::optional(kRetention) : std::nullopt};
  Pipeline audit({Layout::kWorkloads, Ranking::kWorstWorkloadFirst, filter, change, 1000, true, true});
  RecordingDecoder decoder(DecodeDetails, true);
  DocumentSplitter splitter([&](const absl::StatusOr<string_view>& text) {
    auto document = decoder.Read(text.value());
    auto* recording = document.ok() ? std::get_if<Recording>(&*document) : nullptr;
    if (recording == nullptr) return RequireOnlyText(NodeOfTorn(*text));
    ReplayInEveryForm(*recording, filter, change);
    audit.TakeNode({"-", text->size()}, std::move(*recording));
  });
  splitter.Add(input);
  splitter.Finish();
  WriteInEveryFormat(std::move(audit));
}

void FuzzWire(string_view input) {
  DecodeRequests(input).IgnoreError();
  const auto result = DecodeResult(input);
  if (!result.ok()) return;
  for (const DetectedRuntime& detected : result->process_facts.detected_runtimes)
    DiagnoseUnder(detected, UsualLimits(), result->process_facts.pools);
}

// Each line is the name of a few threads, the file that started them, an argument and a variable.
void FuzzThreads(string_view input) {
  std::vector<NamedThread> threads;
  Launch launch;
  for (size_t lines = 0; !input.empty() && lines < kMaxPools; ++lines) {
    const std::string& line = launch.args.emplace_back(TakeUntil(input, '\n'));
    const ThreadStart start{line.size() % 2 == 0 ? "" : LibraryName(line)};
    for (size_t i = 0; i <= line.size() % 12; ++i)
      threads.push_back(
          {.id = static_cast<int>(threads.size()), .name = line.substr(0, kMaxTaskNameBytes), .start = start});
  }
  launch.env = launch.args;
  const PoolHints hints = FindPoolHints(launch.args.empty() ? "" : launch.args.front(), launch);
  ProcessFacts process_facts;
  size_t grouped = 0;
  for (const ThreadGroup& group : GroupThreadsByStart(threads)) {
    Pool pool{.name = group.name,
              .size = static_cast<int>(group.ids.size()),
              .owners = {{"rust", 0}},
              .library = group.start.library};
    ApplyHints(hints, {}, ReadWorkerTitle(launch.args).maker, pool);
    process_facts.pools.push_back(std::move(pool));
    grouped += group.ids.size();
  }
  Require(grouped == threads.size(), "each thread is in one group");
  const auto sent = DecodeResult(EncodeResult({.process_facts = process_facts}));
  Require(sent.ok() && sent->process_facts == process_facts, "a pool of any name reaches the agent");
  DiagnoseUnder({{"rust"}}, UsualLimits(), process_facts.pools);
}

std::string PathOfGlibc() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&::gnu_get_libc_version), &library);
  return library.dli_fname;
}

// The input is a process's memory from address 0. Above it lie two files.
void FuzzThreadStarts(string_view input) {
  constexpr uint64_t kCode = 1 << 20;
  static const File kLibc = Dir::Open("/").value().OpenUntrusted(PathOfGlibc()).value();
  for (const char* libc : {"/lib/libc.so.6", "/lib/ld-musl-x86_64.so.1"}) {
    MadeUpProcess process;
    process.binary = &kLibc;
    process.low_memory = std::string(input);
    process.mappings = {{.path = libc},
                        {.path = "/lib/libstdc++.so.6", .spans = {{kCode, 2 * kCode, true}}},
                        {.path = "/lib/libapp.so", .spans = {{2 * kCode, 3 * kCode, true}, {1, 4096, false}}}};
    ThreadStartReader reader;
    for (const int thread : {8, 64, 4000}) {
      const auto start = reader.Read(process, thread);
      Require(!start || start->library == "libstdc++" || start->library == "libapp", "only a mapped file is named");
    }
  }
}

void FuzzLoad(string_view input) {
  for (const auto& [container, samples] : DecodeLoad(input, "boot")) {
    if (samples.empty()) continue;
    const Load load = MeasureLoad(samples, 60);
    Require(load.throttled_ratio.value_or(0) <= 1, "no more periods are throttled than there are");
    DescribeLoad(load);
    DescribeWindow(load);
  }
}

}  // namespace

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> kTargets = {{"text", FuzzText},
                                                             {"cgroup", FuzzCgroup},
                                                             {"proc", FuzzProc},
                                                             {"launch", FuzzLaunch},
                                                             {"elf", FuzzElf},
                                                             {"state", FuzzState},
                                                             {"day", FuzzDay},
                                                             {"perfdata", FuzzPerfData},
                                                             {"log_link", FuzzLogLink},
                                                             {"kube", FuzzKubeObjects},
                                                             {"wire", FuzzWire},
                                                             {"threads", FuzzThreads},
                                                             {"thread_starts", FuzzThreadStarts},
                                                             {"load", FuzzLoad},
                                                             {"manifests", FuzzManifests},
                                                             {"image", FuzzImage},
                                                             {"image_archive", FuzzImageArchive},
                                                             {"image_map", FuzzImageMap},
                                                             {"recording", FuzzRecording}};
  return kTargets;
}

}  // namespace cpulens::test
