#include "publish/publisher.h"

#include <absl/algorithm/container.h>

#include "host/log.h"
#include "host/status_macros.h"
#include "kube/object_fields.h"
#include "model/phrases.h"
#include "publish/live_workloads.h"
#include "publish/report.h"
#include "publish/revision.h"

namespace cpulens {
namespace {

absl::Status CannotListReports(const absl::Status& cause) {
  if (cause.ok()) return cause;
  const char* hint = "; the chart's reports.enabled installs the kind CpuReport";
  return Cannot("list the reports", cause, absl::IsNotFound(cause) ? hint : "");
}

class Publisher {
 public:
  Publisher(ClusterApi& api, Result& result, const PublishOptions& options)
      : api_(api), options_(options), live_(api, options.only_namespace), unstored_(GroupForReports(result)) {
    for (const Result::Node& node : result.nodes) answered_.insert(node.report.name);
    for (const Missing& one : result.gaps.missing) {
      if (!one.node.empty()) missing_.insert(one.node);
    }
  }

  absl::Status Run() && {
    RETURN_IF_ERROR(CannotListReports(
        api_.List({kReportApi, kReportPlural, options_.only_namespace}, [&](const json& stored) { Revise(stored); })));
    for (const auto& [names, workload] : unstored_) {
      if (!NeedsReport(workload) || MayBeOutdated(workload)) continue;
      const json metadata = WithOwner({{"namespace", names.first}, {"name", names.second}}, workload.label);
      Write("POST", metadata, ReportObject(metadata, ReportOf(workload, options_.now)), created_);
    }
    Log(absl::StrCat("reports: ", created_, " created, ", updated_, " updated, ", deleted_, " deleted, ", unchanged_,
                     " unchanged, ", held_, " kept for lack of an answer"));
    if (failed_ == 0) return absl::OkStatus();
    return absl::UnavailableError(absl::StrCat(Counted(failed_, "report"), " could not be written"));
  }

 private:
  using PlacedPod = LiveWorkloads::PlacedPod;

  // The agents remember a deleted workload for a day.
  bool NeedsReport(const AuditedWorkload& workload) {
    return !workload.rows.empty() && (workload.runs || !live_.IsGone(workload.in_namespace, workload.label));
  }

  // With it, Kubernetes deletes the report with its workload, and Argo CD shows it below that.
  json WithOwner(json metadata, string_view label) {
    const auto owner = live_.FindOwner(Text(At(metadata, {"namespace"})), label);
    if (owner && !owner->is_null()) metadata["ownerReferences"] = json::array({*owner});
    return metadata;
  }

  // Whether the audit may lack a stored finding only because a node or a container gave no answer.
  bool MayStillHold(const ReportedFinding& lost, const json& stored, const AuditedWorkload& workload) {
    const std::string in_namespace = Text(At(stored, {"metadata", "namespace"}));
    const string_view label = RawText(At(stored, {"report", "workload"}));
    const bool unread = absl::c_linear_search(workload.unread, RawText(At(*lost.container, {"container"})));
    // An autoscaler removes a job's node after the run, and the agent's history with it.
    const bool left_with_node = workload.label.empty() && DirName(label) == "CronJob" && !lost.WasSeenOn(answered_) &&
                                TimeSinceWrite(At(stored, {"report"}), options_.now) < kRetention;
    if (!unread && !left_with_node && missing_.empty()) return false;
    const bool had_owner = !At(stored, {"metadata", "ownerReferences"}).is_null();
    if (had_owner && live_.IsGone(in_namespace, label)) return false;
    if (unread || left_with_node) return true;
    auto pods = live_.FindPods(in_namespace, label);
    if (!pods) return true;
    std::erase_if(*pods, [](const PlacedPod& pod) { return !pod.is_live; });
    // A job's finding lives in the history of a node on which it has no pod now.
    const bool goes_by_history = pods->empty() || absl::EndsWith(DirName(label), "Job");
    return (goes_by_history && lost.WasSeenOn(missing_)) || absl::c_any_of(*pods, [&](const PlacedPod& pod) {
             return IsSilent(pod.node) || (missing_.contains(pod.node) && lost.WasSeenOn({pod.node}));
           });
  }

  // Whether the containers that have ended may have successors that nobody has told of, and that have the fix.
  bool MayBeOutdated(const AuditedWorkload& workload) {
    if (workload.runs || missing_.empty()) return false;
    const auto pods = live_.FindPods(workload.in_namespace, workload.label);
    return !pods || absl::c_any_of(*pods, [&](const PlacedPod& pod) { return IsSilent(pod.node); });
  }

  // A node that never had an agent must not hold up reports for ever.
  bool IsSilent(const std::string& node) const {
    return missing_.contains(node) && !options_.without_agent.contains(node);
  }

  void Revise(const json& stored) {
    const json& metadata = At(stored, {"metadata"});
    const std::pair names(Text(At(metadata, {"namespace"})), Text(At(metadata, {"name"})));
    if (!options_.covers(names.first)) return;
    auto audited = unstored_.extract(names);
    const AuditedWorkload workload = audited ? std::move(audited.mapped()) : AuditedWorkload();
    const json& before = At(stored, {"report"});
    json fresh = NeedsReport(workload) ? ReportOf(workload, options_.now) : json();

    std::vector<ReportedFinding> held = FindingsOnlyIn(before, fresh);
    const size_t lost = held.size();
    std::erase_if(held, [&](const ReportedFinding& one) { return !MayStillHold(one, stored, workload); });
    const bool only_lacks_answers = held.size() == lost && FindingsOnlyIn(fresh, before).empty();
    if (fresh.is_null() ? !held.empty() : (!held.empty() && only_lacks_answers) || MayBeOutdated(workload)) {
      ++held_;
    } else if (fresh.is_null()) {
      const json preconditions = {{"uid", At(metadata, {"uid"})},
                                  {"resourceVersion", At(metadata, {"resourceVersion"})}};
      Write("DELETE", metadata, {{"preconditions", preconditions}}, deleted_);
    } else {
      KeepHistory(before, missing_, fresh);
      for (const ReportedFinding& one : held) CarryOver(one, fresh);
      const json owned = WithOwner(metadata, workload.label);
      if (owned != metadata || IsWorthWriting(before, fresh, missing_, options_.now)) {
        Write("PUT", metadata, ReportObject(owned, std::move(fresh)), updated_);
      } else {
        ++unchanged_;
      }
    }
  }

  void Write(const char* method, const json& metadata, const json& body, int& count) {
    constexpr int kMaxUnanswered = 5;
    constexpr int kMaxLogged = 10;
    if (unanswered_ >= kMaxUnanswered) {
      ++failed_;
      return;
    }
    const std::string in_namespace = Text(At(metadata, {"namespace"}));
    const std::string name = Text(At(metadata, {"name"}));
    const bool creates = string_view(method) == "POST";
    const ApiResponse response =
        api_.Write(method, ApiPath(kReportApi, in_namespace, kReportPlural, creates ? "" : name),
                   body.dump(-1, ' ', false, json::error_handler_t::replace));
    unanswered_ = response.code == 0 || response.code == 401 || response.code == 429 ? unanswered_ + 1 : 0;
    // Another has changed or deleted the report or its namespace. The next run sees what is left.
    const bool overtaken = response.code == 404 || response.code == 409 ||
                           (response.code == 403 && absl::StrContains(response.body, R"("NamespaceTerminating")"));
    if (response.code / 100 == 2) {
      ++count;
    } else if (!overtaken && failed_++ < kMaxLogged) {
      Log(absl::StrCat("cannot write the report ", in_namespace, "/", name, ": ", ExplainResponse(response).message()));
    }
  }

  ClusterApi& api_;
  const PublishOptions& options_;
  LiveWorkloads live_;
  AuditedWorkloads unstored_;       // Those of which no stored report has been seen.
  std::set<std::string> answered_;  // Nodes, like the next.
  std::set<std::string> missing_;
  int created_ = 0;
  int updated_ = 0;
  int deleted_ = 0;
  int unchanged_ = 0;
  int held_ = 0;
  int failed_ = 0;
  int unanswered_ = 0;  // Writes in a row.
};

}  // namespace

absl::Status CheckReportKind(ClusterApi& api, const std::string& only_namespace) {
  return CannotListReports(api.Get(ApiPath(kReportApi, only_namespace, kReportPlural) + "?limit=1").status());
}

absl::Status PublishReports(ClusterApi& api, Result result, const PublishOptions& options) {
  return Publisher(api, result, options).Run();
}

}  // namespace cpulens
