// The metric families, and the series that a snapshot has of each. See docs/reference/metrics.md.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>

#include "model/snapshot.h"

namespace cpulens {

// A label with an empty value is left out, and so is a series without a value.
using Labels = std::initializer_list<std::pair<const char*, string_view>>;
using Emit = std::function<void(Labels, std::optional<double>)>;

template <typename Subject>
struct Family {
  const char* name = nullptr;  // Counters end in "_total"; all others are gauges.
  const char* help = nullptr;
  void (*collect)(const Subject&, const Emit&) = nullptr;
};

std::span<const Family<Snapshot::Container>> ContainerFamilies();
std::span<const Family<Snapshot>> NodeFamilies();

}  // namespace cpulens
