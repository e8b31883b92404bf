import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# SHAPESTRIDE_CASES=20000 turns the quick seeded runs into the long ones.
CASES = int(os.environ.get("SHAPESTRIDE_CASES", "0"))
ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=CASES or 150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """Reads a file of outside reference data from the folder that SHAPESTRIDE_CORPUS names."""
    folder = os.environ.get("SHAPESTRIDE_CORPUS")
    if not folder:
        pytest.skip("SHAPESTRIDE_CORPUS is not set")

    def read(name):
        text = (Path(folder) / name).read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else json.loads(text)

    return read


@pytest.fixture(params=["pieces", "lookups"])
def either_way(request, monkeypatch):
    """Few random functions need a lookup, so they are also made to use one."""
    if request.param == "lookups":
        monkeypatch.setattr("shapestride.kernels.frontends.tracing.recipes.moves_of", lambda *_: None)
