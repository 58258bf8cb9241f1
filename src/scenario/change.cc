#include "scenario/change.h"

#include "host/status_macros.h"
#include "runtimes/typed.h"

namespace cpulens {
namespace {

// A variable's value can have commas of its own, so it runs up to the next key.
std::vector<std::string> SplitChanges(string_view text) {
  std::vector<std::string> parts;
  for (const string_view piece : absl::StrSplit(text, ',')) {
    const string_view part = absl::StripLeadingAsciiWhitespace(piece);
    const bool has_key =
        StartsWithAny(part, {"request=", "limit=", "weight-formula=", "cgroup=", "version=", "node-cpus=", "env="});
    if (!has_key && !parts.empty() && parts.back().starts_with("env=")) {
      absl::StrAppend(&parts.back(), ",", piece);
    } else {
      parts.emplace_back(part);
    }
  }
  return parts;
}

absl::Status AddChange(string_view value, WhatIf& change) {
  const string_view key = TakeUntil(value, '=');
  if (key == "env") {
    if (!absl::StrContains(value, '=') || value[0] == '=')
      return absl::InvalidArgumentError(absl::StrCat("write it like env=", kExampleVariable));
    const std::string name(TakeUntil(value, '='));
    change.env.push_back({name, std::string(value)});
    return absl::OkStatus();
  }
  value = absl::StripAsciiWhitespace(value);
  const auto quantity = ParseQuantity(value);
  const bool amount = value == "none" || (quantity && *quantity < kMaxMillicpus);
  const auto count = ParseInteger<int>(value);
  if (key == "request" && amount) {
    change.request = quantity;
  } else if (key == "limit" && amount) {
    change.limit = quantity == 0 ? std::nullopt : quantity;
  } else if (key == "weight-formula" && (value == "linear" || value == "quadratic")) {
    change.formula = value == "linear" ? WeightFormula::kLinear : WeightFormula::kQuadratic;
  } else if (key == "node-cpus" && count >= 1 && count <= kMaxNodeCpus) {
    change.node_cpus = count;
  } else if (key == "cgroup") {
    const auto cgroup = ParseCgroupVersion(value);
    if (cgroup.ok()) change.cgroup = *cgroup;
    return cgroup.status();
  } else if (key == "version") {
    const auto runtime = ParseRuntime(value);
    if (runtime.ok()) change.versions.push_back(*runtime);
    return runtime.status();
  } else {
    return absl::InvalidArgumentError(
        "write it like request=500m,limit=2 or limit=none, weight-formula=quadratic, cgroup=v2, version=jvm@21.0.9, "
        "node-cpus=96 or env=K=V");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WhatIf> ParseWhatIf(string_view text) {
  WhatIf change;
  for (const std::string& part : SplitChanges(text)) RETURN_IF_ERROR(AddChange(part, change));
  if (change.request && change.limit && IsRefused({*change.request, *change.limit})) {
    return absl::InvalidArgumentError("the request is above the limit, which Kubernetes refuses");
  }
  return change;
}

absl::StatusOr<CgroupVersion> ParseCgroupVersion(string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  const string_view number = absl::StripPrefix(absl::StripPrefix(lower, "cgroup"), "v");
  if (number == "1" || number == "2") return number == "1" ? CgroupVersion::kV1 : CgroupVersion::kV2;
  return absl::InvalidArgumentError("write v1 or v2");
}

}  // namespace cpulens
