"""Turns `cpulens --help`, on standard input, into completions for bash, zsh and fish.

Usage: completions.py DIR
"""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

# Its PATH is a cgroup's, and no file's.
NOT_FILES = {"--cgroup-root"}


@dataclass
class Flag:
    names: list[str]
    # What --help calls its value. A switch has none.
    value: str
    takes_many: bool
    description: str

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if "|" in self.value else []

    @property
    def takes_directory(self) -> bool:
        return self.value == "DIR"

    @property
    def takes_file(self) -> bool:
        return self.value in ("FILE", "PATH") and NOT_FILES.isdisjoint(self.names)


def parse(text: str) -> list[Flag]:
    """A description starts at a fixed column: on the flag's line if there is room, else on the next."""
    first = re.search(r"^  -h,--help +", text, re.MULTILINE)
    if not first:
        raise SystemExit("completions.py: the input is not what cpulens --help prints")
    column = len(first[0])
    flags = []
    for line, below in re.findall(rf"^(  -.*)\n((?: {{{column}}}.*\n)*)", text, re.MULTILINE):
        form, description = (line, below) if below else (line[:column], line[column:])
        names, *words = re.split(r" (?:\(Env|Excludes|Needs):", form)[0].split()
        flags.append(Flag(names.split(","), words[0] if words else "", "..." in words, " ".join(description.split())))
    return flags


def bash(flags: list[Flag]) -> str:
    def action(flag: Flag) -> str:
        if flag.choices:
            return f"""mapfile -t COMPREPLY < <(compgen -W '{" ".join(flag.choices)}' -- "$cur"); """
        return "_filedir -d; " if flag.takes_directory else "_filedir; " if flag.takes_file else ""

    values = "\n".join(f"    {'|'.join(flag.names)}) {action(flag)}return ;;" for flag in flags if flag.value)
    takers = "|".join(name for flag in flags if flag.takes_many and flag.takes_file for name in flag.names)
    names = " ".join(name for flag in flags for name in flag.names)
    return f"""\
_cpulens() {{
  local cur prev words cword split word
  _init_completion -s || return
  case $prev in
{values}
  esac
  [[ $split != true ]] || return
  if [[ $cur != -* ]]; then
    for word in "${{words[@]}}"; do
      case $word in {takers}) _filedir; return ;; esac
    done
  fi
  mapfile -t COMPREPLY < <(compgen -W '{names}' -- "$cur")
}}
complete -F _cpulens cpulens
"""


def zsh(flags: list[Flag]) -> str:
    def specification(flag: Flag, name: str) -> str:
        description = re.sub(r"([][:\\])", r"\\\1", flag.description)
        if not flag.value:
            return f"{name}[{description}]"
        action = "_path_files -/" if flag.takes_directory else "_files" if flag.takes_file else " "
        if flag.choices:
            action = f"({' '.join(flag.choices)})"
        return f"*{name}{'=' if name.startswith('--') else '+'}[{description}]:{flag.value}:{action}"

    specifications = [specification(flag, name) for flag in flags for name in flag.names] + ["*:PATH:_files"]
    return "#compdef cpulens\n" + " \\\n  ".join(["_arguments", *map(shlex.quote, specifications)]) + "\n"


def fish(flags: list[Flag]) -> str:
    def options(flag: Flag) -> list[str]:
        words = [word for name in flag.names for word in ("-l" if name.startswith("--") else "-s", name.lstrip("-"))]
        if flag.choices:
            words += ["-x", "-a", " ".join(flag.choices)]
        elif flag.takes_directory:
            words += ["-x", "-a", "(__fish_complete_directories)"]
        elif flag.value:
            words += ["-r", "-F"] if flag.takes_file else ["-x"]
        return [*words, "-d", flag.description]

    takers = " ".join(name[2:] for flag in flags if flag.takes_many and flag.takes_file for name in flag.names)
    lines = [["-n", f"not __fish_contains_opt {takers}", "-f"], *map(options, flags)]
    return "".join(f"complete -c cpulens {shlex.join(words)}\n" for words in lines)


if __name__ == "__main__":
    declared = parse(sys.stdin.read())
    for file, write in {"cpulens": bash, "_cpulens": zsh, "cpulens.fish": fish}.items():
        (Path(sys.argv[1]) / file).write_text(write(declared))
