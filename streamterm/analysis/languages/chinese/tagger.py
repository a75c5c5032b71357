"""Chinese words: by jieba's algorithm, or character by character."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain
from typing import Any, Final, NamedTuple

import numpy as np

from streamterm.analysis.languages.chinese.script import HAN, simplify
from streamterm.analysis.languages.chinese.stop_words import (
    HEADLINE_VERBS,
    STOP_CHARACTERS,
    STOP_WORDS,
)
from streamterm.analysis.languages.interface import Segmenter, beginnings
from streamterm.analysis.tokens import Tag, Trait, Word
from streamterm.errors import StreamtermError
from streamterm.models.strings import Ints, Mask, text_of
from streamterm.settings import Analysis, Tagger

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
_DIGITS: Final = "〇零一二两三四五六七八九十百千万亿"
_NUMERAL: Final = f"[{_DIGITS}几数多余]"
_AMOUNT: Final = re.compile(
    f"{_NUMERAL}*(?:[年月日时点分秒岁元届]|美元|月份|年度|年底|年初|月底|月初|季度|小时|分钟|人次|日[电讯晚])"
)
_SERIAL: Final = re.compile(f"{_NUMERAL}+[号代]")
_BEFORE_AMOUNTS: Final = frozenset("第近约超逾达共仅满均增减降升含")
_POSTPOSITIONS: Final = frozenset("上下中里内后前间来边面旁处")
# Some stop words are common in names as well.
_NEVER_FIRST: Final = STOP_CHARACTERS - set("于向可里时应") | HEADLINE_VERBS - set("致")
_NEVER_LAST: Final = STOP_CHARACTERS - set("可里之才比应愿需") | HEADLINE_VERBS
_INSIDE_NAMES: Final = frozenset("了不我你有可得")
NAME_TAGS: Final = frozenset(["nr", "nrt", "nrfg", "ns", "nt", "nz"])
_MAY_COUNT: Final = Trait.UNKNOWN | Trait.MEASURE
_IS_HAN: Final = re.compile(f"[{HAN}]").match
# A stretch may span documents, so it ends only with a line, where the segmenter cuts anyway, or so
# far into a line that has no end. Both bounds keep the segmenter's memory small.
_STRETCH: Final = re.compile(r"(?:.{0,2000}+\n){1,200}+|.{1,2000}")


class _Engine(NamedTuple):
    cut: Callable[[str], list[str]]
    tag_of: Callable[[str], str]
    knows: Callable[[str], bool]


def segmenter(analysis: Analysis, tagger: Tagger, dictionary: Iterable[str]) -> Segmenter:
    """Return a segmenter that knows the dictionary's Chinese words beside its own."""
    if analysis == "character":
        stops = sorted(STOP_WORDS, key=len, reverse=True)
        cut = re.compile("|".join([*stops, "(?s:.)"])).findall
        return Segmenter(partial(_cut, cut), lambda token: [(token, _describe_character(token))])
    words = [word for word in map(simplify, dictionary) if re.fullmatch(f"[{HAN}]+", word)]
    engine = (_rjieba if tagger == "rjieba" else _jieba)(words)
    return Segmenter(partial(_cut, engine.cut), partial(_words, engine))


def _cut(words_of: Callable[[str], list[str]], characters: Ints) -> Mask:
    stretches = _STRETCH.findall(text_of(characters))
    return beginnings(chain.from_iterable(map(words_of, stretches)))


def resolve(tags: Ints, traits: Ints, ends_line: Mask) -> Ints:
    """Set aside the lone characters beside a number: its unit, or a word for "about" or "up"."""
    # A guessed word that starts with a numeral is a name, unless it goes on with a number.
    guesses = np.flatnonzero(traits & _MAY_COUNT == _MAY_COUNT)
    amounts = guesses[tags[guesses - 1] == ord(Tag.NUMBER)]
    traits[guesses] &= ~Trait.MEASURE
    tags[amounts], traits[amounts] = ord(Tag.NUMBER), Trait.MEASURE
    has_its_unit = traits & (Trait.SERIAL | Trait.SPACED) == Trait.SERIAL  # 三号
    numbers = np.flatnonzero(
        (tags == ord(Tag.NUMBER))
        & (traits & (Trait.FRAGMENT | Trait.COUNTING) == 0)
        & ~has_its_unit
    )
    beside = np.append(numbers + 1, numbers[traits[numbers - 1] & Trait.MEASURE != 0] - 1)
    units = beside[
        traits[beside] & (Trait.FRAGMENT | Trait.CONTENT | Trait.SPACED) == Trait.FRAGMENT
    ]
    traits[units] &= ~Trait.FRAGMENT
    tags[units] = ord(Tag.OTHER)
    return tags


def _rjieba(words: list[str]) -> _Engine:
    @cache
    def engine() -> Any:  # its dictionary is slow to load, and English text never needs it
        import rjieba

        jieba = rjieba.Jieba() if words else rjieba
        for word in words:
            jieba.add_word(word, None, "nz")
        return jieba

    # rjieba's tags do not depend on context, so cutting and tagging each word once is the same
    # as tagging the text, in 60% of the time.
    def tag_of(word: str) -> str:
        tagged = engine().tag(word)
        return tagged[0][1] if len(tagged) == 1 else "n"

    return _Engine(lambda text: engine().cut(text), tag_of, lambda word: engine().has_word(word))


def _jieba(words: list[str]) -> _Engine:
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

    tags = engine.word_tag_tab
    return _Engine(engine.tokenizer.lcut, lambda word: tags.get(word, "n"), tags.__contains__)


def _words(engine: _Engine, token: str) -> list[tuple[str, Word]]:
    """Guessing at an unknown word, jieba often takes a neighbouring stop word into it."""
    before, after = "", ""
    while not (is_known := len(token) == 1 or engine.knows(token)):
        if token[0] in _NEVER_FIRST:
            before, token = before + token[0], token[1:]
        elif token[-1] in _NEVER_LAST:
            token, after = token[:-1], token[-1] + after
        else:
            break
    words = [*before, token, *after]
    return [(word, _describe(word, is_known or len(word) == 1, engine)) for word in words]


def _describe(word: str, is_known: bool, engine: _Engine) -> Word:
    if not _IS_HAN(word):
        return _describe_mark(word)
    lone = Trait.FRAGMENT if len(word) == 1 else 0
    if word in _LINKS:
        return Word(word, word, _LINKS[word])
    if word in STOP_WORDS or word in STOP_CHARACTERS or word in HEADLINE_VERBS:
        return Word(word, word, Tag.OTHER, Trait.LINK * (word in _INSIDE_NAMES))
    if _AMOUNT.fullmatch(word):
        return Word(word, word, Tag.NUMBER, Trait.MEASURE | lone)
    if _SERIAL.fullmatch(word):
        return Word(word, word, Tag.NUMBER, Trait.SERIAL)
    if not is_known:
        # Its tag would be a guess too. Most such words are names or new nouns.
        if len(word) == 2 and word[0] in "十多":
            return Word(word, word, Tag.NUMBER, Trait.MEASURE)
        guess = Trait.CONTENT | Trait.UNKNOWN | Trait.FRAGMENT
        return Word(word, word, Tag.NOUN, guess | Trait.MEASURE * (word[0] in "十百千万亿余多"))
    jieba_tag = engine.tag_of(word)
    tag = _TAGS.get(jieba_tag, Tag.OTHER)
    if jieba_tag in ("f", "s") and not lone and word[-1] not in _POSTPOSITIONS:
        tag = Tag.NOUN  # a region, not a position
    if word in _POSTPOSITIONS:
        return Word(word, word, Tag.OTHER, Trait.FRAGMENT | Trait.POSITION)
    if word in _BEFORE_AMOUNTS:
        return Word(word, word, tag, Trait.FRAGMENT | Trait.MEASURE)
    traits = lone or (Trait.CONTENT if tag in _CONTENT_TAGS else 0)
    if jieba_tag in ("q", "m"):
        traits |= Trait.MEASURE
    if jieba_tag in NAME_TAGS and not lone:
        traits |= Trait.PROPER
    if jieba_tag in ("t", "z", "o") and not lone:
        traits |= Trait.NAMELIKE
    counts = jieba_tag == "m" or word[0] in _DIGITS
    if counts and not lone and word[0] != "第" and word[-1] not in _DIGITS:
        traits |= Trait.COUNTING
    return Word(word, word, tag, traits)


def _describe_character(token: str) -> Word:
    if not _IS_HAN(token):
        return _describe_mark(token)
    if token in STOP_WORDS or token in STOP_CHARACTERS:
        return Word(token, token, Tag.OTHER)
    return Word(token, token, Tag.NOUN, Trait.CONTENT)


def _describe_mark(mark: str) -> Word:
    if mark in "·•‧・":  # inside a foreign name
        return Word("·", "·", Tag.DOT, Trait.RESPELLED if mark != "·" else 0)
    if mark == "’":
        return Word("'", "'", Tag.BREAK, Trait.RESPELLED)
    tag = Tag.OPEN if mark in "“《「" else Tag.CLOSE if mark in "”》」" else Tag.BREAK
    return Word(mark, mark, tag, Trait.MEASURE if mark in "%:/" else 0)
