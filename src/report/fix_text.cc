#include "report/fix_text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace cpulens {
namespace {

// Visits a fix's edits in their order.
class FixWriter {
 public:
  void operator()(const SetEnv& edit) {
    if (edit.replaces) {
      Introduce("Change the container's variable to");
    } else if (!in_env_list_) {
      Introduce("Add to the container");
      Paste("env:");
    }
    Paste("- name: " + edit.name);
    Paste(absl::StrCat("  value: \"", edit.value, "\""));
    in_env_list_ = !edit.replaces;
  }

  void operator()(const AppendToEnv& edit) {
    Introduce("Append to the container's " + edit.name);
    Paste(edit.words);
  }

  void operator()(const SetArgument& edit) {
    Introduce(edit.replaces.empty() ? absl::StrCat("In ", edit.place, ", change the option to")
                                    : absl::StrCat("In ", edit.place, ", replace ", edit.replaces, " with"));
    Paste(edit.argument);
  }

  void operator()(const SetResources& edit) {
    Introduce(edit.because + ", so state it there");
    Paste("resources:");
    if (edit.cpu.request) Paste(absl::StrCat("  requests: {cpu: \"", FormatQuantity(*edit.cpu.request), "\"}"));
    if (edit.cpu.limit) Paste(absl::StrCat("  limits: {cpu: \"", FormatQuantity(*edit.cpu.limit), "\"}"));
  }

  void operator()(const ConfigLine& edit) { (*this)(Manual{"In " + edit.place, edit.lines}); }

  void operator()(const Upgrade& edit) {
    const std::string upgrade = absl::StrCat("Upgrade to ", edit.to, " or later");
    Introduce(edit.meanwhile.empty() ? absl::StrCat(upgrade, ": ", edit.because, ". Then")
                                     : absl::StrCat(upgrade, "; ", edit.because, ". Until then, ", edit.meanwhile));
  }

  void operator()(const RestartOnResize& /*edit*/) {
    (*this)(Manual{"Restart the pod. To have future resizes restart it, add to the container",
                   {"resizePolicy:", "- resourceName: cpu", "  restartPolicy: RestartContainer"}});
  }

  void operator()(const Manual& edit) {
    if (edit.lines.empty()) return Say(edit.step + ".");
    Introduce(edit.step);
    for (const std::string& line : edit.lines) Paste(line);
  }

  std::vector<FixLine> Finish() && { return std::move(lines_); }

 private:
  // Sentences run on in one line, until one introduces what follows.
  void Say(const std::string& sentence) {
    if (std::exchange(in_paragraph_, true)) {
      absl::StrAppend(&lines_.back().text, " ", sentence);
    } else {
      lines_.push_back({sentence});
    }
    in_env_list_ = false;
  }
  void Introduce(const std::string& words) {
    Say(words + ":");
    in_paragraph_ = false;
  }
  void Paste(const std::string& line) { lines_.push_back({"  " + line, true}); }

  std::vector<FixLine> lines_;
  bool in_paragraph_ = false;
  bool in_env_list_ = false;
};

}  // namespace

std::vector<FixLine> WordFix(const Fix& fix) {
  FixWriter writer;
  for (const Edit& edit : fix.edits) std::visit(writer, edit);
  std::vector<FixLine> lines = std::move(writer).Finish();
  for (const std::string& caution : fix.cautions) lines.push_back({caution});
  for (const std::string& alternative : fix.alternatives) lines.push_back({absl::StrCat("Or ", alternative, ".")});
  return lines;
}

std::string FixText(const Fix& fix) {
  return absl::StrJoin(WordFix(fix), "\n", [](std::string* out, const FixLine& line) { *out += line.text; });
}

std::string ConfirmCommand(const Confirmation& confirm, const Identity* container) {
  const std::string& command = confirm.command;
  if (command.empty() || confirm.place == Confirmation::Place::kWorkstation || container == nullptr) return command;
  if (container->pod.empty()) return absl::StrCat("docker exec ", ShellWord(container->container), " ", command);
  return absl::StrCat("kubectl exec -n ", ShellWord(container->pod_namespace), " ", ShellWord(container->pod), " -c ",
                      ShellWord(container->container), " -- ", command);
}

}  // namespace cpulens
