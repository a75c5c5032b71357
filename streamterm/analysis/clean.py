"""Text as it is counted: one way of writing each character, and no boilerplate."""

import re
import unicodedata
from typing import Final

from streamterm.analysis.boilerplate import strip_boilerplate
from streamterm.analysis.languages import PLAIN_CHARACTERS

# Normalising only these runs is many times faster than normalising Chinese text whole.
_UNUSUAL: Final = re.compile(f"[^{PLAIN_CHARACTERS}]+")
_SPACES: Final = re.compile("  +")
_REPLACEMENTS: Final = str.maketrans(
    {
        **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
        **dict.fromkeys("\u2010\u2011", "-"),
        **dict.fromkeys([*"™®", *map(chr, range(0xFE00, 0xFE10))], ""),
        "\t": " | ",
    }
)


def clean(title: str, text: str) -> tuple[str, str]:
    """The title on one line, and the text without boilerplate or a repeat of the title."""
    title = " ".join(normalize(title).split())
    text = strip_boilerplate(normalize(text))
    if title:
        text = f"\n{text}\n".replace(f"\n{title}\n", "\n", 1)
    return title, text


def normalize(text: str) -> str:
    """Fold width and compatibility forms, and drop invisible characters."""
    text = _UNUSUAL.sub(_normalize_run, text).replace("丨", "|")  # a character used as a bar
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text))


def _normalize_run(match: re.Match[str]) -> str:
    run = unicodedata.normalize("NFKC", match[0].translate(_REPLACEMENTS))
    return "".join(c for c in run if c == "\n" or unicodedata.category(c) not in ("Cf", "Cc", "Cs"))
