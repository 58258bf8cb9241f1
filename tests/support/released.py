"""The names that users depend on."""

from pathlib import Path
from typing import Any

import yaml

RELEASED: dict[str, Any] = yaml.safe_load((Path(__file__).resolve().parents[1] / "data/released.yaml").read_text())
