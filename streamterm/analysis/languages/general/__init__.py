"""The general language: one set of rules for all that are written with spaces, other than English.

What differs among them is data: wordfreq's frequencies, simplemma's dictionaries, and one line of
`grammars.toml`.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from streamterm.analysis.languages.frequencies import frequencies_of, has_frequencies
from streamterm.analysis.languages.general import tagger
from streamterm.analysis.languages.general.vocabulary import Vocabulary, vocabulary_of
from streamterm.analysis.languages.interface import Form, Language, Segmenter, spaced_word
from streamterm.models.strings import Floats


def general(code: str) -> Language:
    """Return the rules of one of the languages of `grammars.toml`."""
    vocabulary = vocabulary_of(code)
    return Language(
        code=code,
        segmenter=Segmenter(tagger.cut, partial(tagger.describe, vocabulary)),
        is_stop_word=vocabulary.is_stop_word,
        tidy=partial(tagger.without_shouting, vocabulary),
        resolve=partial(tagger.resolve, vocabulary.grammar),
        find_names=tagger.find_names,
        frequencies=partial(_frequencies, vocabulary.grammar.frequencies),
        is_name=partial(_is_name, vocabulary),
        is_title=partial(_is_title, vocabulary),
        is_given_name=partial(_is_given_name, vocabulary),
        form_of=partial(_form_of, vocabulary),
        telling_words=partial(_telling_words, vocabulary),
        lemmatised=partial(_lemmatised, vocabulary),
        keys_when_typed=vocabulary.keys_when_typed,
    )


def _frequencies(code: str, words: Sequence[str]) -> Floats:
    if has_frequencies(code):
        return frequencies_of(code, words)
    # In any language, longer words are rarer.
    return 10 ** (-2 - 0.5 * np.array(list(map(len, words)), np.float64))


def _is_name(vocabulary: Vocabulary, spelling: str) -> bool:
    first, *others = words = spelling.split()
    if vocabulary.grammar.capital_nouns:
        return any(word[0].isupper() and not vocabulary.is_ordinary(word) for word in words)
    # An everyday word has a capital whenever it begins a headline.
    is_explained = first.istitle() and vocabulary.is_everyday(first)
    return any(word != word.lower() for word in (others if is_explained else words))


def _is_title(vocabulary: Vocabulary, title: str, name: str, is_after: bool) -> bool:
    """Say whether a key is an ordinary word, and then a given name and a surname."""
    given, _, surname = name.partition(" ")
    is_person = bool(surname) and _is_given_name(vocabulary, f"{given} ", surname)
    is_one_word_before = not is_after and title.count(" ") == 1
    return is_person and is_one_word_before and vocabulary.is_everyday(title.strip())


def _is_given_name(vocabulary: Vocabulary, start: str, name: str) -> bool:
    given = start.split()
    is_pair = start.endswith(" ") and len(given) == 1 and " " not in name
    return is_pair and not vocabulary.is_ordinary(given[0].capitalize())


def _form_of(vocabulary: Vocabulary, spelling: str) -> Form:
    """With no tagger, only a phrase that is all capitalised or all not is surely one thing."""
    words = [w for w in spelling.split() if w[0].isalpha() and not vocabulary.is_stop_word(w)]
    if vocabulary.grammar.capital_nouns:
        return Form.DOUBTFUL if words[1:] and words[0].islower() else Form.COMMON
    is_mixed = len({word[0].isupper() for word in words}) > 1
    return Form.DOUBTFUL if is_mixed else Form.COMMON


def _telling_words(vocabulary: Vocabulary, text: str) -> tuple[list[str], list[str]]:
    words = [w for w in spaced_word().findall(text) if len(w) > 2 and w.isalpha()]
    words = [word for word in words if not vocabulary.is_stop_word(word)]
    # In a script with no capitals, any word may be a name.
    return [w for w in words if not w.islower()], [w for w in words if w.islower() and len(w) > 4]


def _lemmatised(vocabulary: Vocabulary, text: str) -> str:
    pieces = spaced_word().split(text)
    pieces[1::2] = map(vocabulary.in_dictionary_form, pieces[1::2])
    return "".join(pieces)
