// What an object's labels and annotations say.
#pragma once

#include <optional>

#include "host/text.h"
#include "kube/object_fields.h"
#include "model/manifest.h"

namespace cpulens {

// The tool that an object's labels and annotations name.
std::optional<Deployer> DeployerOf(const json& metadata);

// The text of cpulens/ignore, cut after the last item that ends within 4 KiB.
std::string OptOutNote(string_view annotation);

// `note` lists "true", containers, kinds of finding and CONTAINER/KIND. Of its text only known kinds are kept.
void ApplyOptOut(string_view note, string_view container, const Vocabulary* known, Manifest& manifest);

}  // namespace cpulens
