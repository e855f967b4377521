"""A real model for tests. Import the fixture where it is needed."""

import os
from pathlib import Path

import pytest

slow = pytest.mark.skipif("GEODE_TEST_SLOW" not in os.environ, reason="GEODE_TEST_SLOW is not set")
"""For a test that keeps a real model busy for a minute or so."""


@pytest.fixture(scope="session")
def gguf():
    """The path of a small chat model's GGUF file."""
    if not (path := os.environ.get("GEODE_TEST_GGUF")):
        pytest.skip("GEODE_TEST_GGUF names no model")
    with pytest.MonkeyPatch.context() as patch:
        # llama.cpp's threads spin while they wait for each other, which other tests make long.
        patch.setenv("OMP_THREAD_LIMIT", "1")
        yield Path(path).resolve(strict=True)
