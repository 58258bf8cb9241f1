#include "sources/recordings.h"

#include <absl/algorithm/container.h>

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "host/log.h"
#include "host/saved_text.h"
#include "kube/saved_files.h"
#include "model/phrases.h"
#include "runtimes/kinds.h"
#include "sources/splitter.h"

namespace cpulens {
namespace {

// Past these, an input is taken for something else altogether.
constexpr size_t kMaxUnusable = 10000;
constexpr size_t kMaxTooLarge = 2;

// The folder, and in it an index before the recordings that it covers.
using FileOrder = std::tuple<std::string, bool, std::string>;

FileOrder OrderOf(const SavedFile& file) {
  if (file.path == "-") return {};
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::absolute(file.path, ignored).lexically_normal();
  return {path.parent_path(), !absl::StrContains(path.filename().string(), "index"), path.filename()};
}

class RecordingReader {
 public:
  RecordingReader(bool with_past, const RecordingTaker& take) : decoder_(DecodeDetails, with_past), take_(take) {}

  Omissions Read(const std::set<std::string>& paths) && {
    std::map<FileOrder, SavedFile> all;
    for (const std::string& path : paths) {
      const auto files = ListSavedFiles(path, [](string_view) { return true; });
      if (!files.ok()) Miss({Sanitize(path, 1024), "", Sanitize(files.status().message(), 2048)});
      for (const SavedFile& file : files.value_or(std::vector<SavedFile>())) all.emplace(OrderOf(file), file);
    }
    std::string folder;
    for (const auto& [order, file] : all) {
      if (std::exchange(folder, std::get<0>(order)) != std::get<0>(order)) index_ = nullptr;
      ReadFile(file);
    }
    NameAbsentNodes();
    return std::move(left_out_);
  }

 private:
  struct Input {
    std::string name;
    size_t documents = 0;
    bool has_recording = false;
    size_t too_large = 0;
    std::vector<std::pair<size_t, Missing>> unusable;  // With the number of each.

    bool is_over_limit() const { return too_large >= kMaxTooLarge || unusable.size() >= kMaxUnusable; }
  };

  struct Index {
    std::vector<RecordingIndex::Absence> absent;
    ListedPods pods;
    std::set<std::string> nodes;  // Of the recordings that it covers.
  };

  void Miss(Missing missing) { left_out_.missing.push_back(std::move(missing)); }

  // A recording makes up for a node that an index misses, unless it came with another index: that may be another
  // cluster's.
  void NameAbsentNodes() {
    for (Index& index : indexes_) {
      for (const auto& [node, reason] : index.absent) {
        if (node.empty() || (!nodes_without_index_.contains(node) && index.nodes.insert(node).second))
          Miss({"", node, reason});
      }
    }
  }

  void ReadFile(const SavedFile& file) {
    Input input{Describe(file)};
    const auto fd = OpenSavedFile(file);
    if (!fd.ok()) return Miss({input.name, "", std::string(fd.status().message())});
    Index* const of_folder = index_;
    DocumentSplitter splitter([&](const absl::StatusOr<string_view>& text) { TakeDocument(text, input); });
    absl::Status status = ReadSavedText(*fd, [&](string_view text) {
      splitter.Add(text);
      return !input.is_over_limit();
    });
    if (!input.is_over_limit()) splitter.Finish();
    if (status.ok() && input.documents == 0) status = absl::DataLossError("it is empty");
    NoteUnusable(input, status);
    // An index reaches beyond its file only if it is alone there.
    if (input.has_recording) index_ = of_folder;
  }

  // A foreign file falls into any number of pieces, and is named once.
  void NoteUnusable(Input& input, const absl::Status& status) {
    const auto names_node = [](const auto& one) { return !one.second.node.empty(); };
    const bool foreign = input.unusable.size() == input.documents && absl::c_none_of(input.unusable, names_node);
    if (foreign) input.unusable.resize(status.ok() ? 1 : 0);
    for (auto& [number, missing] : input.unusable) {
      if (!foreign && input.documents > 1) missing.reason = absl::StrCat("document ", number, ": ", missing.reason);
      Miss(std::move(missing));
    }
    if (!status.ok()) Miss({input.name, "", std::string(status.message())});
    if (!foreign && input.is_over_limit())
      Miss({input.name, "", "so much of it is unusable that the rest was not read"});
  }

  void TakeDocument(const absl::StatusOr<string_view>& text, Input& input) {
    ++input.documents;
    input.too_large += text.ok() ? 0 : 1;
    auto document = text.ok() ? decoder_.Read(*text) : text.status();
    if (!document.ok()) {
      input.unusable.emplace_back(input.documents, Missing{input.name, NodeOfTorn(text.value_or("")),
                                                           std::string(document.status().message())});
    } else if (auto* index = std::get_if<RecordingIndex>(&*document)) {
      TakeIndex(*index);
    } else {
      input.has_recording = true;
      TakeRecording(std::get<Recording>(*std::move(document)), *text, input.name);
    }
  }

  void TakeIndex(const RecordingIndex& index) {
    index_ = &indexes_.emplace_back(Index{index.missing});
    if (index.pods) index_->pods.emplace(index.pods->begin(), index.pods->end());
  }

  void TakeRecording(Recording recording, string_view text, const std::string& input) {
    static const ListedPods kAll;
    (index_ != nullptr ? index_->nodes : nodes_without_index_).insert(recording.node.name);
    KeepListed(input, index_ != nullptr ? index_->pods : kAll, recording, left_out_);
    take_({input, DigestOf(text)}, std::move(recording));
  }

  RecordingDecoder decoder_;
  const RecordingTaker& take_;
  std::deque<Index> indexes_;
  Index* index_ = nullptr;  // The one in force.
  std::set<std::string> nodes_without_index_;
  Omissions left_out_;
};

}  // namespace

void KeepListed(const std::string& input, const ListedPods& pods, Recording& recording, Omissions& left_out) {
  const std::string& node = recording.node.name;
  for (const std::string& fault : recording.faults) left_out.missing.push_back({input, node, fault});
  if (!pods) return;
  const size_t all = recording.containers.size();
  recording.KeepOnly(Recording::Scope::kWorkloads, [&](const Identity& identity) {
    return pods->contains(absl::StrCat(identity.pod_namespace, "/", identity.pod));
  });
  left_out.unlisted += all - recording.containers.size();
  if (all > 0 && recording.containers.empty())
    left_out.missing.push_back({input, node, "it has none of the pods that its index lists"});
}

Omissions ReadRecordings(const std::vector<std::string>& paths, bool with_past, const RecordingTaker& take) {
  return RecordingReader(with_past, take).Read({paths.begin(), paths.end()});
}

SourceSummary ReadFleet(const std::vector<std::string>& paths, bool with_past, FactSink& sink) {
  bool any = false;
  const auto [missing, unlisted] =
      ReadRecordings(paths, with_past, [&](const RecordingSource& source, Recording recording) {
        any = true;
        sink.TakeNode(source, std::move(recording));
      });
  if (unlisted > 0)
    Log(absl::StrCat("an index leaves out ", Counted(static_cast<double>(unlisted), "container"),
                     " of pods that it does not list"));
  SourceSummary summary{"of the recordings", {missing}};
  if (!any)
    summary.failure = absl::DataLossError(
        absl::StrCat(missing.empty() ? "" : Describe(missing.front()), "\nthere is no recording that can be used"));
  return summary;
}

}  // namespace cpulens
