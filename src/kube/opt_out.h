// The annotation cpulens/ignore.
#pragma once

#include "host/text.h"
#include "model/manifest.h"

namespace cpulens {

// The annotation's text, cut after the last item that ends within 4 KiB.
std::string OptOutNote(string_view annotation);

// `note` lists "true", containers, kinds of finding and CONTAINER/KIND. Of its text only known kinds are kept.
void ApplyOptOut(string_view note, string_view container, const Vocabulary* known, Manifest& manifest);

}  // namespace cpulens
