#pragma once

namespace cpulens {

// The whole program. Returns its exit status. It is apart from main() because that is a unit of its own to compile.
int Main(int argc, char** argv);

}  // namespace cpulens
