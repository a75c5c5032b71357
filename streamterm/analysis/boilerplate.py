"""Removes the common kinds of text that surround an article.

A publisher's own lines are not known here. `dedup.lines` learns those from the stream.
"""

import re
from typing import Final

from streamterm.analysis import languages

# Every repeat is bounded, and most rules start with a literal, which `re` finds quickly.
_ANY_LANGUAGE: Final = [
    re.compile(pattern)
    for pattern in (
        r"https?://[!-~]+",
        r"www\.[!-~]+",
        r"&(?:nbsp|amp|quot|[lg]t|[lr][sd]quo|[mn]dash|\#\d{2,5});?",
    )
]
_ADDRESS: Final = re.compile(
    r"(?<![\w.+-])[\w.+-]{0,64}@[\w.-]+|(?<![\w.-])[\w.-]{1,64}\.(?:com|org|net|cn)/[!-~]*",
    re.ASCII,
)


def strip_boilerplate(text: str) -> str:
    """Return normalised text without its addresses, credits, datelines and notices."""
    text = f"\n{text}\n"
    for rule in _ANY_LANGUAGE:
        text = rule.sub(" | ", text)
    if "@" in text or "/" in text:
        text = _ADDRESS.sub(" | ", text)
    for language in languages.used_in(text):
        text = language.strip_boilerplate(text)
    return text
