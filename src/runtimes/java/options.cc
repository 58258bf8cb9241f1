#include "runtimes/java/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>

#include "runtimes/configuring.h"

namespace cpulens {
namespace {

struct Origin {
  const char* place;
  bool is_variable = false;
};

struct JavaOption {
  std::string text;
  Origin origin;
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

// JAVA_TOOL_OPTIONS or a VMOptionsFile: blanks separate, and quotes group.
std::vector<std::string> SplitJavaOptions(string_view text) { return SplitJavaWords(text, false); }

// An @argfile also has comments, and escapes inside quotes.
std::vector<std::string> SplitJavaArgFile(string_view text) { return SplitJavaWords(text, true); }

// Gathers a JVM's options in the order in which it applies them.
class JavaOptionList {
 public:
  explicit JavaOptionList(const Launch& launch) : launch_(launch) {}

  void AddVariable(const char* name) {
    for (auto& word : SplitJavaOptions(launch_.Env(name).value_or(""))) Add(std::move(word), {name, true});
  }

  // Words of the `java` launcher. They end at the main class, jar or module.
  void AddLauncherWords(const std::vector<std::string>& words, Origin origin, bool arg_files) {
    for (const std::string& word : words) {
      if (main_seen_) return;
      if (arg_files && !arg_files_off_ && word.size() > 1 && word[0] == '@' && word[1] != '@') {
        for (const auto& inner : SplitJavaArgFile(ReadFile(word.substr(1)))) AddLauncherWord(inner, {"an @argfile"});
      } else {
        AddLauncherWord(word, origin);
      }
    }
  }

  std::vector<JavaOption> Finish() {
    std::vector<JavaOption> all;
    if (!flags_file_.empty()) {
      for (const auto& flag : SplitJavaArgFile(ReadFile(flags_file_))) all.push_back({"-XX:" + flag, {"a Flags file"}});
    }
    all.insert(all.end(), options_.begin(), options_.end());
    return all;
  }

  bool used_files() const { return files_ > 0; }
  bool complete() const { return launch_.env_known && !unreadable_; }

 private:
  void AddLauncherWord(const std::string& word, Origin origin) {
    if (main_seen_ || std::exchange(value_follows_, false)) return;
    if (!word.starts_with('-') || word == "-m" || word == "--module" || word.starts_with("--module=")) {
      main_seen_ = true;
      return;
    }
    if (word == "--disable-@files") arg_files_off_ = true;
    value_follows_ = IsOneOf(word, {"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path",
                                    "--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads",
                                    "--patch-module", "--enable-native-access", "--source"});
    Add(word, origin);
  }

  void Add(std::string option, Origin origin) {
    string_view path = option;
    if (absl::ConsumePrefix(&path, "-XX:VMOptionsFile=") || absl::ConsumePrefix(&path, "-Xoptionsfile=")) {
      for (auto& word : SplitJavaOptions(ReadFile(path))) options_.push_back({std::move(word), {"an options file"}});
    } else if (absl::ConsumePrefix(&path, "-XX:Flags=")) {
      flags_file_ = std::string(path);
    } else {
      options_.push_back({std::move(option), origin});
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

void ApplySwitch(string_view name, bool on, JavaOptions& options) {
  constexpr std::array<std::pair<const char*, Collector>, 6> kCollectors = {
      {{"UseSerialGC", Collector::kSerial},
       {"UseParallelGC", Collector::kParallel},
       {"UseG1GC", Collector::kG1},
       {"UseConcMarkSweepGC", Collector::kCms},
       {"UseZGC", Collector::kZ},
       {"UseShenandoahGC", Collector::kShenandoah}}};
  if (name == "UseContainerSupport") options.container_support = on;
  if (name == "UseContainerCpuShares") options.use_shares = on;
  if (name == "PreferContainerQuotaForCPUCount") options.prefer_quota = on;
  for (const auto& [flag, collector] : kCollectors) {
    if (on && name == flag) options.collector = collector;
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

void ApplyJavaOption(const JavaOption& option, JavaOptions& options, Runtime& runtime) {
  string_view text = option.text;
  if (TunesCompilers(text)) options.compilers_tuned = true;
  if (absl::ConsumePrefix(&text, "-XX:ActiveProcessorCount=")) {
    runtime.override.reset();  // 0 and -1 mean automatic.
    if (const auto count = ParseJavaCount(text)) {
      runtime.override = {*count, "-XX:ActiveProcessorCount", option.origin.place, option.origin.is_variable};
    }
  } else if (absl::ConsumePrefix(&text, "-XX:ParallelGCThreads=")) {
    if (const auto count = ParseJavaCount(text)) options.gc_threads = count;
  } else if (absl::ConsumePrefix(&text, "-Djava.util.concurrent.ForkJoinPool.common.parallelism=")) {
    options.fork_join = ParseCount(text).value_or(0);
  } else if (absl::StartsWith(text, "-XX:+") || absl::StartsWith(text, "-XX:-")) {
    ApplySwitch(text.substr(5), text[4] == '+', options);
  }
}

}  // namespace

JavaOptions ReadJavaOptions(const Launch& launch, const JavaSources& sources, Runtime& runtime) {
  JavaOptionList list(launch);
  for (const char* variable : sources.variables) list.AddVariable(variable);
  if (sources.launcher != JavaLauncher::kNone) {
    if (sources.since_java9) {
      list.AddLauncherWords(SplitJavaOptions(launch.Env("JDK_JAVA_OPTIONS").value_or("")), {"JDK_JAVA_OPTIONS", true},
                            true);
    }
    list.AddLauncherWords(launch.args, {"the command line"}, sources.since_java9);
  }
  list.AddVariable("_JAVA_OPTIONS");
  std::vector<JavaOption> given = list.Finish();

  // The JVM's own record has lost the quoting, so -Dx="a -XX:b" would mislead. It is the better source only where
  // the words cannot be read, may have changed since, or were not the launcher's.
  const bool words_in_doubt =
      !list.complete() || list.used_files() || sources.launcher != JavaLauncher::kJava || launch.env.empty();
  if (sources.recorded && words_in_doubt) {
    std::vector<JavaOption> from_record;
    for (auto& word : SplitJavaOptions(*sources.recorded)) {
      const auto same = std::find_if(given.rbegin(), given.rend(), [&](const auto& o) { return o.text == word; });
      from_record.push_back({std::move(word), same == given.rend() ? Origin{"the JVM's options"} : same->origin});
    }
    given = std::move(from_record);
  } else if (!list.complete()) {
    runtime.overrides_unknown = true;
  }
  JavaOptions options{.tool_options_set = launch.Env("JAVA_TOOL_OPTIONS").has_value()};
  for (const JavaOption& option : given) ApplyJavaOption(option, options, runtime);
  return options;
}

std::string DescribeForkJoin(const JavaOptions& options, int cpus) {
  return absl::StrCat("ForkJoin pool of ", options.fork_join.value_or(std::max(1, cpus - 1)));
}

Edit SetActiveProcessorCount(const Runtime& runtime, const JavaOptions& options, int cpus) {
  const auto option = [](int count) { return absl::StrCat("-XX:ActiveProcessorCount=", count); };
  if (!runtime.override) return AddToolOptions(options, option(cpus));
  return SetArgument{runtime.override->place, option(cpus), option(runtime.override->cpus)};
}

Edit AddToolOptions(const JavaOptions& options, std::string words) {
  if (options.tool_options_set) return AppendToEnv{"JAVA_TOOL_OPTIONS", std::move(words)};
  return SetEnv{"JAVA_TOOL_OPTIONS", std::move(words)};
}

}  // namespace cpulens
