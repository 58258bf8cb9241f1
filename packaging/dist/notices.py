"""The static binaries' third-party notices, as plain text."""

import re
from pathlib import Path
from urllib.parse import quote

from components import Binary, Component, all_components

COMMON_LICENCES = Path("/usr/share/common-licenses")

INTRODUCTION = """\
cpulens {version}: third-party notices

No licence has been chosen for cpulens itself. That is its owner's decision.

The static binaries hold code from the Debian source packages below. Debian's
copyright file for each follows whole, so it also covers files that are not in
the binaries. The licences that those files only refer to are at the end.

{table}
"""

LGPL = """\
These libraries are under the GNU Lesser General Public License. You may modify
them, and link cpulens with your versions. To get the exact source of each,
with Debian's patches, use the command while Debian's archive has that version
and apt has a deb-src entry. After that, use the address.

{sources}
The relinking kit for each binary holds cpulens as object code, the libraries
that it is linked with, and a link script:

{kits}
Build your version of a library as a static archive, such as libseccomp.a, and
put it in a FOLDER. Then unpack the kit and run, with Debian's g++ for that
architecture installed:

  ./link OUTPUT FOLDER

docs/internals/releases.md in the source of cpulens has more.
"""


def _section(title: str, text: str) -> str:
    return f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.rstrip()}\n"


def _source(component: Component) -> str:
    return (f"  apt-get source {component.name}={component.version}\n"
            f"  https://snapshot.debian.org/package/{component.name}/{quote(component.version)}/\n")


def text(binaries: list[Binary], version: str) -> str:
    components = all_components(binaries)
    rows, copyrights = [], []
    for component in components:
        users = [binary for binary in binaries if component in binary.components]
        title = f"{component.name} {component.version}"
        rows.append(f"  {title} ({', '.join(binary.architecture for binary in users)}): {component.licence}")
        texts = dict.fromkeys(binary.components[component] for binary in users)
        copyrights.append(_section(title, "\n".join(texts)))
    lgpl = LGPL.format(sources="\n".join(_source(component) for component in components if "LGPL" in component.licence),
                       kits="".join(f"  cpulens-relink-{binary.architecture}.tar.gz\n" for binary in binaries))
    referred = sorted(set(re.findall(r"common-licenses/([\w.-]*\w)", "".join(copyrights))))
    return "\n".join([INTRODUCTION.format(version=version, table="\n".join(rows)),
                      _section("Source and relinking", lgpl), *copyrights,
                      *(_section(str(COMMON_LICENCES / name), (COMMON_LICENCES / name).read_text(encoding="utf-8"))
                        for name in referred)])
