// What a running JVM of either make shows of its JDK.
#pragma once

#include <string>

#include "runtimes/java/options.h"

namespace cpulens {

// The text of the `release` file of the JDK that `library` belongs to; empty if there is none.
std::string ReadReleaseFile(ProcessView& process, const MappedFile& library);
string_view JavaVersionIn(string_view release);

// Its launch, with the means to read option files.
Launch ReadJavaLaunch(ProcessView& process);
JavaLauncher LauncherOf(ProcessView& process);

// OpenJ9 has a libjvm.so too, and is told from HotSpot by this library.
const MappedFile* FindLibj9vm(ProcessView& process);

}  // namespace cpulens
