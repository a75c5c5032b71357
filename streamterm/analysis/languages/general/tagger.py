"""Cuts a spaced language into words, and tags them with no model: by their frequency and ending.

A word is a stop word, a verb, or else it may be part of a term, and is then tagged as a noun.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Final

import numpy as np

from streamterm.analysis.languages.english import tagger as english
from streamterm.analysis.languages.general.vocabulary import LONGEST_WORD, Vocabulary
from streamterm.analysis.languages.grammars import Grammar
from streamterm.analysis.languages.interface import beginnings, spaced_letters, spaced_word
from streamterm.analysis.tokens import Spans, Tag, Tokens, Trait, Word
from streamterm.models.strings import Ints, Mask, text_of
from streamterm.scoring.tuning import TITLE_CASE_WORDS

_ARTICLE: Final = "d"
_APOSTROPHE: Final = re.compile("(?<=['’])")
_SUFFIX: Final = re.compile(r"(?:(?<=\w\w)['’]|(?<=\w[A-Z])-(?=\w{1,3} ?$))[^\W\dA-Z]+ ?$")
"""A case ending that is set apart from a name or an acronym, as in Ankara'da or EU-ban."""
_VOWEL: Final = re.compile("(?i)[aeiouyhàâèéêíìîïóòôúùœ]")
_SERIAL: Final = re.compile(r"(?!19\d\d|20\d\d)\d{1,4}")
_ABBREVIATION: Final = re.compile("[bcdfghjkmnpqstvwxz]{2,}").fullmatch
"""A word with no vowel is an abbreviation or a unit. In some languages, l and r are vowels."""
_LONGEST_ACRONYM: Final = 5


def cut(characters: Ints) -> Mask:
    """Mark the code points that begin a token. Tokens take their spaces with them."""
    return beginnings(_tokens().findall(text_of(characters)))


@cache
def _tokens() -> re.Pattern[str]:
    letters = f"[{spaced_letters()}]++"
    # A number may hold a point, and a Hebrew acronym has a quotation mark before its last letter.
    joiner = r"""[-&'’׳]|(?<=\d)[.,](?=\d)|["״](?<=[א-ת].)(?=[א-ת]\b)"""
    return re.compile(f" ?{letters}(?:(?:{joiner}){letters})*+ ?|(?s:.)")


def describe(vocabulary: Vocabulary, token: str) -> list[tuple[str, Word]]:
    """Return a token's words. An elision comes off its front, and a suffix off a name's end."""
    bare = token.strip(" ")
    if not bare[:1].isalnum() or bare >= "\u2000" or len(bare) > LONGEST_WORD:
        mark = token if len(token) == 1 else ""
        return [(token, Word(mark, mark, Tag.BREAK, Trait.MEASURE * (mark in "%:/")))]
    if not (spaced_word().fullmatch(bare) or vocabulary.is_stop_word(bare)):
        head, *tails = _APOSTROPHE.split(token, 1)
        first = head.strip(" '’")
        if tails and _VOWEL.match(tails[0]) and (len(first) == 1 or vocabulary.is_stop_word(first)):
            return [(head, _grammar_word(vocabulary, first)), *describe(vocabulary, tails[0])]
        if not bare[0].islower() and (suffix := _SUFFIX.search(token)):
            ending = Word(f"'{suffix[0][1:].strip()} ", "", Tag.OTHER, Trait.SPACED)
            return [*describe(vocabulary, token[: suffix.start()]), (suffix[0], ending)]
    return [(token, _word(vocabulary, bare.replace("’", "'")))]


def _word(vocabulary: Vocabulary, word: str) -> Word:
    traits, pieces = Trait.SPACED | Trait.CAPITAL * word[0].isupper(), word.split("-")
    if not any(map(str.isalpha, word)):
        traits |= Trait.SERIAL * bool(_SERIAL.fullmatch(word))
        return Word(f"{word} ", word, Tag.NUMBER, traits)
    if 1 < len(word) <= _LONGEST_ACRONYM and word.isupper() and word.isalpha():
        # An acronym has the key that it has in English, unless it spells a word here.
        is_own = vocabulary.is_stop_word(word) or not word.isascii()
        key = word if is_own else english.describe(word).lemma
        return Word(f"{key} ", key, Tag.NOUN, traits | Trait.CONTENT)
    is_name = len(pieces) > 1 and pieces[-1][0].isupper()  # as in Saint-Mars, but not in est-ce
    is_stop_word = vocabulary.is_stop_word(word if is_name else pieces[-1])
    if len(word) == 1 or _ABBREVIATION(word) or is_stop_word or word in vocabulary.calendar:
        return _grammar_word(vocabulary, word)
    key, tag = "-".join(map(vocabulary.key, pieces)), Tag.NOUN
    if len(pieces) == 1 and vocabulary.is_verb(word):
        tag = Tag.VERB
    elif vocabulary.grammar.capital_nouns and word.islower():
        tag = Tag.MODIFIER
    if word[0].isupper() and not vocabulary.is_ordinary(word):
        traits |= Trait.PROPER
    return Word(f"{key} ", key, tag, traits | Trait.CONTENT)


def _grammar_word(vocabulary: Vocabulary, word: str) -> Word:
    key, grammar, tag = vocabulary.lower(word), vocabulary.grammar, Tag.OTHER
    if key in grammar.links.split():
        tag = Tag.OF
    elif key in grammar.articles.split():
        tag = _ARTICLE
    traits = Trait.SPACED | Trait.CAPITAL * word[0].isupper()
    if key in vocabulary.calendar:
        traits |= Trait.MEASURE
    elif word.istitle() and len(word) > 1:
        traits |= Trait.NAMELIKE
    return Word(f"{key} ", key, tag, traits)


def without_shouting(vocabulary: Vocabulary, text: str) -> str:
    """Return the text with its runs of capitals in lower case, or each word would be an acronym."""

    def calm(run: re.Match[str]) -> str:
        is_shouted = run[0].isupper() and max(map(len, run[0].split())) > _LONGEST_ACRONYM
        calmed = " ".join(map(calm_word, run[0].split(" "))) if is_shouted else run[0]
        return calmed if len(calmed) == len(run[0]) else run[0]

    def calm_word(word: str) -> str:
        lower = vocabulary.lower(word)
        if not word or vocabulary.is_stop_word(lower) or vocabulary.is_ordinary(lower):
            return lower
        return word if len(word) <= _LONGEST_ACRONYM else word[0] + lower[1:]

    return _capitals().sub(calm, text)


@cache
def _capitals() -> re.Pattern[str]:
    capital = f"[{''.join(c for c in map(chr, range(0x2000)) if c.isupper())}]"
    return re.compile(rf"{capital}(?<!\w.){capital}++(?:[ '’]{capital}++\b)+")


def resolve(grammar: Grammar, tags: Ints, traits: Ints, ends_line: Mask) -> Ints:
    """Settle the tags of a text, which ends in a break, by capitals and neighbours."""
    articles = np.flatnonzero(tags == ord(_ARTICLE))
    tags[articles] = np.where(tags[articles - 1] == ord(Tag.OF), ord(Tag.OF), ord(Tag.OTHER))
    is_inside = np.roll(tags != ord(Tag.BREAK), 1)
    if grammar.capital_nouns:
        tags[is_inside & _has(traits, Trait.CAPITAL | Trait.CONTENT)] = ord(Tag.NOUN)
    else:
        is_name = _names(traits, is_inside, ends_line)
        tags[is_name] = ord(Tag.NOUN)
        traits[is_name] |= Trait.PROPER
    return tags


def _names(traits: Ints, is_inside: Mask, ends_line: Mask) -> Mask:
    """Mark the words whose capitals make them names, given those that begin no sentence.

    Beside such a word, one of grammar may be a part of the name, as in Las Palmas.
    """
    is_capital, lines = _has(traits, Trait.CAPITAL), ends_line.cumsum() - ends_line
    is_content = _has(traits, Trait.CONTENT)

    def in_its_line(marks: Mask) -> Ints:
        counts: Ints = np.bincount(lines[marks], minlength=lines[-1] + 1)[lines]
        return counts

    is_lower, is_word = _has(traits, Trait.SPACED) & ~is_capital, is_capital & is_content
    is_title_case = (in_its_line(is_lower & is_content) == 0) & (
        in_its_line(is_capital) >= TITLE_CASE_WORDS
    )
    is_part = _has(traits, Trait.NAMELIKE) & (np.roll(is_word, 1) | np.roll(is_word, -1))
    is_part &= is_inside | (in_its_line(is_lower) == 0)  # a term alone is such a line
    marked: Mask = ~is_title_case & (is_inside & is_word | is_part)
    return marked


def _has(traits: Ints, wanted: int) -> Mask:
    marked: Mask = traits & wanted == wanted
    return marked


def find_names(tokens: Tokens) -> Iterator[Spans]:
    """Yield the phrases that hold a preposition, and the names that end in a number."""
    is_word = tokens.tagged(Tag.NOUN + Tag.MODIFIER)
    is_link = tokens.tagged(Tag.OF)
    links = np.flatnonzero(is_link & np.roll(tokens.tagged(Tag.NOUN), 1))
    rights = links + 1 + is_link[links + 1]
    links, rights = links[is_word[rights]], rights[is_word[rights]]
    for before, after in product((1, 2), repeat=2):
        fits = is_word[links - before] & is_word[rights + after - 1]
        yield Spans(links[fits] - before, rights[fits] + after)
    starts = np.flatnonzero(tokens.has(Trait.PROPER)[:-1] & tokens.has(Trait.SERIAL)[1:])
    yield Spans(starts, starts + 2).where(~(is_word | tokens.has(Trait.MEASURE))[starts + 2])
