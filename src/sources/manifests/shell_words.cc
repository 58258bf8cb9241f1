#include <absl/algorithm/container.h>

#include <algorithm>
#include <set>

#include "kube/derived_values.h"
#include "sources/manifests/written_command.h"

namespace cpulens {
namespace {

class ScriptSplitter {
 public:
  ScriptSplitter(string_view script, const WrittenEnv& env, size_t& expanded_bytes, int depth)
      : rest_(script), env_(env), expanded_bytes_(expanded_bytes), depth_(depth) {}

  std::vector<std::vector<std::string>> Split() && {
    for (bool quoted = false; !rest_.empty();) {
      const char c = rest_[0];
      rest_.remove_prefix(1);
      if (c == '\\' && !rest_.empty()) {
        if (rest_[0] != '\n') Add(rest_.substr(0, 1));
        rest_.remove_prefix(1);
      } else if (c == '"') {
        quoted = !quoted;
        Add("");
      } else if (c == '$' || c == '`') {
        AddValue(Substitute(c), quoted);
      } else if (quoted || !TakeSyntax(c)) {
        Add(string_view(&c, 1));
      }
    }
    EndWord();
    // The commands of a function stand where it is defined, so a call of it adds none.
    for (std::vector<std::string>& command : commands_)
      std::replace_if(
          command.begin(), command.end(), [&](const std::string& word) { return functions_.contains(word); }, ":");
    return std::move(commands_);
  }

 private:
  void Add(string_view text) {
    if (!word_) word_.emplace();
    word_->append(text.data(), text.size());
  }

  void AddValue(const std::string& value, bool quoted) {
    for (const char& c : value) {
      if (quoted || !absl::ascii_isspace(c)) {
        Add(string_view(&c, 1));
      } else {
        EndWord();
      }
    }
  }

  void EndWord() {
    if (word_) commands_.back().push_back(*std::exchange(word_, std::nullopt));
  }

  // Says whether `c` means something outside quotes.
  bool TakeSyntax(char c) {
    const bool redirects = absl::StartsWith(rest_, ">") || (word_ && (word_->ends_with('>') || word_->ends_with('<')));
    if (c == '&' && redirects) return false;
    if (c == '\'') {
      Add(TakeUntil(rest_, '\''));
    } else if (c == '#' && !word_) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (c == '(' && word_ && absl::ConsumePrefix(&rest_, ")")) {
      functions_.insert(*std::exchange(word_, std::nullopt));
      commands_.back().clear();
    } else if (absl::ascii_isspace(c) || absl::StrContains(";&|()", c)) {
      EndWord();
      if (c != ' ' && c != '\t' && !commands_.back().empty()) commands_.emplace_back();
    } else {
      return false;
    }
    return true;
  }

  string_view TakeToClosingBracket() {
    size_t end = 0;
    for (int open = 1; end < rest_.size(); ++end) {
      open += rest_[end] == '(' ? 1 : rest_[end] == ')' ? -1 : 0;
      if (open == 0) break;
    }
    const string_view inner = rest_.substr(0, end);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    return inner;
  }

  // They run before the command that they stand in.
  void AddSubstituted(string_view script) {
    constexpr int kMaxDepth = 4;
    std::vector<std::vector<std::string>> inner = {{std::string(1, kUnknownText)}};
    if (depth_ < kMaxDepth) inner = ScriptSplitter(script, env_, expanded_bytes_, depth_ + 1).Split();
    commands_.insert(commands_.end() - 1, inner.begin(), inner.end());
  }

  // A variable that the manifest does not set is taken to be unset.
  std::string Substitute(char opening) {
    std::string unknown(1, kUnknownText);
    if (opening == '`' || absl::ConsumePrefix(&rest_, "(")) {
      const string_view inner = opening == '`' ? TakeUntil(rest_, '`') : TakeToClosingBracket();
      if (!absl::StartsWith(inner, "(")) AddSubstituted(inner);  // Else it is arithmetic.
      return unknown;
    }
    const bool braced = absl::ConsumePrefix(&rest_, "{");
    const auto* end = absl::c_find_if(rest_, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
    const std::string name(rest_.begin(), end);
    rest_.remove_prefix(name.size());
    string_view operation = braced ? TakeUntil(rest_, '}') : "";
    std::string value = env_.Find(name).value_or("");
    if (absl::ConsumePrefix(&operation, ":-") && !absl::StrContains(operation, '$')) {
      if (value.empty()) value = std::string(operation);
    } else if (name.empty() || absl::ascii_isdigit(name[0]) || !operation.empty()) {
      return unknown;
    }
    expanded_bytes_ += value.size();
    return expanded_bytes_ <= kMaxExpandedBytes ? value : unknown;
  }

  string_view rest_;
  const WrittenEnv& env_;
  size_t& expanded_bytes_;
  const int depth_;
  std::vector<std::vector<std::string>> commands_{1};
  std::optional<std::string> word_;
  std::set<std::string> functions_;
};

}  // namespace

std::vector<std::vector<std::string>> SplitScript(string_view script, const WrittenEnv& env) {
  size_t expanded_bytes = 0;
  return ScriptSplitter(script, env, expanded_bytes, 0).Split();
}

}  // namespace cpulens
