"""Writes the SBOM and the third-party notices of the static binaries into dist/.

Usage, in the repository's root: describe.py VERSION ARCHITECTURE...
"""

import json
import sys
from pathlib import Path

import notices
import sbom
from components import read_binary


def main(version: str, *architectures: str) -> None:
    binaries = [read_binary(architecture) for architecture in architectures]
    files = {"cpulens.spdx.json": json.dumps(sbom.document(binaries, version), indent=2) + "\n",
             "THIRD-PARTY-NOTICES.txt": notices.text(binaries, version)}
    for name, text in files.items():
        Path("dist", name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
