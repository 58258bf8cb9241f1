// How a fix reads.
#pragma once

#include <string>
#include <vector>

#include "model/facts.h"
#include "model/finding.h"

namespace cpulens {

struct FixLine {
  std::string text;
  bool verbatim = false;  // It is there to be pasted: it is indented, and never broken.
};

std::vector<FixLine> WordFix(const Fix& fix);
std::string FixText(const Fix& fix);  // The same lines, joined.

// As it is typed on a workstation. Without a container, a command for inside one stays bare.
std::string ConfirmCommand(const Confirmation& confirm, const Identity* container);

}  // namespace cpulens
