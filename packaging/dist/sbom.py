"""The static binaries' bill of materials, in SPDX 2.3."""

import hashlib
import re
import time
import uuid
from typing import Any
from urllib.parse import quote

from components import Binary, Component, all_components

Object = dict[str, Any]
UNKNOWN = "NOASSERTION"


def _identifier(*parts: str) -> str:
    """Spells out the characters that SPDX forbids, so that versions such as 1+a and 1~a stay apart."""
    return re.sub(r"[^A-Za-z0-9.-]", lambda match: f".{ord(match[0]):x}.", "-".join(["SPDXRef", *parts]))


def _component_id(component: Component) -> str:
    return _identifier(component.name, component.version)


def _binary_package(binary: Binary, version: str) -> Object:
    content = binary.path.read_bytes()
    return {
        "SPDXID": _identifier(binary.path.name),
        "name": "cpulens",
        "versionInfo": version,
        "packageFileName": binary.path.name,
        "primaryPackagePurpose": "APPLICATION",
        "checksums": [{"algorithm": "SHA256", "checksumValue": hashlib.sha256(content).hexdigest()}],
        "downloadLocation": UNKNOWN,
        "filesAnalyzed": False,
        "copyrightText": UNKNOWN,
        "licenseConcluded": UNKNOWN,
        "licenseDeclared": UNKNOWN,
        "licenseComments": "No licence has been chosen for cpulens. That is its owner's decision.",
    }


def _component_package(component: Component) -> Object:
    purl = f"pkg:deb/debian/{quote(component.name)}@{quote(component.version, safe=':')}?arch=source"
    return {
        "SPDXID": _component_id(component),
        "name": component.name,
        "versionInfo": component.version,
        "supplier": "Organization: Debian",
        "primaryPackagePurpose": "LIBRARY",
        "externalRefs": [{"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": purl}],
        "downloadLocation": UNKNOWN,
        "filesAnalyzed": False,
        "copyrightText": UNKNOWN,
        "licenseConcluded": UNKNOWN,
        "licenseDeclared": component.licence,
        "licenseComments": "Single files may have other terms. The third-party notices have them all.",
    }


def document(binaries: list[Binary], version: str) -> Object:
    relationships = []
    for binary in binaries:
        own = _identifier(binary.path.name)
        relationships.append(("SPDXRef-DOCUMENT", "DESCRIBES", own))
        relationships += [(own, "STATIC_LINK", _component_id(component)) for component in binary.components]
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": f"cpulens-{version}",
        "documentNamespace": uuid.uuid4().urn,
        "creationInfo": {"created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
                         "creators": [f"Tool: cpulens-dist-{version}"]},
        "packages": [*(_binary_package(binary, version) for binary in binaries),
                     *map(_component_package, all_components(binaries))],
        "relationships": [{"spdxElementId": element, "relationshipType": kind, "relatedSpdxElement": related}
                          for element, kind, related in relationships],
    }
