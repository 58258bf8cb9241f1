// Amounts of CPU as Kubernetes writes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/text.h"

namespace cpulens {

// Thousandths of a CPU.
using Millicpus = int64_t;

inline constexpr Millicpus kMaxMillicpus = 100'000'000;

// "1", "0.5", "500m", "1e3", "250000u". Rounds up to 1m, as the API server does. Nothing if negative.
// The API accepts a limit of "512Mi" too, so what is beyond any node becomes kMaxMillicpus.
std::optional<Millicpus> ParseQuantity(string_view text);

// An amount of memory, such as "512Mi" or "2e9".
std::optional<int64_t> ParseBytes(string_view text);

// As in a manifest: "2", "664m".
std::string FormatQuantity(Millicpus cpus);

inline double ToCpus(Millicpus cpus) { return static_cast<double>(cpus) / 1000; }
inline int WholeCpus(Millicpus cpus) { return static_cast<int>((cpus + 999) / 1000); }

struct CpuResources {
  std::optional<Millicpus> request;
  std::optional<Millicpus> limit;
  bool operator==(const CpuResources&) const = default;
};

}  // namespace cpulens
