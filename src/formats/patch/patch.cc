// -o patch: a strategic merge patch for each workload that has a warning. What is left to a person is in comments.
#include "formats/patch/patch.h"

#include <absl/algorithm/container.h>

#include <map>
#include <set>

#include "formats/fix_text.h"
#include "formats/format.h"
#include "formats/patch/pod_patch.h"
#include "formats/patch/yaml_text.h"
#include "formats/text/blocks.h"
#include "model/phrases.h"
#include "model/workload_kinds.h"

namespace cpulens {
namespace {

constexpr const char* kKustomizeAdvice =
    "# kustomize applies `patches` before it sets a namespace. Where the kustomization sets it, use this instead:\n"
    "#   transformers:\n"
    "#   - \"{apiVersion: builtin, kind: PatchTransformer, metadata: {name: cpulens}, path: patch.yaml}\"\n";

struct WorkloadPatch {
  std::string object_namespace;
  Workload workload;
  std::string title;
  bool in_pod = false;
  std::vector<std::string> comments;  // One block for each finding.
  PodPatch pod;
};

const char* ApiVersionOf(const std::string& kind) {
  const WorkloadKind* known = FindWorkloadKind(kind);
  return known != nullptr ? known->api_version : "apps/v1";
}

// All of the fix but what the patch does.
std::string CommentOn(const Finding& finding, const ContainerReport& container, const std::vector<Edit>& patched) {
  Fix rest = finding.fix;
  std::erase_if(rest.edits, [&](const Edit& edit) { return absl::c_count(patched, edit) > 0; });
  if (!patched.empty()) rest.alternatives.clear();
  if (patched.empty() && container.in_pod() && !rest.Patchable().empty()) rest.edits.emplace_back(NoPatch{});
  const std::string& kind = container.manifest.workload.kind;
  if (!patched.empty() && (kind == "ReplicaSet" || kind == "ReplicationController"))
    rest.cautions.emplace_back("Only new pods get the change: delete the ones that run.");
  const Terminal plain;
  std::string text = absl::StrCat(NounFor(container.platform), " ", OwnName(container), ": ", finding.name(),
                                  patched.empty() ? ", by hand\n" : "\n");
  for (const FixLine& line : WordFix(rest))
    text += line.verbatim ? absl::StrCat("  ", line.text, "\n") : plain.Wrap("  ", line.text);
  return text;
}

std::string TitleOf(const ContainerReport& container, const std::string& pod) {
  const std::string& object_namespace = container.identity.pod_namespace;
  const Workload& workload = container.manifest.workload;
  const std::string name = workload.kind.empty() ? (pod.empty() ? "Outside Kubernetes" : pod) : workload.Label();
  return object_namespace.empty() ? name : absl::StrCat(name, " in ", object_namespace);
}

// In the order of their first warnings.
class WorkloadPatches {
 public:
  void Add(const Result::Container& entry) {
    const std::string& pod = entry.report->identity.pod;
    for (const Finding& finding : entry.report->findings) {
      Add(finding, *entry.report, pod.empty() ? "" : "Pod/" + pod, entry.superseded,
          entry.in_manifest ? &*entry.in_manifest : nullptr);
    }
  }

  void Add(const WorkloadRow& row) {
    for (const WorkloadRow::Found& found : row.findings)
      Add(found.finding(), *found.example, row.workload, found.superseded, nullptr);
  }

  const std::vector<WorkloadPatch>& all() const { return patches_; }

  // Comments on the warnings that need no patch any more.
  std::string Over() const { return absl::StrJoin(over_, ""); }

 private:
  // `pod` names one that has no workload. `written` is null for a container that runs.
  void Add(const Finding& finding, const ContainerReport& container, const std::string& pod, bool superseded,
           const InManifest* written) {
    if (!finding.warns()) return;
    if (superseded) {
      over_.insert(absl::StrCat("# ", TitleOf(container, pod), ": ", finding.name(),
                                " was only in pods that have been replaced.\n"));
      return;
    }
    WorkloadPatch& patch = PatchFor(container, pod);
    // kustomize finds an object by the namespace that it states.
    if (written != nullptr && !written->states_namespace) patch.object_namespace.clear();
    const std::vector<Edit> patched =
        container.manifest.obstacle == Obstacle::kNone ? finding.fix.Patchable() : std::vector<Edit>();
    for (const Edit& edit : patched) patch.pod.Add(edit, container, written != nullptr ? &written->env_names : nullptr);
    std::string comment = CommentOn(finding, container, patched);
    if (absl::c_count(patch.comments, comment) == 0) patch.comments.push_back(std::move(comment));
  }

  WorkloadPatch& PatchFor(const ContainerReport& container, const std::string& pod) {
    const std::string title = TitleOf(container, pod);
    const auto [place, is_new] = places_.try_emplace(title, patches_.size());
    if (is_new)
      patches_.push_back({container.identity.pod_namespace, container.manifest.workload, title, container.in_pod()});
    return patches_[place->second];
  }

  std::vector<WorkloadPatch> patches_;
  std::map<std::string, size_t> places_;  // By title.
  std::set<std::string> over_;
};

std::string CommentLines(const WorkloadPatch& patch) {
  std::string lines = absl::StrCat("# ", patch.title, "\n");
  for (const string_view line : absl::StrSplit(absl::StrJoin(patch.comments, ""), '\n', absl::SkipEmpty()))
    absl::StrAppend(&lines, "# ", line, "\n");
  return lines;
}

Json PatchDocument(const WorkloadPatch& patch) {
  const Workload& workload = patch.workload;
  Json document = {
      {"apiVersion", ApiVersionOf(workload.kind)}, {"kind", workload.kind}, {"metadata", {{"name", workload.name}}}};
  if (!patch.object_namespace.empty()) document["metadata"]["namespace"] = patch.object_namespace;
  Json& spec = workload.kind == "CronJob" ? document["spec"]["jobTemplate"]["spec"] : document["spec"];
  spec["template"]["spec"] = patch.pod.ToJson();
  return document;
}

template <typename Gap>
void AddGaps(const char* title, const std::vector<Gap>& gaps, std::vector<std::string>& comments) {
  if (!gaps.empty()) comments.push_back(absl::StrCat("# ", title, "\n"));
  for (const Gap& gap : gaps) absl::StrAppend(&comments.back(), "# ", Describe(gap), "\n");
}

// The narrowest audit that has all of them.
std::string ScopeOfAudit(const std::vector<WorkloadPatch>& patches) {
  const WorkloadPatch& first = patches.front();
  const auto is_beside_first = [&](const WorkloadPatch& patch) {
    return patch.object_namespace == first.object_namespace;
  };
  if (first.object_namespace.empty() || !absl::c_all_of(patches, is_beside_first)) return "-A";
  const bool of_one = patches.size() == 1 && !first.workload.kind.empty();
  return absl::StrCat("-n ", ShellWord(first.object_namespace), of_one ? " " + ShellWord(first.workload.Label()) : "");
}

std::string HowToCompare(const std::vector<WorkloadPatch>& patches) {
  const std::string lead =
      "# To see whether it helped, run the first command before the change, and the rest a few minutes after it:\n";
  if (absl::c_none_of(patches, [](const WorkloadPatch& patch) { return patch.in_pod; })) {
    return lead +
           "#   cpulens --units --record before.json\n"
           "#   cpulens --units --record after.json\n"
           "#   cpulens --audit after.json --baseline before.json\n";
  }
  const std::string audit = "#   kubectl cpulens " + ScopeOfAudit(patches);
  if (absl::c_all_of(patches, [](const WorkloadPatch& patch) { return patch.workload.kind == "CronJob"; }))
    return absl::StrCat("# To see whether it helped, run this after its next run:\n", audit, " --since 24h\n");
  return absl::StrCat(lead, audit, " --save before\n", audit, " --baseline before\n");
}

// The steps by hand come last and start no document, so every document is a patch.
std::string PatchText(const WorkloadPatches& collected, const Gaps& gaps) {
  const std::vector<WorkloadPatch>& patches = collected.all();
  std::vector<std::string> documents;
  std::vector<std::string> by_hand;
  if (const std::string over = collected.Over(); !over.empty() || patches.empty())
    by_hand.push_back(over.empty() ? "# No warning, so there is nothing to patch.\n" : over);
  for (const WorkloadPatch& patch : patches) {
    if (patch.pod.empty()) {
      by_hand.push_back(CommentLines(patch));
    } else {
      documents.push_back(CommentLines(patch) + YamlText(PatchDocument(patch)));
    }
  }
  const auto has_namespace = [](const WorkloadPatch& patch) {
    return !patch.pod.empty() && !patch.object_namespace.empty();
  };
  if (!patches.empty()) by_hand.push_back(HowToCompare(patches));
  if (absl::c_any_of(patches, has_namespace)) by_hand.emplace_back(kKustomizeAdvice);
  AddGaps("Missing", gaps.missing, by_hand);
  AddGaps("Cannot tell", gaps.unknown, by_hand);
  if (!documents.empty()) by_hand.insert(by_hand.begin(), absl::StrJoin(documents, "---\n"));
  return absl::StrJoin(by_hand, "\n");
}

void WritePatches(const Result& result, const Terminal& /*terminal*/, Writer write) {
  WorkloadPatches patches;
  for (const Result::Container& entry : result.containers) patches.Add(entry);
  for (const WorkloadRow& row : result.workloads) patches.Add(row);
  write(PatchText(patches, result.gaps));
}

template <typename Row>
std::string DocumentOf(const Row& row) {
  WorkloadPatches patches;
  patches.Add(row);
  const std::vector<WorkloadPatch>& all = patches.all();
  return all.empty() || all[0].pod.empty() ? "" : YamlText(PatchDocument(all[0]));
}

}  // namespace

std::string PatchOf(const Result::Container& container) { return DocumentOf(container); }
std::string PatchOf(const WorkloadRow& row) { return DocumentOf(row); }

std::string CommentedPatchOf(const std::vector<const WorkloadRow*>& rows) {
  WorkloadPatches patches;
  for (const WorkloadRow* row : rows) patches.Add(*row);
  const std::vector<WorkloadPatch>& all = patches.all();
  return all.empty() || all[0].pod.empty() ? "" : CommentLines(all[0]) + YamlText(PatchDocument(all[0]));
}

extern const Format kPatchFormat = {
    .name = "patch", .write = WritePatches, .lists_fixes = true, .shows_prediction = false};

}  // namespace cpulens
