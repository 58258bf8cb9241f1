// The forms that flags take, declared to CLI11. A value that is refused gets a message with a valid form.
#pragma once

#include <absl/status/statusor.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <string>
#include <utility>
#include <vector>

#include "cli/flags.h"
#include "host/text.h"

namespace cpulens {

inline std::string Refusal(string_view text, string_view form) {
  return absl::StrCat("cannot use \"", Sanitize(text), "\"; ", form);
}

// Has `check` say how to write the value. Of a flag that is repeated, only the last value counts and is checked.
inline CLI::Validator Explained(const CLI::Validator& check, const std::string& form) {
  const auto explain = [check, form](std::string& text) {
    const std::string written = text;
    return check(text).empty() ? std::string() : Refusal(written, form);
  };
  return CLI::Validator(explain, "").application_index(0);
}

// A whole number. CLI11 alone would take "010" for octal.
template <typename Number>
CLI::Validator Between(Number min, Number max, const std::string& form) {
  const auto decimal = [](std::string& text) {
    const auto number = ParseInteger<Number>(text);
    if (number) text = absl::StrCat(*number);
    return std::string(number ? "" : "not a number");
  };
  return Explained(CLI::Validator(decimal, "") & CLI::Range(min, max), form);
}

template <typename Number>
CLI::Option* AddNumber(CLI::App& app, const char* name, std::optional<Number>& value, Number min, Number max,
                       const std::string& help) {
  return app.add_option(name, value, help)
      ->transform(Between(min, max, absl::StrCat("write a whole number from ", min, " to ", max)))
      ->type_name("N");
}

// Where a flag's value goes: a list takes one for each time that the flag is given.
template <typename Target, typename Value>
void Store(Target& target, Value value) {
  target = std::move(value);
}
template <typename Value>
void Store(std::vector<Value>& list, Value value) {
  list.push_back(std::move(value));
}

template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <typename Target, typename Value>
CLI::Option* AddChoice(CLI::App& app, const char* name, Target& target, const Choices<Value>& choices,
                       const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices](const std::string& text) {
    for (const auto& choice : choices) {
      if (text == choice.first) Store(target, choice.second);
    }
  };
  return app.add_option_function<std::string>(name, choose, help)
      ->check(Explained(CLI::IsMember(names), "write " + absl::StrJoin(names, " or ")))
      ->type_name(absl::StrJoin(names, "|"));
}

// For values of cpulens's own kinds, whose `parse` says how to write one. It is no validator, since CLI11 2.4 ignores
// a variable that a validator refuses.
template <typename Target, typename Value>
CLI::Option* AddParsed(CLI::App& app, const char* name, Target& target, absl::StatusOr<Value> (*parse)(string_view),
                       const char* type, const std::string& help) {
  const auto take = [name, &target, parse](const std::string& text) {
    auto value = parse(text);
    if (!value.ok()) throw CLI::ValidationError(name, Refusal(text, value.status().message()));
    Store(target, *std::move(value));
  };
  return app.add_option_function<std::string>(name, take, help)->type_name(type);
}

// As kubectl takes a short flag's value: -o=json.
inline CLI::Validator AfterEqualsSign() {
  return {[](std::string& text) {
            text = std::string(absl::StripPrefix(text, "="));
            return std::string();
          },
          ""};
}

template <typename Value>
std::string WithDefault(const char* help, const Value& value) {
  return absl::StrCat(help, " (default ", value, ")");
}

inline CLI::Option* AddText(CLI::App& app, const char* name, std::string& value, const char* type, const char* help) {
  return app.add_option(name, value, value.empty() ? help : WithDefault(help, value))->type_name(type);
}

// A flag that may be repeated, and takes one word each time.
inline CLI::Option* AddWords(CLI::App& app, const char* name, std::vector<std::string>& words, const char* type,
                             const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&words](const std::string& word) { words.push_back(word); }, help)
      ->trigger_on_parse()
      ->type_name(type);
}

void DeclarePredictFlags(CLI::App& app, PredictFlags& flags);
void DeclareClusterFlags(CLI::App& app, ClusterFlags& flags);
absl::Status CompleteClusterFlags(Flags& flags);  // REQUIRES: its `api` is chosen.

}  // namespace cpulens
