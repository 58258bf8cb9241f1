#include "sources/cluster/cluster.h"

#include "cluster/collector.h"
#include "host/log.h"
#include "host/status_macros.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"
#include "sources/cluster/saved_folder.h"
#include "sources/splitter.h"

namespace cpulens {
namespace {

// kubectl can exit with 0 on a stream that was cut short.
absl::StatusOr<Recording> DecodeAnswer(RecordingDecoder& decoder, string_view answer) {
  auto document = answer.empty() ? absl::DataLossError("it is empty") : decoder.Read(answer);
  if (document.ok() && std::holds_alternative<Recording>(*document)) return std::get<Recording>(*std::move(document));
  return absl::DataLossError(
      absl::StrCat("its answer is no whole recording", document.ok() ? "" : ": ", document.status().message()));
}

}  // namespace

void LogMissing(const std::vector<Missing>& missing) {
  constexpr size_t kShown = 10;
  for (size_t i = 0; i < std::min(missing.size(), kShown); ++i) Log(Describe(missing[i]));
  if (missing.size() > kShown) Log(absl::StrCat("and ", missing.size() - kShown, " more"));
}

absl::StatusOr<ClusterSummary> ReadCluster(ClusterApi& api, const ClusterQuery& query, const RecordingTaker& take) {
  std::optional<SavedFolder> folder;
  if (!query.save_to.empty()) {
    ASSIGN_OR_RETURN(folder, SavedFolder::Open(query.save_to));
  }
  ASSIGN_OR_RETURN(const NodesToAsk nodes, ChooseNodes(api, query.scope));
  const ListedPods listed = nodes.pods ? ListedPods({nodes.pods->begin(), nodes.pods->end()}) : std::nullopt;
  RecordingDecoder decoder(DecodeDetails, query.scope.since.has_value());
  Omissions left_out;
  const auto take_answer = [&](const std::string& node, string_view answer) {
    auto recording = DecodeAnswer(decoder, answer);
    if (!recording.ok()) return recording.status();
    if (folder) folder->Add(node, answer);
    KeepListed("", listed, *recording, left_out);
    take({"", DigestOf(answer)}, *std::move(recording));
    return absl::OkStatus();
  };
  const bool of_one_node = !query.scope.pod.empty() && nodes.fleet.nodes.size() == 1;
  const RecordingIndex index{
      Collect(api, nodes.fleet, {query.scope.since, query.parallel, kMaxDocumentBytes, !of_one_node}, take_answer),
      nodes.pods};

  ClusterSummary summary{{"of the cluster", {std::move(left_out.missing)}}};
  std::vector<Missing>& missing = summary.source.gaps.missing;
  for (const auto& [node, reason] : index.missing) {
    missing.push_back({"", node, reason});
    if (nodes.fleet.nodes.at(node).empty()) summary.without_agent.insert(node);
  }
  std::ranges::stable_sort(missing, {}, &Missing::node);
  if (folder) summary.source.failure = folder->Finish(index);
  if (index.missing.size() < nodes.fleet.nodes.size()) return summary;
  LogMissing(missing);
  return absl::UnavailableError("no node gave a recording");
}

}  // namespace cpulens
