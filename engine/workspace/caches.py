"""The ignored paths whose loss nobody would notice."""

import re
from collections.abc import Iterable

_CACHE = re.compile(
    r"(?:^|/)(?:[._][\w.-]*cache_*|\.hypothesis|\.[nt]ox|\.gradle|[\w.-]+\.egg-info)/"
    r"|(?:^|/)(?:\.coverage[\w.]*|\.DS_Store)$|\.(?:pyc|tsbuildinfo)$"
)


def is_cache(path: str) -> bool:
    """Whether an ignored path is one that tools make again when they need it. Folders end in /."""
    return bool(_CACHE.search(path))


def without_caches(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not is_cache(path)]
