// How a struct takes part in the model's encoding, for the readers' pipe, recordings and the agent's files.
#pragma once

#include <absl/time/time.h>

#include <concepts>
#include <map>
#include <optional>
#include <utility>

#include "model/details.h"
#include "model/json_io.h"

// Lists all of a struct's fields, in the struct's namespace. Their names are the keys, and recordings store them: a
// field can be added, but keeps its name, meaning and default. A key that is missing gives the default, and one that
// is unknown is skipped. The binding stops the build if a field is not listed.
#define CPULENS_FIELDS(Type, ...)                                                    \
  template <typename Visit>                                                          \
  void ForEachField(const Type* object, const Visit& visit) {                        \
    using Self = Type;                                                               \
    [[maybe_unused]] const auto& [__VA_ARGS__] = *object;                            \
    static_cast<void>((CPULENS_RESCAN_64(CPULENS_VISIT_FIELDS(__VA_ARGS__)) false)); \
  }

// For a field that has been renamed since a release stored it. It stands before the struct's CPULENS_FIELDS.
#define CPULENS_STORED_AS(Type, field, key)                            \
  constexpr string_view KeyOf(const Type* /*tag*/, string_view name) { \
    static_assert(&Type::field != nullptr);                            \
    return name == #field ? (key) : name;                              \
  }

// Lists all of an enum's values. kBarePod is stored as "bare_pod", so a value keeps its name. The switch stops the
// build if one is not listed.
#define CPULENS_NAMES(Type, ...)                                            \
  inline const auto& NamesOf(Type value) {                                  \
    using enum Type;                                                        \
    switch (value) { CPULENS_RESCAN_64(CPULENS_CASES(__VA_ARGS__)) break; } \
    static const auto kNames = PairWithNames({__VA_ARGS__}, #__VA_ARGS__);  \
    return kNames;                                                          \
  }

// `visit` returns true to stop.
#define CPULENS_VISIT_FIELDS(field, ...) \
  visit(KeyOf(object, #field), &Self::field) || __VA_OPT__(CPULENS_VISIT_REST CPULENS_LATER(__VA_ARGS__))
#define CPULENS_VISIT_REST() CPULENS_VISIT_FIELDS
#define CPULENS_CASES(value, ...) \
  case value:                     \
    __VA_OPT__(CPULENS_OTHER_CASES CPULENS_LATER(__VA_ARGS__))
#define CPULENS_OTHER_CASES() CPULENS_CASES
#define CPULENS_LATER ()
#define CPULENS_RESCAN_64(...) CPULENS_RESCAN_16(CPULENS_RESCAN_16(CPULENS_RESCAN_16(CPULENS_RESCAN_16(__VA_ARGS__))))
#define CPULENS_RESCAN_16(...) CPULENS_RESCAN_4(CPULENS_RESCAN_4(CPULENS_RESCAN_4(CPULENS_RESCAN_4(__VA_ARGS__))))
#define CPULENS_RESCAN_4(...) CPULENS_RESCAN(CPULENS_RESCAN(CPULENS_RESCAN(CPULENS_RESCAN(__VA_ARGS__))))
#define CPULENS_RESCAN(...) __VA_ARGS__

namespace cpulens {

inline constexpr int kMaxCount = 1 << 20;  // Far above any node.

constexpr string_view KeyOf(const void* /*tag*/, string_view name) { return name; }

// `identifiers` is such as "kNone, kBarePod".
template <typename T>
std::map<T, std::string> PairWithNames(std::initializer_list<T> values, string_view identifiers) {
  std::map<T, std::string> names;
  for (const T value : values) {
    const string_view identifier = TakeUntil(identifiers, ',');
    std::string& name = names[value];
    for (const char c : identifier.substr(identifier.find('k') + 1))
      name += (absl::ascii_isupper(c) && !name.empty() ? "_" : "") + std::string(1, absl::ascii_tolower(c));
  }
  return names;
}

template <typename T>
concept HasFields = requires(const T* object) {
  ForEachField(object, [](string_view, auto) { return false; });
};

template <typename T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
const T& DefaultOf() {
  static const T kDefault{};
  return kDefault;
}

// Nothing, false, zero or empty, all the way down. Such a field is left out, unless its default is another.
template <typename T>
bool IsBlank(const T& value) {
  if constexpr (IsOptional<T>) {
    return !value.has_value();
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, Details>) {
    return value == T();
  } else if constexpr (HasFields<T>) {
    bool blank = true;
    ForEachField(&value, [&](string_view, auto field) { return !(blank = IsBlank(value.*field)); });
    return blank;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return false;
  }
}

// A file format that spells some types in its own way is a dialect: a struct with a static Write(value, out) and
// Read(in, value) for each of those types. Encode and Decode do the rest.
struct PlainDialect {};

// Times and durations are in microseconds, which survive the tools that hold every number as a double. A type may have
// an EncodeWhole of its own.
template <typename Dialect = PlainDialect, typename T>
void Encode(const T& value, JsonOut out) {
  if constexpr (requires { Dialect::Write(value, out); }) {
    Dialect::Write(value, out);
  } else if constexpr (IsOptional<T>) {
    if (value) Encode<Dialect>(*value, out);
  } else if constexpr (std::same_as<T, bool> || std::same_as<T, double> || std::same_as<T, std::string>) {
    out.Set(value);
  } else if constexpr (std::integral<T>) {
    out.Set(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{value});
  } else if constexpr (std::is_enum_v<T>) {
    out.Set(NamesOf(value).at(value));
  } else if constexpr (std::same_as<T, absl::Time>) {
    out.Set(absl::ToUnixMicros(value));
  } else if constexpr (std::same_as<T, absl::Duration>) {
    out.Set(absl::ToInt64Microseconds(value));
  } else if constexpr (std::same_as<T, Details>) {
    value.EncodeTo(out);
  } else if constexpr (requires { EncodeWhole(value, out); }) {
    EncodeWhole(value, out);
  } else if constexpr (HasFields<T>) {
    out.MakeObject();
    ForEachField(&value, [&](string_view key, auto field) {
      if (!IsBlank(value.*field) || !IsBlank(DefaultOf<T>().*field)) Encode<Dialect>(value.*field, out.Member(key));
      return false;
    });
  } else if constexpr (requires { typename T::mapped_type; }) {
    out.MakeObject();
    for (const auto& [key, member] : value) Encode<Dialect>(member, out.Member(key));
  } else {
    out.MakeArray();
    for (const auto& element : value) Encode<Dialect>(element, out.Append());
  }
}

// Throws DecodeError. A struct may have an IsSound, which says whether its values are safe to compute with, and a
// DecodeWhole of its own that stands in for DecodeFields.
template <typename Dialect = PlainDialect, typename T>
void Decode(const JsonIn& in, T& value);

template <typename Dialect = PlainDialect, typename T>
void DecodeFields(const JsonIn& in, T& object) {
  in.ForEachMember([&](string_view key, const JsonIn& member) {
    string_view found;
    try {
      ForEachField(&object, [&](string_view name, auto field) {
        if (name != key) return false;
        found = name;
        Decode<Dialect>(member, object.*field);
        return true;
      });
    } catch (DecodeError& error) {
      error.NoteKey(found);
      throw;
    }
  });
}

template <typename T, typename Dialect = PlainDialect>
T Decoded(const JsonIn& in) {
  T value{};
  Decode<Dialect>(in, value);
  return value;
}

template <typename T>
T DecodedScalar(const JsonIn& in) {
  if constexpr (std::same_as<T, bool>) {
    return in.Truth();
  } else if constexpr (std::same_as<T, double>) {
    return in.Real();
  } else if constexpr (std::same_as<T, int>) {
    const int64_t number = in.Signed();
    const bool is_count = number >= -kMaxCount && number <= kMaxCount;
    if (!std::in_range<int>(number) || (in.rules().only_counts && !is_count)) throw DecodeError("is out of range");
    return static_cast<int>(number);
  } else if constexpr (std::same_as<T, int64_t>) {
    return in.Signed();
  } else if constexpr (std::same_as<T, uint64_t>) {
    return in.Unsigned();
  } else {
    const string_view text = in.RawText();
    for (const auto& [named, name] : NamesOf(T{})) {
      if (text == name) return named;
    }
    throw DecodeError("has a value that this release does not know");
  }
}

template <typename Dialect, typename T>
void Decode(const JsonIn& in, T& value) {
  if constexpr (requires { Dialect::Read(in, value); }) {
    Dialect::Read(in, value);
  } else if constexpr (IsOptional<T>) {
    value.reset();
    if (!in.is_null()) Decode<Dialect>(in, value.emplace(typename T::value_type{}));
  } else if constexpr (std::is_scalar_v<T>) {
    value = DecodedScalar<T>(in);
  } else if constexpr (std::same_as<T, std::string>) {
    value = in.Clean(in.RawText());
  } else if constexpr (std::same_as<T, absl::Time>) {
    value = absl::FromUnixMicros(in.Signed());
  } else if constexpr (std::same_as<T, absl::Duration>) {
    value = absl::Microseconds(in.Signed());
  } else if constexpr (std::same_as<T, Details>) {
    // Their type follows from the name of their runtime, which therefore decodes them.
  } else if constexpr (requires { DecodeWhole(in, value); }) {
    value = T{};
    DecodeWhole(in, value);
  } else if constexpr (HasFields<T>) {
    value = T{};
    DecodeFields<Dialect>(in, value);
  } else if constexpr (requires { typename T::mapped_type; }) {
    value.clear();
    in.ForEachMember([&](string_view key, const JsonIn& member) { Decode<Dialect>(member, value[in.Clean(key)]); });
  } else {
    value.clear();
    in.ForEachElement(
        [&](const JsonIn& element) { value.insert(value.end(), Decoded<typename T::value_type, Dialect>(element)); });
  }
  if constexpr (requires { IsSound(value); }) {
    if (!IsSound(value)) throw DecodeError("has a value that is out of range");
  }
}

template <typename T>
void DecodeMember(const JsonIn& object, const char* key, T& value) {
  object.RequireMember(key, [&](const JsonIn& member) { Decode(member, value); });
}

// Values without keys, as a list.
template <typename Dialect, typename... Parts>
void EncodeList(JsonOut out, const Parts&... parts) {
  (Encode<Dialect>(parts, out.Append()), ...);
}

// The list must have at least the first `required` parts.
template <typename Dialect, typename... Parts>
void DecodeList(const JsonIn& in, size_t required, Parts&... parts) {
  size_t count = 0;
  in.ForEachElement([&](const JsonIn& element) {
    size_t index = 0;
    ((index++ == count ? Decode<Dialect>(element, parts) : void()), ...);
    ++count;
  });
  if (count < required) throw DecodeError("is too short a list");
}

template <typename Fields>
Details DecodeDetailsAs(const JsonIn& fields) {
  return Details::Of(Decoded<Fields>(fields));
}

}  // namespace cpulens
