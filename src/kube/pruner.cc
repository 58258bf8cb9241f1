#include "kube/pruner.h"

#include <algorithm>

namespace cpulens {
namespace {

constexpr size_t kMaxKeptDepth = 64;
constexpr const char* kMergeKey = "# merge";

// The mappings that a << names, strongest first.
std::vector<const json*> MergedInto(const json& object) {
  std::vector<const json*> sources;
  const auto merged = object.is_object() ? object.find(kMergeKey) : object.end();
  if (merged == object.end()) return sources;
  if (!merged->is_array()) return {&*merged};
  for (const json& source : *merged) sources.push_back(&source);
  return sources;
}

}  // namespace

bool Pruner::Fail(string_view why) {
  if (error_.empty()) error_ = std::string(why);
  return false;
}

bool Pruner::FailTooLong() { return Fail(absl::StrCat("it has a value of over ", kMaxJsonTokenBytes >> 20U, " MiB")); }

bool Pruner::FailObject(string_view why) {
  const auto list = std::find(open_.begin(), open_.end(), items_);
  json* object = open_.end() - list > 1 ? list[1] : &document_;
  if (!pruning_.whole || !object->is_object()) return Fail(why);
  object->emplace(kFaultKey, std::string(why));
  return true;
}

bool Pruner::FailTwice(const std::string& key) {
  if (open_.size() == 1 && pruning_.whole) document_[kRunsTogetherKey] = true;
  return FailObject(absl::StrCat("it has the key \"", key, "\" twice in one mapping, at line ", line_,
                                 open_.size() == 1 ? "; put a line of --- between documents" : ""));
}

bool Pruner::Key(std::string_view name) {
  if (skipped_depth_ > 0) return true;
  const bool needed = pruning_.needs_key(name);
  skips_value_ = !needed && (!pruning_.whole || name == "openAPIV3Schema" || name.starts_with("# "));
  repeats_key_ = needed && open_.back()->contains(name);
  if (!skips_value_) key_ = name;
  return true;
}

bool Pruner::MergeKey() {
  if (skipped_depth_ > 0) return true;
  key_ = kMergeKey;
  skips_value_ = repeats_key_ = false;
  return !open_.back()->contains(kMergeKey) || FailTwice("<<");
}

// Where the next value goes; null if it is dropped.
json* Pruner::Place() {
  if (skipped_depth_ > 0 || std::exchange(skips_value_, false) || open_.size() >= kMaxKeptDepth) return nullptr;
  if (open_.empty()) return &document_;
  if (at_item()) item_values_ = 0;
  if (++(in_items() ? item_values_ : other_values_) > kMaxKeptValues) return nullptr;
  json& parent = *open_.back();
  return parent.is_array() ? &parent.emplace_back() : &parent[key_];
}

bool Pruner::Add(json value) {
  json* place = Place();
  if (std::exchange(repeats_key_, false) && place != nullptr && *place != value && !FailTwice(key_)) return false;
  if (place != nullptr) *place = std::move(value);
  return Finish(place);
}

bool Pruner::Open(json::value_t type) {
  if (depth() >= kMaxJsonDepth) return Fail(absl::StrCat("it is nested more than ", kMaxJsonDepth, " deep"));
  if (std::exchange(repeats_key_, false) && !FailTwice(key_)) return false;
  json* place = Place();
  if (place == nullptr) {
    ++skipped_depth_;
    return true;
  }
  *place = json(type);
  if (place->is_object() && pruning_.whole) (*place)[kLineKey] = line_;
  if (place->is_array() && !in_items() && (open_.empty() || (open_.size() == 1 && key_ == "items"))) items_ = place;
  open_.push_back(place);
  return true;
}

bool Pruner::Close() {
  if (skipped_depth_ > 0) {
    --skipped_depth_;
    return Finish(nullptr);
  }
  if (at_item()) items_ = nullptr;
  json& closed = *open_.back();
  open_.pop_back();
  for (const json* source : MergedInto(closed)) {
    for (const auto& [key, value] : source->items()) closed.emplace(key, value);
  }
  if (closed.is_object()) closed.erase(kMergeKey);
  return Finish(&closed);
}

// YAML lets a mapping's own keys win. kubectl goes by their order, and lets a << win over the keys before it.
bool Pruner::CheckMerge(const json& object) {
  for (const json* source : MergedInto(object)) {
    if (!source->is_object()) return Fail(absl::StrCat("the << at line ", line_, " names no mapping"));
    for (const auto& [key, value] : source->items()) {
      if (!pruning_.needs_key(key) || object.value(key, value) == value) continue;
      return FailObject(absl::StrCat("the << at line ", line_, " brings the key \"", key,
                                     "\" again, and tools differ on which one wins; put the << first"));
    }
  }
  return true;
}

// After each whole value.
bool Pruner::Finish(const json* kept) {
  if (other_values_ > kMaxKeptValues) return Fail(absl::StrCat("it has more than ", kMaxKeptValues, " values"));
  if (kept == nullptr || open_.empty()) return true;
  if (const json& parent = *open_.back(); parent.is_object()) {
    const auto merged = parent.find(kMergeKey);
    return merged == parent.end() || &*merged != kept || CheckMerge(parent);
  }
  if (!at_item()) return true;
  auto& items = items_->get_ref<json::array_t&>();
  if (item_values_ > kMaxKeptValues) items.back() = nullptr;
  if (pruning_.take_item(items.back(), document_)) items.pop_back();
  return true;
}

absl::StatusOr<json> Pruner::Result() && {
  if (!error_.empty()) return absl::DataLossError(error_);
  return std::move(document_);
}

}  // namespace cpulens
