"""A real model for tests. Import the fixture where it is needed."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def gguf():
    """The path of a small chat model's GGUF file."""
    if not (path := os.environ.get("GEODE_TEST_GGUF")):
        pytest.skip("GEODE_TEST_GGUF names no model")
    return Path(path).resolve(strict=True)
