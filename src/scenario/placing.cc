#include "scenario/placing.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "runtimes/inputs.h"
#include "runtimes/kinds.h"

namespace cpulens {
namespace {

const char* VariableFor(FromResources::Amount amount) {
  return amount == FromResources::Amount::kLimit ? kLimitVariable : kRequestVariable;
}

std::string ReferenceTo(string_view variable) { return absl::StrCat("$(", variable, ")"); }

class Placer {
 public:
  explicit Placer(const Site& site) : site_(site), manifest_(site.container.manifest) {}

  // A number has nothing to keep.
  void Set(SetEnv variable, Fix& fix) const {
    const std::string name = variable.name;
    Add(std::move(variable), fix);
    if (IsInjected(name)) {
      fix.cautions.push_back(
          absl::StrCat("A webhook gives the pod its ", name, ", and may do so again: change it there too."));
    } else if (runs() && manifest_.in_pod.env.contains(name) && !AnyProcess(name, false)) {
      fix.cautions.push_back(
          absl::StrCat("The spec has ", name, " and the process does not: see whether a start script drops it."));
    } else if (AnyProcess(name, true) && !manifest_.in_pod.env.contains(name) && !manifest_.in_pod.has_env_from &&
               runs()) {
      fix.cautions.push_back(absl::StrCat(
          "If a start script", site_.container.venue.kind == Venue::Kind::kService ? " or an EnvironmentFile=" : "",
          " sets ", name, ", change it there instead."));
    }
  }

  bool Append(const AppendToEnv& edit, Way way, Fix& fix) const {
    const std::string& name = edit.name;
    if (!AnyProcess(name, false) && !manifest_.in_pod.env.contains(name) && !manifest_.to_patch().env.contains(name)) {
      Add({name, edit.words}, fix);
    } else if (const auto kept = way >= Way::kKeeping ? KeptValue(name) : std::nullopt) {
      Add({name, kept->empty() ? edit.words : absl::StrCat(*kept, " ", edit.words)}, fix);
      return true;
    } else if (way == Way::kByHand) {
      fix.edits.emplace_back(edit);
      if (IsInjected(name))
        fix.cautions.emplace_back(
            "A webhook injects that entry of env, which hides any value from envFrom or the image.");
      return true;
    } else {
      return false;
    }
    if (site_.own_file != nullptr && !site_.own_file->image_known)
      fix.cautions.push_back(absl::StrCat("The image is not known. If it sets ", name, ", keep its value in front."));
    return true;
  }

 private:
  bool runs() const { return !site_.container.cgroup_path.empty(); }

  // Nothing is known of a variable that none of its runtimes reads.
  bool AnyProcess(const std::string& name, bool for_sure) const {
    const auto& runtimes = site_.container.runtimes;
    const auto reads = [&](const RuntimeReport& one) {
      const auto& variables = KindOf(one.runtime).reads.variables;
      return std::count(variables.begin(), variables.end(), name) > 0;
    };
    if (std::none_of(runtimes.begin(), runtimes.end(), reads)) return !for_sure;
    return std::any_of(runtimes.begin(), runtimes.end(), [&](const RuntimeReport& one) {
      return for_sure ? one.runtime.inputs.variables.contains(name) : one.runtime.inputs.MayHave(name);
    });
  }

  bool IsInjected(const std::string& name) const {
    return manifest_.in_template && manifest_.in_pod.env.contains(name) && !manifest_.in_template->env.contains(name);
  }

  // kustomize moves a patched entry to the front, where its references would find nothing. $(NAME) works only for a
  // value from envFrom, since the patch replaces an entry of that name.
  std::optional<std::string> KeptValue(const std::string& name) const {
    if (site_.own_file == nullptr) return std::nullopt;
    const OwnValues& values = site_.own_file->values;
    if (const auto written = values.written.find(name); written != values.written.end())
      return absl::StrContains(written->second, "$(") ? std::nullopt : std::optional(written->second);
    return values.imported.contains(name) && !manifest_.in_pod.env.contains(name) ? std::optional(ReferenceTo(name))
                                                                                  : std::nullopt;
  }

  void Add(SetEnv variable, Fix& fix) const {
    for (const auto amount : {FromResources::Amount::kLimit, FromResources::Amount::kRequest}) {
      const std::string reference = ReferenceTo(VariableFor(amount));
      if (variable.value == reference) {
        variable = {variable.name, "", FromResources{amount}};
      } else if (absl::StrContains(variable.value, reference)) {
        Add({VariableFor(amount), "", FromResources{amount}}, fix);
      }
    }
    const auto& present = manifest_.to_patch().env;
    if (const auto found = present.find(variable.name); found != present.end()) variable.replaces = found->second;
    const Edit edit = std::move(variable);
    if (std::count(fix.edits.begin(), fix.edits.end(), edit) == 0) fix.edits.push_back(edit);
  }

  const Site& site_;
  const Manifest& manifest_;
};

}  // namespace

Target FollowingTarget(int cpus, FromResources::Amount amount) { return {cpus, ReferenceTo(VariableFor(amount))}; }

std::optional<Fix> Place(const Fix& advice, Way way, const Site& site) {
  const Placer placer(site);
  Fix fix{.cautions = advice.cautions, .alternatives = advice.alternatives};
  for (const Edit& edit : advice.edits) {
    if (const auto* set = std::get_if<SetEnv>(&edit)) {
      placer.Set(*set, fix);
    } else if (const auto* append = std::get_if<AppendToEnv>(&edit)) {
      if (!placer.Append(*append, way, fix)) return std::nullopt;
    } else {
      fix.edits.push_back(edit);
    }
  }
  return fix;
}

}  // namespace cpulens
