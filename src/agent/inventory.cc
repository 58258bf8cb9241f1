#include "agent/inventory.h"

#include "host/log.h"

namespace cpulens {

Inventory::Inventory(const Options& options, Node& its_node, Readers& its_readers, const Clock& its_clock)
    : node(its_node),
      readers(its_readers),
      clock(its_clock),
      booted(clock.Booted()),
      context{.gaps = node.tree->gaps(),
              .booted = node.live ? std::optional(booted) : std::nullopt,
              .uptime = node.live ? std::nullopt : node.ReadUptime(),
              .may_trace = node.capabilities.sys_ptrace,
              .lists_every_unit = options.lists_every_unit},
      scheduler(options.interval),
      namer(options.node_name, node, containers, booted),
      health{.scan_interval = options.interval} {}

void Inventory::LogOnce(const std::string& message) {
  if (logged.insert(message).second) Log(message);
}

}  // namespace cpulens
