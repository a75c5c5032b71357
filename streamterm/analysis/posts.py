"""The conventions of social media: tags, which are terms, and codes, which are not.

A tag is a hashtag, a mention or a cashtag. Its sign is no part of its key, so #Tides and tides are
one term. Every repeat in these rules is bounded, and no rule crosses a line break.
"""

import re
from collections.abc import Iterator
from typing import Final

from streamterm.analysis.languages import SPACED_LETTERS, UNSPACED_LETTERS

_SPACED, _UNSPACED = f"[{SPACED_LETTERS}]", f"[{UNSPACED_LETTERS}]"
_NAME: Final = r"[\w·-]{1,30}+"
_IN_TOPIC: Final = r"[^\s#＃，。；|]{1,32}+"
TOPIC_END: Final = "＃"
"""Stands for the sign that closes a topic. Normalised text never has this character."""

# Each rule has a string that its matches hold, since looking for that is far quicker.
_CODES: Final = [
    (sign, re.compile(pattern), replacement)
    for sign, pattern, replacement in (
        # //@某某: and RT @someone: name who was reposted, and 回复@某某: who is answered.
        ("@", rf"(?://|回[复覆]|转发|轉發|\bRT|\bMT) ?@{_NAME} ?[:：]|// ?@{_NAME}", " | "),
        # The credit under an embedded post, and a mention by number.
        ("@", r"\(@\w{1,30}\) [A-Z][a-z]{2,8} \d\d?, \d{4}|<@[!&]?\w{1,30}>", " | "),
        ("@", r"(?a)(?<![\w.+-])(@\w{1,30})@[\w.-]{1,64}", r"\1"),  # @someone@their.server
        ("]#", r"\[\w{2}\]#", "#"),  # #某某[超话]#
        # [捂脸] and [doge]. In a sentence of English, brackets hold an editor's words.
        (
            "[",
            rf"\[(?:(?=\w{{0,5}}{_UNSPACED})\w{{1,6}}\]"
            rf"|(?:(?<=[{UNSPACED_LETTERS}\]，。！？]\[)[A-Za-z]\w{{1,15}}\]"
            rf"|[A-Za-z]\w{{1,15}}\](?= ?(?:[\[\n{UNSPACED_LETTERS}]|$))))",
            " | ",
        ),
        # <:smile:1234> and :smile:
        (">", r"<a?:\w{1,32}:\d{1,20}>", " | "),
        (":", r"(?a):(?<![\w:]:)(?:[a-z][\w+-]{1,30}+::?){1,20}(?![\w:])", " | "),
        # What a copied Weibo post has in place of a link or a button. A letter was its icon.
        ("网页链接", r"O网页链接|(?<![^\s#。！？])网页链接(?!\w)", " | "),
        ("视频", rf"[LO](?<![A-Za-z].){_NAME}(?<=的(?:微博|秒拍)视频)", " | "),
        ("微博", r"[转轉快](?<!\w.)[发發转]微博(?!\w)", " | "),
        ("全文", r"(?:展开|收起)全文[cd]?(?!\w)|(?<=\.\.\.)全文(?!\w)", " | "),
        ("图片", r"(?:查看|分享)(?<!\w..)图片(?!\w)", " | "),
    )
]

# Weibo's form, #某某话题#. The sign of C# or of 3#楼 opens none.
_TOPIC: Final = re.compile(
    rf"#(?<!{_SPACED}#)(?=[^#\n]{{0,32}}{_UNSPACED})({_IN_TOPIC}(?: {_IN_TOPIC})?)#"
)
_TAG: Final = re.compile(
    rf"[#@$](?<![{SPACED_LETTERS}&/].)(?:"
    rf"(?<=#)([^#\n]{{2,65}}){TOPIC_END}"
    # With no spaces between words, only a space shows where a tag ends.
    rf"|(?<=[#@])(?=\w{{0,15}}{_UNSPACED})([\w·-]{{2,16}}+)(?=[\s#@:：])"
    rf"|(?<=[#@])_*+(?=\d{{0,8}}[^\W\d_])({_SPACED}{{2}})"
    r"|(?<=\$)([A-Za-z]{2})(?=[A-Za-z]{0,4}\b)"
    r")"
)
_SIGNED: Final = re.compile(r"#([^#]+)#|[#@]_*(\d*[^\W\d_].*)|\$([A-Za-z].*)")


def strip_codes(text: str) -> str:
    """Return normalised text without emoticon codes, repost chains and placeholders for links."""
    for sign, rule, replacement in _CODES:
        if sign in text:
            text = rule.sub(replacement, text)
    return text


def close_topics(text: str) -> str:
    """Mark the end of each topic, in place, so that it opens no tag and makes no word like C#."""
    return _TOPIC.sub(rf"#\1{TOPIC_END}", text) if "#" in text else text


def find_tags(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each tag lies, without its signs, in a text that `close_topics` has returned.

    Of a tag that is one spaced word, only the start is given. The tokenizer knows where it ends.
    """
    return (match.span(match.lastindex or 0) for match in _TAG.finditer(text))


def without_signs(phrase: str) -> str:
    """Return a normalised phrase without the signs that make it a tag, if it has them."""
    match = _SIGNED.fullmatch(phrase)
    return match[match.lastindex or 0].strip() or phrase if match else phrase
