// Reading off a process the count that HotSpot started with. The variables are in OpenJDK's runtime/os.hpp.
#include "host/status_macros.h"
#include "runtimes/java/hotspot.h"

namespace cpulens {

absl::StatusOr<Variables> LocateHotspotCounts(Elf& elf) {
  const std::vector<std::string> names = {"_ZN2os31_initial_active_processor_countE", "_ZN2os16_processor_countE",
                                          "ActiveProcessorCount"};
  ASSIGN_OR_RETURN(const auto symbols, elf.Internals(names));
  // The flag came later than the other two.
  Variables variables;
  for (const std::string& name : names) {
    if (!symbols.contains(name)) break;
    variables.push_back(elf.FromCodeBase(symbols.at(name)));
  }
  return variables.size() >= 2 && elf.IsZeroedData(symbols.at(names[0])) ? variables : Variables();
}

Observation ObserveHotspot(ProcessView& process, const Detected& jvm) {
  // None of these changes once it is set.
  if (jvm.addresses.empty() || jvm.observed.cpus_at_start) return jvm.observed;
  const auto at_start = ReadCount(process, jvm.addresses[0]);
  const auto configured = at_start ? ReadCount(process, jvm.addresses[1]) : std::nullopt;
  if (!configured) return {};
  const auto flag = jvm.addresses.size() > 2 ? ReadCount(process, jvm.addresses[2]) : std::nullopt;
  if (flag ? at_start != flag : at_start > configured) return {};
  // A program that embeds the JVM passes its options unseen. The flag then is the count for good.
  const bool flag_was_seen = jvm.runtime.override && jvm.runtime.override->cpus == flag;
  return {flag_was_seen ? std::nullopt : flag, at_start};
}

}  // namespace cpulens
