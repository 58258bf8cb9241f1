#include "formats/fix_text.h"

#include "formats/edit_data.h"
#include "formats/patch/yaml_text.h"
#include "formats/platform_text.h"
#include "model/phrases.h"

namespace cpulens {
namespace {

// Visits a fix's edits in their order.
class FixWriter {
 public:
  explicit FixWriter(const Fix& fix) : fix_(fix), platform_(fix.platform) {}

  void operator()(const SetEnv& edit) {
    if (!platform_.is_pod()) {
      if (!in_env_list_) IntroduceLines(WhereToSetVariables(platform_));
      in_env_list_ = true;
      return Paste(VariableLine(platform_, edit));
    }
    if (edit.replaces) {
      Introduce("Change the container's variable to");
    } else if (!in_env_list_) {
      Introduce("Add to the container");
      Paste("env:");
    }
    PasteYaml(Json::array({EnvEntry(edit)}));
    in_env_list_ = !edit.replaces;
  }

  void operator()(const AppendToEnv& edit) {
    Introduce(platform_.is_pod() ? absl::StrCat("Append to the container's ", edit.name, ", wherever that is set")
                                 : absl::StrCat("Append to ", edit.name, " in ", PlaceOfVariables(platform_)));
    Paste(edit.words);
    if (absl::StrContains(edit.words, "$(")) Say("That reference finds only a variable that stands before it in env.");
  }

  void operator()(const SetArgument& edit) {
    Introduce(absl::StrCat("In ", PlaceOfArgument(platform_, edit.place), ", add this, or change the option to it"));
    Paste(edit.argument);
  }

  void operator()(const SetResources& edit) {
    Introduce(edit.because + ", so state it there");
    PasteYaml({{"resources", ResourcesField(edit.cpu)}});
  }

  void operator()(const ConfigLine& edit) { (*this)(Manual{"In " + edit.place, edit.lines}); }

  void operator()(const Upgrade& edit) {
    const std::string upgrade = edit.rebuild.empty() ? absl::StrCat("Upgrade to ", edit.title, " or later",
                                                                    edit.note.empty() ? "" : ", ", edit.note)
                                                     : edit.rebuild;
    if (edit.needed) return Introduce(upgrade + ": this version's count cannot be set. Then");
    Say(upgrade + ": it counts rightly by itself.");
    if (fix_.edits.size() > 1) Introduce("Until then");
  }

  void operator()(const RestartOnResize& edit) {
    Introduce("Restart the pod. To have future resizes restart it, add to the container");
    PasteYaml({{"resizePolicy", ResizePolicyField(edit)}});
  }

  void operator()(const NoPatch& edit) { Say(WhyNoPatch(edit) + "."); }

  void operator()(const Manual& edit) {
    if (!edit.lines.empty() && !edit.of_variables) return IntroduceLines(edit);
    Say(edit.step + ".");
    for (string_view line : edit.lines) {
      const string_view name = TakeUntil(line, '=');
      (*this)(SetEnv{std::string(name), std::string(line)});
    }
  }

  std::vector<FixLine> Finish() && {
    const bool relaunches = in_env_list_ || fix_.Has<SetEnv>() || fix_.Has<AppendToEnv>() || fix_.Has<SetArgument>();
    if (const std::string command = RestartCommand(platform_); relaunches && !command.empty())
      IntroduceLines({"Then run", {command}});
    return std::move(lines_);
  }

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
  void IntroduceLines(const Manual& manual) {
    Introduce(manual.step);
    for (const std::string& line : manual.lines) Paste(line);
  }
  void Paste(const std::string& line) { lines_.push_back({"  " + line, true}); }
  void PasteYaml(const Json& part) {
    for (const string_view line : absl::StrSplit(YamlText(part), '\n', absl::SkipEmpty())) Paste(std::string(line));
  }

  const Fix& fix_;
  const Platform& platform_;
  std::vector<FixLine> lines_;
  bool in_paragraph_ = false;
  bool in_env_list_ = false;
};

// Each edit as a clause; empty for one that is none.
struct EditInBrief {
  std::string operator()(const SetEnv& edit) const {
    if (!edit.from) return absl::StrCat("set ", edit.name, "=", edit.value);
    return absl::StrCat("set ", edit.name, " from ",
                        edit.from->amount == FromResources::Amount::kLimit ? "limits" : "requests", ".cpu");
  }
  std::string operator()(const AppendToEnv& edit) const { return absl::StrCat("add ", edit.words, " to ", edit.name); }
  std::string operator()(const SetArgument& edit) const {
    return absl::StrCat("put ", edit.argument, " in ", edit.place);
  }
  std::string operator()(const SetResources& edit) const {
    return absl::StrCat("state ", Describe(edit.cpu), " in the template");
  }
  std::string operator()(const ConfigLine& edit) const { return (*this)(Manual{"in " + edit.place, edit.lines}); }
  std::string operator()(const Upgrade& edit) const {
    return edit.rebuild.empty() ? absl::StrCat("upgrade to ", edit.title, edit.note.empty() ? "" : ", ", edit.note)
                                : edit.rebuild;
  }
  std::string operator()(const RestartOnResize& /*edit*/) const { return "restart it, and set its resizePolicy"; }
  std::string operator()(const NoPatch& edit) const { return edit.harm.empty() ? "" : "by hand: -o patch says why"; }
  std::string operator()(const Manual& edit) const {
    std::string text = absl::StrCat(edit.step, edit.lines.empty() ? "" : ":");
    for (const std::string& line : edit.lines) absl::StrAppend(&text, " ", absl::StripAsciiWhitespace(line));
    return text;
  }
};

}  // namespace

std::string FixSummary(const Fix& fix) {
  std::string text;
  const char* joint = "";
  for (const Edit& edit : fix.edits) {
    const std::string clause = std::visit(EditInBrief(), edit);
    if (clause.empty()) continue;
    absl::StrAppend(&text, joint, clause);
    const auto* upgrade = std::get_if<Upgrade>(&edit);
    joint = upgrade != nullptr && !upgrade->needed ? "; until then: " : "; ";
  }
  return text;
}

std::vector<FixLine> WordFix(const Fix& fix) {
  FixWriter writer(fix);
  for (const Edit& edit : fix.edits) std::visit(writer, edit);
  std::vector<FixLine> lines = std::move(writer).Finish();
  for (const std::string& caution : fix.cautions) lines.push_back({caution});
  for (const std::string& alternative : fix.alternatives) lines.push_back({absl::StrCat("Or ", alternative, ".")});
  if (fix.other_limit) {
    const std::string setting = LimitSetting(fix.platform, *fix.other_limit);
    lines.push_back({absl::StrCat("Or set its limit to ", Cpus(*fix.other_limit), setting.empty() ? "." : ":")});
    if (!setting.empty()) lines.push_back({"  " + setting, true});
  }
  return lines;
}

std::string FixText(const Fix& fix) {
  return absl::StrJoin(WordFix(fix), "\n", [](std::string* out, const FixLine& line) { *out += line.text; });
}

std::string WhyNoPatch(const NoPatch& edit) {
  if (!edit.harm.empty()) return edit.harm;
  const std::string object = edit.object.Label();
  switch (edit.obstacle) {
    case Obstacle::kBarePod:
      return "A pod cannot be patched so: make the change in its manifest, and create it anew";
    case Obstacle::kStaticPod:
      return "It is a static pod: make the change in its file on the node";
    case Obstacle::kRunningJob:
      return absl::StrCat("The template of ", object, " cannot change any more: make the change in what creates it");
    case Obstacle::kCustomResource:
      return absl::StrCat(object,
                          " is a custom resource, whose lists a patch would replace: make the change there by hand");
    case Obstacle::kOperator:
      return absl::StrCat("The controller of ", object, " would undo a patch: make the change in that object");
    case Obstacle::kInjected:
      return absl::StrCat("The template of ", object, " lacks this container: make the change in what injects it");
    case Obstacle::kOwnerUnknown:
      return absl::StrCat("The template of ", object, " is not known, so make the change there by hand");
    case Obstacle::kNone:
    case Obstacle::kNoApi:
      break;
  }
  return "Its workload is not known: a patch needs the Kubernetes API or --kube-objects";
}

// cpulens reads the process from outside, so this starts nothing in the container and needs nothing of its image.
std::string ConfirmCommand(const Finding& finding, const Identity* container, const Workload& workload) {
  if (!finding.confirm.empty()) return finding.confirm;
  if (container == nullptr) return finding.runtime.empty() ? "" : "kubectl cpulens POD";
  // A change of the workload replaces its pods.
  Identity target = *container;
  if (!workload.kind.empty()) target.pod = workload.Label();
  // A job is seldom found running.
  return InspectCommand(target) + (workload.kind == "CronJob" || workload.kind == "Job" ? " --since 24h" : "");
}

std::string ConfirmCommand(const WorkloadRow::Found& found, const WorkloadRow& row) {
  const Identity replica{row.pod_namespace, found.pod, row.container};
  return ConfirmCommand({}, &replica, found.example->manifest.workload);
}

std::string InspectCommand(const Identity& container) {
  if (container.pod.empty()) return absl::StrCat("cpulens --inspect ", ShellWord(container.container));
  return absl::StrCat("kubectl cpulens -n ", ShellWord(container.pod_namespace), " ", ShellWord(container.pod));
}

}  // namespace cpulens
