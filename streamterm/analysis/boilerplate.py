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
    r"(?<![\w.+-])[\w.+-]{1,64}+(?:@[\w.-]+|(?:(?<=\.(?:com|org|net))|(?<=\.(?:cn|co|ly|be|me)))/[!-~]*)",
    re.ASCII,
)


def strip_addresses(text: str) -> str:
    """Return normalised text without its links, mail addresses and leftover HTML entities."""
    if "/" in text or "@" in text or "&" in text or "www." in text:
        for rule in _ANY_LANGUAGE:
            text = rule.sub(" | ", text)
    return _ADDRESS.sub(" | ", text) if "@" in text or "/" in text else text


def strip_boilerplate(text: str) -> str:
    """Return normalised text without its credits, datelines and notices."""
    text = f"\n{text}\n"
    for language in languages.used_in(text):
        text = language.strip_boilerplate(text)
    return text
