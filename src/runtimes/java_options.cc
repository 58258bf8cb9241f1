#include "runtimes/java_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>

#include "runtimes/counting.h"

namespace cpulens {
namespace {

struct JavaOption {
  std::string text;
  const char* place;
};

bool IsOneOf(string_view word, std::initializer_list<string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::vector<std::string> SplitJavaWords(string_view text, bool arg_file) {
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = 0;
  const auto finish = [&] {
    if (word) words.push_back(*std::exchange(word, std::nullopt));
    quote = 0;
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 ? absl::ascii_isspace(c) : arg_file && (c == '\n' || c == '\r')) {
      finish();
    } else if (quote == 0 && arg_file && c == '#') {
      word.reset();
      i = std::min(text.find_first_of("\r\n", i), text.size());
    } else if (quote != 0 && arg_file && c == '\\' && i + 1 < text.size()) {
      const bool continues = text[i + 1] == '\n' || text[i + 1] == '\r';
      if (!continues) word->push_back(text[++i]);
      while (continues && i + 1 < text.size() && absl::ascii_isspace(text[i + 1])) ++i;
    } else {
      if (!word) word.emplace();
      if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = quote == 0 ? c : '\0';
      } else {
        word->push_back(c);
      }
    }
  }
  finish();
  return words;
}

// Gathers a JVM's options in the order in which it applies them.
class JavaOptionList {
 public:
  explicit JavaOptionList(const Launch& launch) : launch_(launch) {}

  void AddVariable(const char* name) {
    for (auto& word : SplitJavaOptions(launch_.Env(name).value_or(""))) Add(std::move(word), name);
  }

  // Words of the `java` launcher. They end at the main class, jar or module.
  void AddLauncherWords(const std::vector<std::string>& words, const char* place, bool arg_files) {
    for (const std::string& word : words) {
      if (main_seen_) return;
      if (arg_files && !arg_files_off_ && word.size() > 1 && word[0] == '@' && word[1] != '@') {
        for (const auto& inner : SplitJavaArgFile(ReadFile(word.substr(1)))) AddLauncherWord(inner, "an @argfile");
      } else {
        AddLauncherWord(word, place);
      }
    }
  }

  std::vector<JavaOption> Finish() {
    std::vector<JavaOption> all;
    if (!flags_file_.empty()) {
      for (const auto& flag : SplitJavaArgFile(ReadFile(flags_file_))) all.push_back({"-XX:" + flag, "a Flags file"});
    }
    all.insert(all.end(), options_.begin(), options_.end());
    return all;
  }

  bool used_files() const { return files_ > 0; }
  bool complete() const { return launch_.env_known && !unreadable_; }

 private:
  void AddLauncherWord(const std::string& word, const char* place) {
    if (main_seen_ || std::exchange(value_follows_, false)) return;
    if (!word.starts_with('-') || word == "-m" || word == "--module" || word.starts_with("--module=")) {
      main_seen_ = true;
      return;
    }
    if (word == "--disable-@files") arg_files_off_ = true;
    value_follows_ = IsOneOf(word, {"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path",
                                    "--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads",
                                    "--patch-module", "--enable-native-access", "--source"});
    Add(word, place);
  }

  void Add(std::string option, const char* place) {
    string_view path = option;
    if (absl::ConsumePrefix(&path, "-XX:VMOptionsFile=") || absl::ConsumePrefix(&path, "-Xoptionsfile=")) {
      for (auto& word : SplitJavaOptions(ReadFile(path))) options_.push_back({std::move(word), "an options file"});
    } else if (absl::ConsumePrefix(&path, "-XX:Flags=")) {
      flags_file_ = std::string(path);
    } else {
      options_.push_back({std::move(option), place});
    }
  }

  std::string ReadFile(string_view path) {
    constexpr int kMostFiles = 16;
    auto text = ++files_ <= kMostFiles && launch_.read_file ? launch_.read_file(path) : std::nullopt;
    unreadable_ = unreadable_ || !text;
    return text.value_or("");
  }

  const Launch& launch_;
  std::vector<JavaOption> options_;
  std::string flags_file_;
  int files_ = 0;
  bool unreadable_ = false;
  bool main_seen_ = false;
  bool value_follows_ = false;
  bool arg_files_off_ = false;
};

// HotSpot also takes hexadecimal and a size suffix.
std::optional<int> ParseJavaCount(string_view text) {
  int value = 0;
  if (absl::StartsWithIgnoreCase(text, "0x")) {
    return absl::SimpleHexAtoi(text, &value) ? ParseCount(absl::StrCat(value)) : std::nullopt;
  }
  if (!absl::ConsumeSuffix(&text, "k") && !absl::ConsumeSuffix(&text, "K")) return ParseCount(text);
  return ParseCount(absl::StrCat(int64_t{1024} * ParseCount(text).value_or(0)));
}

void ApplySwitch(string_view name, bool on, Runtime& runtime) {
  constexpr std::array<std::pair<const char*, Collector>, 6> kCollectors = {
      {{"UseSerialGC", Collector::kSerial},
       {"UseParallelGC", Collector::kParallel},
       {"UseG1GC", Collector::kG1},
       {"UseConcMarkSweepGC", Collector::kCms},
       {"UseZGC", Collector::kZ},
       {"UseShenandoahGC", Collector::kShenandoah}}};
  if (name == "UseContainerSupport") runtime.traits[trait::kContainerSupport] = on ? 1 : 0;
  if (name == "UseContainerCpuShares") runtime.traits[trait::kUseShares] = on ? 1 : 0;
  if (name == "PreferContainerQuotaForCPUCount") runtime.traits[trait::kPreferQuota] = on ? 1 : 0;
  for (const auto& [flag, collector] : kCollectors) {
    if (on && name == flag) runtime.traits[trait::kCollector] = static_cast<int>(collector);
  }
}

// With any of these, the number of compiler threads says nothing about the CPUs.
bool TunesCompilers(string_view option) {
  if (IsOneOf(option, {"-Xint", "-client"})) return true;
  constexpr std::array kWords = {"CICompilerCount", "Tiered",          "CodeCacheSize",     "JVMCI",
                                 "UseCompiler",     "CompilationMode", "ServerClassMachine"};
  return absl::StartsWith(option, "-XX:") && option != "-XX:+TieredCompilation" &&
         std::any_of(kWords.begin(), kWords.end(), [&](const char* word) { return absl::StrContains(option, word); });
}

void ApplyJavaOption(const JavaOption& option, Runtime& runtime) {
  string_view text = option.text;
  if (TunesCompilers(text)) runtime.traits[trait::kCompilersTuned] = 1;
  if (absl::ConsumePrefix(&text, "-XX:ActiveProcessorCount=")) {
    runtime.override.reset();  // 0 and -1 mean automatic.
    if (const auto count = ParseJavaCount(text)) runtime.override = {*count, "-XX:ActiveProcessorCount", option.place};
  } else if (absl::ConsumePrefix(&text, "-XX:ParallelGCThreads=")) {
    if (const auto count = ParseJavaCount(text)) runtime.traits[trait::kGcThreads] = *count;
  } else if (absl::ConsumePrefix(&text, "-Djava.util.concurrent.ForkJoinPool.common.parallelism=")) {
    runtime.traits[trait::kForkJoin] = ParseCount(text).value_or(0);
  } else if (absl::StartsWith(text, "-XX:+") || absl::StartsWith(text, "-XX:-")) {
    ApplySwitch(text.substr(5), text[4] == '+', runtime);
  }
}

}  // namespace

std::vector<std::string> SplitJavaOptions(string_view text) { return SplitJavaWords(text, false); }
std::vector<std::string> SplitJavaArgFile(string_view text) { return SplitJavaWords(text, true); }

void ConfigureJava(const Launch& launch, const std::vector<const char*>& variables, bool has_java9_sources,
                   Runtime& runtime) {
  const auto launcher = launch.Build(kJavaLauncher);
  JavaOptionList list(launch);
  for (const char* variable : variables) list.AddVariable(variable);
  if (launcher != "none") {
    if (has_java9_sources) {
      list.AddLauncherWords(SplitJavaOptions(launch.Env("JDK_JAVA_OPTIONS").value_or("")), "JDK_JAVA_OPTIONS", true);
    }
    list.AddLauncherWords(launch.args, "the command line", has_java9_sources);
  }
  list.AddVariable("_JAVA_OPTIONS");
  std::vector<JavaOption> options = list.Finish();

  // The JVM's own record has lost the quoting, so -Dx="a -XX:b" would mislead. It is the better source only where
  // the words cannot be read, may have changed since, or were not the launcher's.
  const auto recorded = launch.Build(kRecordedOptions);
  if (recorded && (!list.complete() || list.used_files() || launcher || launch.env.empty())) {
    std::vector<JavaOption> from_record;
    for (auto& word : SplitJavaOptions(*recorded)) {
      const auto same = std::find_if(options.rbegin(), options.rend(), [&](const auto& o) { return o.text == word; });
      from_record.push_back({std::move(word), same == options.rend() ? "the JVM's options" : same->place});
    }
    options = std::move(from_record);
  } else if (!list.complete()) {
    runtime.overrides_unknown = true;
  }
  for (const JavaOption& option : options) ApplyJavaOption(option, runtime);
  if (launch.Env("JAVA_TOOL_OPTIONS")) runtime.traits[trait::kToolOptionsSet] = 1;
}

std::string ActiveProcessorCountFix(const Runtime& runtime, int cpus) {
  const std::string option = absl::StrCat("-XX:ActiveProcessorCount=", cpus);
  if (!runtime.override) return ToolOptionsFix(runtime, option);
  return absl::StrCat("In ", runtime.override->place, ", replace -XX:ActiveProcessorCount=", runtime.override->cpus,
                      " with:\n  ", option);
}

std::string ToolOptionsFix(const Runtime& runtime, string_view options) {
  if (!runtime.Has(trait::kToolOptionsSet)) return SetEnvFix("JAVA_TOOL_OPTIONS", options);
  return absl::StrCat("Append to the container's JAVA_TOOL_OPTIONS:\n  ", options);
}

}  // namespace cpulens
