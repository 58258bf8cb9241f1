#include "runtimes/java/jdk.h"

namespace cpulens {

// The `release` file is in the JDK's top directory, up to five levels above its libraries.
std::string ReadReleaseFile(ProcessView& process, const MappedFile& library) {
  if (library.deleted) return "";
  string_view directory = DirName(DirName(library.path));
  for (int level = 0; level < 4 && !directory.empty(); ++level) {
    directory = DirName(directory);
    const auto text = process.ReadFile(absl::StrCat(directory, "/release"), 64 << 10, "the JDK's release file",
                                       ProcessView::Presence::kOptional);
    if (text && absl::StrContains(*text, "JAVA_VERSION=")) return *text;
  }
  return "";
}

string_view JavaVersionIn(string_view release) {
  return absl::StripSuffix(absl::StripPrefix(FindLineValue(release, "JAVA_VERSION=").value_or(""), "\""), "\"");
}

Launch ReadJavaLaunch(ProcessView& process) {
  Launch launch = process.ReadLaunch();
  launch.read_file = [&process](string_view path) {
    return process.ReadFile(path, 4 << 20, "a JVM options file", ProcessView::Presence::kExpected);
  };
  return launch;
}

JavaLauncher LauncherOf(ProcessView& process) {
  if (process.ExecutableName() == "java") return JavaLauncher::kJava;
  return process.FindMapping({"libjli.so"}) != nullptr ? JavaLauncher::kRenamed : JavaLauncher::kNone;
}

const MappedFile* FindLibj9vm(ProcessView& process) { return process.FindMapping({"libj9vm"}); }

}  // namespace cpulens
