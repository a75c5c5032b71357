"""What surrounds an English article: datelines, credits and notices.

These rules know conventions, not publishers. Each asks for more than a sentence could begin with,
since it is worse to delete content than to count a credit. Every repeat in them is bounded.
"""

import re
from typing import Final

_NAMES: Final = r"(?:[A-Z][\w.'’-]{0,20}|and|for|via|[,;/ ]){2,30}+"
_REST: Final = r"[^\n]{0,200}"
_NOTICES: Final = (
    r"advertisement|continue reading|share this(?: \w+)?|story continues(?: \w+){0,2}"
    rf"|(?:(?:read|see|learn) (?:more|also)|related)(?:(?: \w+)?:{_REST})?"
    rf"|(?:click here|copyright (?:©|\(c\)|\d{{4}} (?-i:[A-Z]))|©){_REST}"
    rf"|(?:sign up|subscribe)(?: now| here)?(?: (?:for|to) our\b{_REST})?"
    r"|follow (?:us|me|him|her|(?-i:[A-Z])[\w. ]{1,40}) on (?:twitter|x|facebook)[^\n.]{0,40}"
    r"|(?:photo|image|picture|credit|illustration|source)s?(?: credit)?(?::| by )"
    rf"(?-i:{_NAMES})"
    rf"|(?:additional )?(?:reporting|writing|editing) by (?-i:{_NAMES})(?:\w+ by{_REST})?"
    r"|(?:last )?(?:updated|published|posted)\W[^\n]{0,30}\d:\d\d[^\n]{0,40}"
)
_RULES: Final = [
    re.compile(pattern)
    for pattern in (
        rf"\n\W{{0,3}}(?i:{_NOTICES})[^\w\n]{{0,5}}(?=\n)",
        r"\n[Bb]y (?:[A-Z][\w.'-]{0,20},? ?|and ){2,8}(?=\n)",
        # LONDON, March 1 -
        r"\n[A-Z]{3}[A-Z ./]{0,30}, [A-Z][\w. ]{1,20}(?:[—–]|--?) (?![a-z])",
        # New Town (Agency) -
        r"\n(?:[A-Z][\w ,.]{1,30} ?(?=\([\w ]{2,21}\) ?[—–-]))?"
        r"\([A-Z][\w ]{1,20}\) ?(?:[—–]|--?)? ?(?![ a-z])",
        # (Photo: Someone/Agency)
        r"\((?:[^()\n]{0,60}\b(?:Photo|Images?|Reporting by)\b[^()\n]{0,120}"
        r"|[A-Z][\w.'-]{1,20} [A-Z][\w .'-]{1,30}/[A-Z][\w /-]{1,40})\)",
    )
]
# Trying this on every line would take as long as all the others do.
_LAST_CREDIT: Final = re.compile(
    r"\n[^\n]{0,160}(?:contributed (?:to this (?:report|story|article)|reporting)"
    r"|[Aa]ll [Rr]ights [Rr]eserved)[^\n]{0,80}(?=\n)"
)


def strip_boilerplate(text: str) -> str:
    """Put a line break in place of each piece of boilerplate. The text starts and ends with one."""
    for rule in _RULES:
        text = rule.sub("\n", text)
    return _LAST_CREDIT.sub("\n", text) if "contributed " in text or "eserved" in text else text
