"""A test that takes `build` runs for each architecture."""
from pathlib import Path

import pytest

from static.builds import AMD64, ARM64, Build
from support.recordings import unpack_node


@pytest.fixture(params=[AMD64, ARM64], ids=["amd64", "arm64"])
def build(request: pytest.FixtureRequest) -> Build:
    chosen: Build = request.param
    return chosen


@pytest.fixture(scope="session")
def node(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """All tests share it, since it has thousands of files. None may change it."""
    return unpack_node("node-b", tmp_path_factory.mktemp("node"))
