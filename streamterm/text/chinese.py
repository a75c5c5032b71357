"""Chinese words: by jieba's algorithm, or character by character."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Final, NamedTuple

from streamterm.errors import StreamtermError
from streamterm.settings import Analysis, Tagger
from streamterm.text.stop_words import CHINESE, CHINESE_CHARACTERS
from streamterm.text.words import HAN, Tag, Trait, Word

# jieba's tags for those of ICTCLAS in the FLR paper's grammar. Its `l` is mostly set noun phrases.
_TAGS: Final = {
    **dict.fromkeys(["n", "ng", "nr", "nrt", "nrfg", "ns", "nt", "nz"], Tag.NOUN),
    **dict.fromkeys(["vn", "an", "i", "j", "l", "x", "g"], Tag.NOUN),
    **dict.fromkeys(["a", "ag"], Tag.ADJECTIVE),
    **dict.fromkeys(["v", "vd", "vg", "vi"], Tag.VERB),
    **dict.fromkeys(["m", "mq"], Tag.NUMBER),
    "b": Tag.DISTINGUISHER,
    "k": Tag.PARTICLE,
}
_LINKS: Final = {"的": Tag.PARTICLE, "之": Tag.PARTICLE, "和": Tag.AND, "与": Tag.AND}
_CONTENT_TAGS: Final = (Tag.NOUN, Tag.VERB, Tag.ADJECTIVE, Tag.DISTINGUISHER)
_IS_HAN: Final = re.compile(f"[{HAN}]").match


class Segmenter(NamedTuple):
    cut: Callable[[str], list[str]]
    describe: Callable[[str], Word]


def segmenter(analysis: Analysis, tagger: Tagger, dictionary: Iterable[str]) -> Segmenter:
    """The dictionary's words are added to the segmenter's own."""
    if analysis == "character":
        stops = sorted(CHINESE, key=len, reverse=True)
        return Segmenter(re.compile("|".join([*stops, "(?s:.)"])).findall, _describe_character)
    cut, tag_of = (_rjieba if tagger == "rjieba" else _jieba)(list(dictionary))
    return Segmenter(cut, lambda word: _describe(word, tag_of))


def simplify(text: str) -> str:
    """The text in Simplified characters, each at its old position."""
    simplified: str = _converter().convert(text)
    return simplified if len(simplified) == len(text) else text


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def _rjieba(words: list[str]) -> tuple[Callable[[str], list[str]], Callable[[str], str]]:
    import rjieba

    engine = rjieba.Jieba() if words else rjieba
    for word in words:
        engine.add_word(word, None, "nz")

    # rjieba's tags do not depend on context, so cutting and tagging each word once is the same
    # as tagging the text, in 60% of the time.
    def tag_of(word: str) -> str:
        tagged = engine.tag(word)
        return tagged[0][1] if len(tagged) == 1 else "n"

    return engine.cut, tag_of


def _jieba(words: list[str]) -> tuple[Callable[[str], list[str]], Callable[[str], str]]:
    try:
        import jieba
        import jieba.posseg
    except ImportError as error:
        raise StreamtermError('tagger = "jieba" needs it installed: pip install jieba') from error

    jieba.setLogLevel(logging.WARNING)
    engine = jieba.posseg.POSTokenizer(jieba.Tokenizer())
    for word in words:
        engine.add_word(word, tag="nz")
    engine.makesure_userdict_loaded()

    def tag_of(word: str) -> str:
        return str(engine.word_tag_tab.get(word) or engine.lcut(word)[-1].flag)

    return engine.tokenizer.lcut, tag_of


def _describe(word: str, tag_of: Callable[[str], str]) -> Word:
    if not _IS_HAN(word):
        return Word(word, word, Tag.BREAK)
    if word in _LINKS:
        return Word(word, word, _LINKS[word])
    if word in CHINESE or word in CHINESE_CHARACTERS:
        return Word(word, word, Tag.OTHER)
    tag = _TAGS.get(tag_of(word), Tag.OTHER)
    return Word(word, word, tag, Trait.CONTENT if len(word) > 1 and tag in _CONTENT_TAGS else 0)


def _describe_character(token: str) -> Word:
    if not _IS_HAN(token) or token in CHINESE or token in CHINESE_CHARACTERS:
        return Word(token, token, Tag.BREAK)
    return Word(token, token, Tag.NOUN, Trait.CONTENT)
