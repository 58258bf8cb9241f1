#include "audit/inputs.h"

#include <absl/strings/str_cat.h>

#include <set>
#include <unordered_set>

#include "audit/saved_text.h"
#include "audit/splitter.h"
#include "kube/saved_files.h"

namespace cpulens {
namespace {

// Past these, an input is taken for something else altogether.
constexpr size_t kMostUnusable = 10000;
constexpr size_t kMostTooLarge = 2;

class RecordingReader {
 public:
  RecordingReader(DetailsDecoder decode_details, const RecordingTaker& take) : decoder_(decode_details), take_(take) {}

  void ReadPath(const std::string& path) {
    const auto files = ListSavedFiles(path, [](string_view) { return true; });
    if (!files.ok()) return Miss({Sanitize(path, 1024), "", Sanitize(files.status().message(), 2048)});
    for (const SavedFile& file : *files) {
      if (read_.insert(file.path).second) ReadFile(file);
    }
  }

  // A node is not missing if another input has it.
  std::vector<Missing> Finish() && {
    std::erase_if(missing_, [&](const Missing& one) {
      return one.input.empty() && !one.node.empty() && !nodes_.insert(one.node).second;
    });
    return std::move(missing_);
  }

 private:
  struct Input {
    std::string name;
    size_t documents = 0;
    size_t too_large = 0;
    std::vector<std::pair<size_t, Missing>> unusable;  // With the number of each.

    bool hopeless() const { return too_large >= kMostTooLarge || unusable.size() >= kMostUnusable; }
  };

  void Miss(Missing missing) { missing_.push_back(std::move(missing)); }

  void ReadFile(const SavedFile& file) {
    Input input{Describe(file)};
    const auto fd = OpenSavedFile(file);
    if (!fd.ok()) return Miss({input.name, "", std::string(fd.status().message())});
    DocumentSplitter splitter([&](const absl::StatusOr<string_view>& text) { TakeDocument(text, input); });
    absl::Status status = ReadSavedText(*fd, [&](string_view text) {
      splitter.Add(text);
      return !input.hopeless();
    });
    if (!input.hopeless()) splitter.Finish();
    if (status.ok() && input.documents == 0) status = absl::DataLossError("it is empty");
    NoteUnusable(input, status);
  }

  // A foreign file falls into any number of pieces, and is named once.
  void NoteUnusable(Input& input, const absl::Status& status) {
    const auto names_node = [](const auto& one) { return !one.second.node.empty(); };
    const bool foreign = input.unusable.size() == input.documents &&
                         std::none_of(input.unusable.begin(), input.unusable.end(), names_node);
    if (foreign) input.unusable.resize(status.ok() ? 1 : 0);
    for (auto& [number, missing] : input.unusable) {
      if (!foreign && input.documents > 1) missing.reason = absl::StrCat("document ", number, ": ", missing.reason);
      Miss(std::move(missing));
    }
    if (!status.ok()) Miss({input.name, "", std::string(status.message())});
    if (!foreign && input.hopeless()) Miss({input.name, "", "so much of it is unusable that the rest was not read"});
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
      TakeRecording(std::get<Recording>(*std::move(document)), *text, input.name);
    }
  }

  void TakeIndex(const RecordingIndex& index) {
    for (const auto& [node, reason] : index.missing) Miss({"", node, reason});
    pods_.reset();
    if (index.pods) pods_.emplace(index.pods->begin(), index.pods->end());
  }

  void TakeRecording(Recording recording, string_view text, const std::string& input) {
    const std::string& node = recording.node.name;
    for (const std::string& fault : recording.faults) Miss({input, node, fault});
    if (pods_) {
      std::erase_if(recording.containers, [&](const Recording::Container& container) {
        const Identity& identity = container.facts.identity;
        return !pods_->contains(absl::StrCat(identity.pod_namespace, "/", identity.pod));
      });
    }
    const std::string key =
        node.empty() ? absl::StrCat("\n", std::hash<std::string_view>()({text.data(), text.size()})) : node;
    nodes_.insert(key);
    take_(key, std::move(recording));
  }

  RecordingDecoder decoder_;
  const RecordingTaker& take_;
  std::optional<std::unordered_set<std::string>> pods_;
  std::set<std::string> read_;
  std::set<std::string> nodes_;
  std::vector<Missing> missing_;
};

}  // namespace

std::vector<Missing> ReadRecordings(const std::vector<std::string>& paths, DetailsDecoder decode_details,
                                    const RecordingTaker& take) {
  RecordingReader reader(decode_details, take);
  for (const std::string& path : paths) reader.ReadPath(path);
  return std::move(reader).Finish();
}

}  // namespace cpulens
