"""Names the code that made something which is kept, so that no version is raised by hand."""

from functools import cache
from pathlib import Path

from xxhash import xxh3_64


@cache
def code_version(*patterns: str) -> str:
    """Return a digest of the package's files whose paths fit those patterns."""
    digest = xxh3_64()
    for pattern in patterns:
        for path in sorted(Path(__file__).parent.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()
