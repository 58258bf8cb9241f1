#include "sources/manifests/written_launch.h"

#include <absl/algorithm/container.h>

#include "runtimes/inputs.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"

namespace cpulens {
namespace {

// Unseen text is no setting, unless it stands where the option's value belongs. Alone it stands for some other option.
Words SettleUnseen(Words words, const char* option) {
  for (size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i];
    const bool is_value = option != nullptr && (absl::StrContains(word, option) || (i > 0 && words[i - 1] == option));
    if (is_value) std::replace(word.begin(), word.end(), kUnseenText, kUnknownText);
    if (word.starts_with(kUnseenText)) word.insert(0, "-");
  }
  return words;
}

// Unknown text does no harm as the value of some other option, as in -Dpassword=$(SECRET).
bool HidesASetting(const Words& words, const char* option) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (!absl::StrContains(words[i], kUnknownText)) continue;
    const string_view known = string_view(words[i]).substr(0, words[i].find(kUnknownText));
    if (known.empty() || option == nullptr || absl::StrContains(known, option) || (i > 0 && words[i - 1] == option))
      return true;
    if (!absl::StrContains(known, '=') && !absl::StrContains(known, '/')) return true;
  }
  return false;
}

class LaunchWriter {
 public:
  LaunchWriter(const WrittenContainer& container, const LaunchBasis& basis, Runtime& runtime)
      : container_(container),
        basis_(basis),
        env_(basis.env ? *basis.env : container.env),
        runtime_(runtime),
        reads_(KindOf(runtime).reads),
        command_line_(absl::StrJoin(container.command, " ")) {}

  std::vector<std::string> Configure() {
    launch_.build = basis_.build;
    for (const std::string& word : SettleUnseen(basis_.args, reads_.option)) launch_.args.push_back(Plain(word));
    launch_.read_file = [this](string_view path) { return ReadFile(std::string(path)); };
    for (const char* name : reads_.variables) AddVariable(name);
    if (basis_.seen != nullptr) AddTheImagesOwn(basis_.seen->of_image);
    if (basis_.image != nullptr) AddTheImagesOwn(basis_.image->inputs);
    AddServiceVariables(launch_);
    std::vector<std::string> assumptions = cpulens::Configure(launch_, runtime_);
    if (reads_.option != nullptr) FindStrayOption();
    if (basis_.seen != nullptr) DoubtWhatFilesDoNotShow(*basis_.seen);
    if (basis_.image != nullptr && basis_.image->setting != nullptr) FindOwnSetting(*basis_.image);
    if (!certain_doubt_.empty()) runtime_.overrides_unknown = true;
    return assumptions;
  }

  const std::string& doubt() const {
    return runtime_.overrides_unknown && certain_doubt_.empty() ? variable_doubt_ : certain_doubt_;
  }

  // The Secrets that could have changed its count.
  std::set<std::string> Secrets() const {
    std::set<std::string> secrets;
    const bool any_unseen = has_unseen_ || absl::StrContains(absl::StrJoin(basis_.args, ""), kUnseenText);
    for (const auto& [prefix, secret] : env_.secret_ends) {
      const auto may_set = [&start = prefix](string_view name) { return absl::StartsWith(name, start); };
      if (any_unseen || absl::c_any_of(reads_.variables, may_set)) secrets.insert(secret);
    }
    if (!any_unseen) return secrets;
    for (const auto& [name, secret] : env_.from_secrets) secrets.insert(secret);
    return secrets;
  }

  bool asks_nproc() const { return asks_nproc_; }

 private:
  std::string Plain(const std::string& text) {
    asks_nproc_ = asks_nproc_ || absl::StrContains(text, kCountedText);
    return WithoutCountMarks(text);
  }

  void AddTheImagesOwn(const Inputs& inputs) {
    const bool keeps_args = basis_.seen != nullptr ? container_.command.empty() : !container_.replaces_entrypoint;
    if (keeps_args && !container_.ray)
      launch_.args.insert(launch_.args.begin(), inputs.args.begin(), inputs.args.end());
    for (const auto& [name, words] : inputs.variables) {
      if (name != kServiceVariable && !launch_.Env(name) && launch_.Knows(name))
        launch_.env.push_back(absl::StrCat(name, "=", absl::StrJoin(words, " ")));
    }
  }

  void FindOwnSetting(const KnownImage& image) {
    const auto has_it = [&](string_view text) { return image.NamesSetting(text); };
    bool found = has_it(command_line_);
    for (const auto& [name, value] : env_.values) found = found || has_it(name) || has_it(value);
    for (const WrittenMount& mount : container_.mounts) {
      if (mount.data != nullptr)
        found = found || absl::c_any_of(*mount.data, [&](auto& one) { return has_it(RawText(one)); });
    }
    if (found)
      certain_doubt_ =
          absl::StrCat("It has a setting of its own for the count, with \"", image.setting, "\" in its name");
  }

  void DoubtWhatFilesDoNotShow(const SeenRuntime& seen) {
    if (seen.chose_itself) {
      certain_doubt_ = "In the recording the program chose its own count";
    } else if (!seen.unshown.empty() && !runtime_.override && certain_doubt_.empty()) {
      certain_doubt_ = absl::StrCat("In the recording it has ", seen.unshown, ", which the files do not show");
    }
  }

  void AddVariable(const std::string& name) {
    std::string value = env_.Find(name).value_or("");
    if (!env_.values.contains(name) && value != std::string(1, kUnknownText)) value.clear();
    if (absl::StrContains(value, kUnseenText)) {
      has_unseen_ = true;
      value = HoldsCount(KindOf(runtime_), name)
                  ? std::string(1, kUnknownText)
                  : absl::StrJoin(SettleUnseen(absl::StrSplit(value, ' '), reads_.option), " ");
    }
    if (env_.values.contains(name)) launch_.env.push_back(absl::StrCat(name, "=", Plain(value)));
    if (absl::StartsWith(Mention(command_line_, name), name + "=") && env_.Find(name) == container_.env.Find(name)) {
      certain_doubt_ = absl::StrCat("Its command sets ", name);
    } else if (HidesASetting(absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty()), reads_.option)) {
      launch_.unread.insert(name);
      std::erase_if(launch_.env, [&](const std::string& entry) { return entry.starts_with(name + "="); });
      if (!variable_doubt_.empty()) return;
      const auto& open_ends = env_.open_ends;
      const auto end = absl::c_find_if(open_ends, [&](const auto& one) { return name.starts_with(one.first); });
      variable_doubt_ = env_.values.contains(name) || end == open_ends.end()
                            ? absl::StrCat("The value of ", name, " is not in the files")
                            : absl::StrCat(end->second, " is not in the files, and may set ", name);
    }
  }

  // A recording shows what came of a file that the command names.
  std::optional<std::string> ReadFile(const std::string& path) {
    std::optional<std::string> content = container_.FindFile(path);
    if (content && IsKnownText(*content)) return content;
    if (content) {
      certain_doubt_ = "Its configuration comes from a volume that is not in the files";
    } else if (basis_.read_image) {
      if ((content = basis_.read_image(path))) return content;
      certain_doubt_ = "Its configuration is not in the files, or is written when it starts";
    } else if (basis_.seen == nullptr && absl::StrContains(command_line_, path)) {
      certain_doubt_ = "Its command names or writes a configuration that is not in the files";
    }
    return std::nullopt;
  }

  // Only a start script could pass on an option that stands anywhere else.
  void FindStrayOption() {
    const string_view option = reads_.option;
    const Inputs& inputs = runtime_.inputs;
    if (HidesASetting(launch_.args, reads_.option)) certain_doubt_ = "Its command has words that are not in the files";
    const bool in_arguments =
        absl::c_any_of(inputs.args, [&](string_view word) { return absl::StrContains(word, option); });
    if (!in_arguments && !Mention(command_line_, option).empty())
      certain_doubt_ = absl::StrCat("Its command has ", option, " where it may not reach the runtime");

    std::string read = absl::StrJoin(launch_.args, " ");
    for (const auto& [name, words] : inputs.variables) {
      if (!words.empty()) absl::StrAppend(&read, " ", launch_.Env(name).value_or(""));
    }
    for (const auto& [name, value] : env_.values) {
      const bool its_own = absl::c_count(reads_.variables, name) > 0;
      if (!its_own && !absl::StrContains(read, Mention(WithoutCountMarks(value), option)))
        certain_doubt_ = absl::StrCat(Sanitize(name), " has ", option, ", which only a start script would pass on");
    }
  }

  const WrittenContainer& container_;
  const LaunchBasis& basis_;
  const WrittenEnv& env_;
  Runtime& runtime_;
  const Reads& reads_;
  const std::string command_line_;
  Launch launch_;
  std::string variable_doubt_;  // A stronger setting can make it moot.
  std::string certain_doubt_;
  bool has_unseen_ = false;
  bool asks_nproc_ = false;
};

}  // namespace

string_view Mention(string_view text, string_view option) {
  for (size_t at = text.find(option); at != string_view::npos; at = text.find(option, at + 1)) {
    const string_view word = text.substr(at, text.find_first_of(" \t\n\"'", at) - at);
    const bool starts_word = at == 0 || absl::StrContains(" \t\n\"'=", text[at - 1]);
    if (starts_word && (word == option || !absl::ascii_isalpha(word[option.size()]))) return word;
  }
  return "";
}

std::vector<std::string> Launched::Add(Runtime runtime, const WrittenContainer& container, const LaunchBasis& basis) {
  LaunchWriter writer(container, basis, runtime);
  std::vector<std::string> of_build = writer.Configure();
  doubts.push_back(writer.doubt());
  asks_nproc = asks_nproc || writer.asks_nproc();
  for (const std::string& secret : writer.Secrets()) Assume(absl::StrCat("that ", secret, " sets no count"));
  runtimes.push_back(std::move(runtime));
  return of_build;
}

void Launched::Assume(std::string assumption) {
  if (!absl::c_linear_search(assumptions, assumption)) assumptions.push_back(std::move(assumption));
}

}  // namespace cpulens
