"""Dictionary and blocklist files."""

import re
from pathlib import Path

from streamterm.decoding import decode
from streamterm.errors import StreamtermError

# jieba's own lines are `word frequency tag`, and either of the last two may be left out. Its
# words have no spaces and are Chinese, which keeps "Route 66" and "plan b" whole.
_JIEBA_LINE = re.compile(r"(\S*[\u3400-\u9fff]\S*)(?:\s+\d+)?(?:\s+[a-z]{1,4})?")
_FULL_JIEBA_LINE = re.compile(r"(.+?)\s+\d+\s+(?:[abd-z]|n[grstz]|nr[ft]g?|vn|an|eng)")


def read_phrases(path: Path | None) -> tuple[str, ...]:
    """The file's phrases, one a line."""
    if path is None:
        return ()
    try:
        lines = [line.strip() for line in decode(path.read_bytes()).splitlines()]
    except OSError as error:
        raise StreamtermError(f"cannot read {path}: {error.strerror}") from error
    return tuple(_phrase(line) for line in lines if line)


def _phrase(line: str) -> str:
    match = _JIEBA_LINE.fullmatch(line) or _FULL_JIEBA_LINE.fullmatch(line)
    return match[1] if match else line
