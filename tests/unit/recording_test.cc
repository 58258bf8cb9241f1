#include "model/recording.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "sources/splitter.h"
#include "support/files.h"
#include "unit/forecasts.h"

namespace cpulens::test {
namespace {

TEST(StoredRecordings, OpenWithEveryValue) {
  int files = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(DataPath("recordings"))) {
    if (file.path().extension() != ".json") continue;
    const std::string text = ReadFile(file.path());
    const Recording recording = std::get<Recording>(RecordingDecoder(DecodeDetails, true).Read(text).value());
    EXPECT_THAT(recording.faults, IsEmpty()) << file.path();
    const nlohmann::json again = nlohmann::json::parse(EncodeRecording(recording)).flatten();
    const nlohmann::json stored = nlohmann::json::parse(text).flatten();
    for (const auto& [path, value] : stored.items())
      EXPECT_EQ(again.value(path, nlohmann::json("lost")), value) << file.path() << " " << path;
    ++files;
  }
  EXPECT_GE(files, 2);
}

TEST(DocumentStreams, FallIntoTheSameDocumentsHoweverTheyArrive) {
  const std::vector<std::string> forms = {R"({"cpulens_document":"recording","a":{"b":"}{"}})",
                                          "{\n  \"cpulens_document\": \"recording\",\n  \"a\": {\n  }\n}",
                                          R"({"cpulens_document":"recording","torn":[{"a":)"};
  const std::vector<std::string> gaps = {"\n", "\r\n", "\n\n  \n", "\n\uFEFF"};
  std::mt19937 random(14);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> sent;
    std::string stream;
    for (int i = 0; i < 5; ++i) {
      const std::string& form = sent.emplace_back(forms[random() % forms.size()]);
      const bool needs_no_gap = form.starts_with(kDocumentStart) && random() % 2 == 0;
      absl::StrAppend(&stream, needs_no_gap ? "" : gaps[random() % gaps.size()], form);
    }
    std::vector<std::string> got;
    DocumentSplitter splitter([&](const absl::StatusOr<string_view>& text) {
      got.emplace_back(absl::StripTrailingAsciiWhitespace(text.value()));
    });
    for (size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = 1 + random() % 30;
      splitter.Add(string_view(stream).substr(at, size));
    }
    splitter.Finish();
    ASSERT_EQ(got, sent) << stream;
  }
}

}  // namespace
}  // namespace cpulens::test
