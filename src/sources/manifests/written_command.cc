#include "sources/manifests/written_command.h"

#include <absl/algorithm/container.h>

#include <algorithm>
#include <set>

#include "runtimes/kinds.h"
#include "runtimes/typed.h"

namespace cpulens {
namespace {

using Words = std::vector<std::string>;
using Word = Words::const_iterator;
using NameSet = std::set<std::string>;

bool IsIn(const NameSet& names, string_view word) { return names.contains(std::string(BaseName(word))); }

// A shell's own commands, and the small programs of a base image.
bool IsTool(string_view word) {
  static const NameSet kTools = absl::StrSplit(
      ": [ [[ break case cd continue declare done echo esac exit export false fi for function local printf pwd read "
      "readonly return set shift test trap true ulimit umask unset wait } "
      "awk base64 basename cat chgrp chmod chown cmp cp cut date dd df diff dirname du envsubst expr find grep gunzip "
      "gzip head hostname id install kill ln ls md5sum mkdir mkfifo mktemp mv nproc od printenv ps readlink realpath "
      "rm rmdir sed seq sha256sum sleep sort stat sync tail tar tee touch tr uname uniq unzip wc which whoami xz yes "
      "addgroup adduser apk apt apt-get curl dig getent git groupadd ip iptables jq modprobe mount nc nslookup openssl "
      "pause ping rsync setfacl sysctl umount update-ca-certificates useradd wget",
      ' ');
  // An application can have such a name too, as in /app/sync.
  static const NameSet kFolders = {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/busybox"};
  return IsIn(kTools, word) &&
         (word == BaseName(word) || word == "/pause" || kFolders.contains(std::string(DirName(word))));
}

bool IsShell(string_view word) {
  static const NameSet kShells = {"sh", "bash", "ash", "dash", "zsh"};
  return IsIn(kShells, word);
}

bool IsAssignment(string_view word) {
  const size_t sign = word.find('=');
  return sign != string_view::npos && sign > 0 &&
         std::all_of(word.begin(), word.begin() + sign, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// After a shell's keywords and redirections, and after the programs that only run another one.
Word FindProgram(Word word, Word end) {
  static const NameSet kPrefixes =
      absl::StrSplit("! { busybox do dumb-init elif else env exec if nohup then time tini until while", ' ');
  static const NameSet kWithOperand = {"gosu", "su-exec", "timeout"};
  for (bool operand_follows = false; word != end; ++word) {
    if (word->starts_with('-') || std::exchange(operand_follows, false)) continue;
    const bool redirects = word->find_first_of("<>") <= 1;
    operand_follows = IsIn(kWithOperand, *word) || word->ends_with('<') || word->ends_with('>');
    if (!operand_follows && !redirects && !IsIn(kPrefixes, *word) && !IsAssignment(*word)) break;
  }
  return word;
}

bool IsProgramOfAnyRuntime(string_view word) {
  return absl::c_any_of(AllKinds(), [&](const RuntimeKind& kind) { return IsProgramOf({kind.names.id}, word); });
}

class CommandReader {
 public:
  CommandReader(const WrittenEnv& env, const Runtime* runtime) : env_(env), runtime_(runtime) {}

  void Read(Word first, Word end, int depth) {
    const Word program = FindProgram(first, end);
    if (program == end || IsTool(*program)) return;
    // An unknown program may be a wrapper too.
    const Word known =
        std::find_if(program, end, [&](const std::string& word) { return IsShell(word) || IsOwn(word); });
    if (known != program && IsProgramOfAnyRuntime(*program)) return Note(Runs::kAnotherRuntime);
    if (known != program) Note(IsScript(*program) ? Runs::kAScript : Runs::kAnUnknownProgram);
    if (known == end) return;
    if (IsShell(*known)) return ReadShell(known + 1, end, depth);
    Words args(known + 1, end);
    const auto counts = KindOf(*runtime_).reads.counts_with;
    if (counts == nullptr || counts(args)) found_ = {Runs::kTheRuntime, std::move(args)};
  }

  WrittenCommand Finish() && { return std::move(found_); }

 private:
  static bool IsScript(string_view program) {
    return program == "." || program == "source" || absl::EndsWith(program, ".sh") ||
           absl::StrContains(program, "entrypoint");
  }

  bool IsOwn(string_view word) const { return runtime_ != nullptr && IsProgramOf(*runtime_, word); }

  void Note(Runs runs) { found_.runs = std::max(found_.runs, runs); }

  // A shell without a script or a file runs what it is fed. As the container's own command it only waits.
  void ReadShell(Word word, Word end, int depth) {
    constexpr int kMaxShells = 3;
    bool takes_script = false;
    for (; word != end && (word->starts_with('-') || *word == "pipefail"); ++word)
      takes_script = takes_script || (!word->starts_with("--") && absl::StrContains(*word, 'c'));
    if (word == end && depth == 0) return;
    if (word == end || !takes_script || depth == kMaxShells) return Note(Runs::kAScript);
    for (const Words& command : SplitScript(*word, env_)) Read(command.begin(), command.end(), depth + 1);
  }

  const WrittenEnv& env_;
  const Runtime* runtime_;
  WrittenCommand found_;
};

}  // namespace

WrittenCommand ReadCommand(const WrittenContainer& container, const Runtime* runtime) {
  const Words& whole = container.command;
  if (whole.empty() || StartsWithAny(whole[0], {"-", "+"})) return {Runs::kEntrypoint, whole};
  CommandReader reader(container.env, runtime);
  reader.Read(whole.begin(), whole.end(), 0);
  return std::move(reader).Finish();
}

}  // namespace cpulens
