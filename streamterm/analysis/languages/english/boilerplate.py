"""What surrounds an English article: datelines, credits and notices.

These rules know conventions, not publishers. Every repeat in them is bounded.
"""

import re
from typing import Final

_NOTICES: Final = (
    r"advertisement\W*$|(?:read|see|learn) (?:more|also)\b|related(?: \w+)?:|click (?:here|to)"
    r"|sign up (?:for|to)|subscribe (?:to|now|here)|follow .{1,60} on (?:twitter|x|facebook)"
    r"|share this|copyright (?:©|\(c\)|\d{4})|©|continue reading|story continue"
    r"|(?:(?:photo|image|picture|credit|illustration)s?|source)(?: credit)?(?::| by )"
    r"|(?:additional )?(?:reporting|writing|editing) by "
    r"|(?:last )?(?:updated|published|posted)\W[^\n]{0,30}\d:\d\d"
)
_RULES: Final = [
    re.compile(pattern)
    for pattern in (
        rf"\n\W{{0,3}}(?i:{_NOTICES})[^\n]{{0,200}}(?=\n)".replace("$", r"(?=\n)"),
        r"\n[Bb]y (?:[A-Z][\w.'-]{0,20},? ?|and ){2,8}(?=\n)",
        # LONDON, March 1 (Agency) -
        r"\n[A-Z]{3}[A-Z ./]{0,30}(?:, [A-Z][\w. ]{1,20})?(?: ?\([\w ]{2,30}\))?"
        r" ?(?:[—–]|--?) (?![a-z])",
        # New Town (Agency) -
        r"\n(?:[A-Z][\w ,.]{1,30} ?(?=\([\w ]{2,21}\) ?[—–-]))?"
        r"\([A-Z][\w ]{1,20}\) ?(?:[—–]|--?)? ?(?![ a-z])",
        r"\n[A-Z][\w /]{1,50} Images(?=\n)",
        # (Photo: Someone/Agency)
        r"\((?:[^()\n]{0,60}\b(?:Photo|Images?|Reporting by)\b[^()\n]{0,120}"
        r"|[A-Z][\w.'-]{1,20} [A-Z][\w .'-]{1,30}/[A-Z][\w /-]{1,40})\)",
        r"\n[^\n]{0,160}(?:contributed (?:to this (?:report|story|article)|reporting)"
        r"|[Aa]ll [Rr]ights [Rr]eserved)[^\n]{0,80}(?=\n)",
    )
]
# Teasers that a page shows on hover, which scrapers run into the sentence: SmithHeadline… MORE
_TEASER: Final = re.compile(r"(?<=[a-z]{3})[A-Z0-9](?:(?! MORE)[^\n]){60,450} MORE\b")


def strip_boilerplate(text: str) -> str:
    """Put a line break in place of each piece of boilerplate. The text starts and ends with one."""
    if " MORE" in text:
        text = _TEASER.sub(" | ", text)
    for rule in _RULES:
        text = rule.sub("\n", text)
    return text
