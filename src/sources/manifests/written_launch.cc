#include "sources/manifests/written_launch.h"

#include <absl/algorithm/container.h>

#include "runtimes/inputs.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"
#include "sources/manifests/written_command.h"

namespace cpulens {
namespace {

using Words = std::vector<std::string>;

// The word of `text` that starts with that option, as in "-XX:ActiveProcessorCount=2"; empty if there is none.
string_view Mention(string_view text, string_view option) {
  for (size_t at = text.find(option); at != string_view::npos; at = text.find(option, at + 1)) {
    const string_view word = text.substr(at, text.find_first_of(" \t\n\"'", at) - at);
    const bool starts_word = at == 0 || absl::StrContains(" \t\n\"'=", text[at - 1]);
    if (starts_word && (word == option || !absl::ascii_isalpha(word[option.size()]))) return word;
  }
  return "";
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
  LaunchWriter(const WrittenContainer& container, Runtime& runtime)
      : container_(container),
        runtime_(runtime),
        reads_(KindOf(runtime).reads),
        command_line_(absl::StrJoin(container.command, " ")) {}

  WrittenLaunch Configure(const std::map<std::string, std::string>& build, bool image_known, const SeenRuntime* seen) {
    launch_.build = build;
    launch_.args = FindArguments(image_known);
    launch_.read_file = [this, seen](string_view path) { return ReadFile(std::string(path), seen != nullptr); };
    for (const auto& [name, value] : container_.env.values) launch_.env.push_back(absl::StrCat(name, "=", value));
    for (const char* name : reads_.variables) NoteIfUnknown(name);
    if (seen != nullptr) AddTheImagesOwn(seen->of_image);
    AddServiceVariables(launch_);
    std::vector<std::string> assumptions = cpulens::Configure(launch_, runtime_);
    if (reads_.option != nullptr) FindStrayOption();
    if (seen != nullptr) DoubtWhatFilesDoNotShow(*seen);
    if (!certain_doubt_.empty()) runtime_.overrides_unknown = true;
    const bool variable_matters = runtime_.overrides_unknown && certain_doubt_.empty();
    return {std::move(assumptions), variable_matters ? variable_doubt_ : certain_doubt_};
  }

 private:
  // Those after the last word that starts the runtime. A well-known image's entrypoint takes options for it.
  Words FindArguments(bool image_known) const {
    if (container_.ray && container_.ray->args) return *container_.ray->args;
    WrittenCommand command = ReadCommand(container_, &runtime_);
    return command.runs != Runs::kEntrypoint || image_known ? std::move(command.args) : Words();
  }

  void AddTheImagesOwn(const Inputs& inputs) {
    if (container_.command.empty() && !container_.ray) launch_.args = inputs.args;
    for (const auto& [name, words] : inputs.variables) {
      if (name != kServiceVariable && !container_.env.Find(name))
        launch_.env.push_back(absl::StrCat(name, "=", absl::StrJoin(words, " ")));
    }
  }

  void DoubtWhatFilesDoNotShow(const SeenRuntime& seen) {
    if (seen.chose_itself) {
      certain_doubt_ = "In the recording the program chose its own count";
    } else if (!seen.unshown.empty() && !runtime_.override && certain_doubt_.empty()) {
      certain_doubt_ = absl::StrCat("In the recording it has ", seen.unshown, ", which the files do not show");
    }
  }

  void NoteIfUnknown(const std::string& name) {
    const std::string value = container_.env.Find(name).value_or("");
    if (absl::StartsWith(Mention(command_line_, name), name + "=")) {
      certain_doubt_ = absl::StrCat("Its command sets ", name);
    } else if (HidesASetting(absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty()), reads_.option)) {
      launch_.unread.insert(name);
      std::erase_if(launch_.env, [&](const std::string& entry) { return entry.starts_with(name + "="); });
      if (!variable_doubt_.empty()) return;
      const auto& open_ends = container_.env.open_ends;
      const auto end = absl::c_find_if(open_ends, [&](const auto& one) { return name.starts_with(one.first); });
      variable_doubt_ = container_.env.values.contains(name) || end == open_ends.end()
                            ? absl::StrCat("The value of ", name, " is not in the files")
                            : absl::StrCat(end->second, " is not in the files, and may set ", name);
    }
  }

  // A recording shows what came of a file that the command names.
  std::optional<std::string> ReadFile(const std::string& path, bool recorded) {
    std::optional<std::string> content = container_.FindFile(path);
    if (content && !absl::StrContains(*content, kUnknownText)) return content;
    if (content) {
      certain_doubt_ = "Its configuration comes from a volume that is not in the files";
    } else if (!recorded && absl::StrContains(command_line_, path)) {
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
    for (const auto& [name, value] : container_.env.values) {
      const bool its_own = absl::c_count(reads_.variables, name) > 0;
      if (!its_own && !absl::StrContains(read, Mention(value, option)))
        certain_doubt_ = absl::StrCat(Sanitize(name), " has ", option, ", which only a start script would pass on");
    }
  }

  const WrittenContainer& container_;
  Runtime& runtime_;
  const Reads& reads_;
  const std::string command_line_;
  Launch launch_;
  std::string variable_doubt_;  // A stronger setting can make it moot.
  std::string certain_doubt_;
};

}  // namespace

WrittenLaunch ConfigureAsWritten(const WrittenContainer& container, const std::map<std::string, std::string>& build,
                                 bool image_known, const SeenRuntime* seen, Runtime& runtime) {
  return LaunchWriter(container, runtime).Configure(build, image_known, seen);
}

}  // namespace cpulens
