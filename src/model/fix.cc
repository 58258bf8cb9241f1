#include "model/fix.h"

namespace cpulens {

std::vector<Edit> Fix::Patchable() const {
  std::vector<Edit> patchable;
  if (!platform.is_pod()) return patchable;
  for (const Edit& edit : edits) {
    const auto* upgrade = std::get_if<Upgrade>(&edit);
    if ((upgrade != nullptr && upgrade->needed) || std::holds_alternative<NoPatch>(edit)) return {};
    const auto* append = std::get_if<AppendToEnv>(&edit);
    if (std::holds_alternative<SetEnv>(edit) || (append != nullptr && append->value) ||
        std::holds_alternative<SetResources>(edit) || std::holds_alternative<RestartOnResize>(edit)) {
      patchable.push_back(edit);
    }
  }
  return patchable;
}

}  // namespace cpulens
