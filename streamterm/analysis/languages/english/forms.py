"""How an English term reads: as a name, with a title, or as a scrap of a headline."""

from typing import Final

from streamterm.analysis.languages.english import tagger
from streamterm.analysis.languages.interface import Form

TITLES: Final = frozenset(
    """
    president vice-president premier minister chancellor secretary senator congressman congresswoman
    representative governor mayor speaker leader chairman chairwoman chair director chief ceo boss
    founder judge justice attorney counsel ambassador spokesman spokeswoman spokesperson adviser
    professor doctor general colonel captain coach manager star actor actress singer rapper host
    king queen prince princess pope sir lord lady dame mp commissioner officer candidate
""".split()
)


def form_of(spelling: str) -> Form:
    """Say how a spelling reads as a name.

    A headline's verb is often taken for a noun, since so many English words are both.
    """
    first, *others = words = spelling.split()
    is_verb = [word.endswith("s") and tagger.may_be_verb(word.lower()) for word in others]
    if any(verb and word.islower() for verb, word in zip(is_verb[:-1], others, strict=False)):
        return Form.CLAUSE
    # A name after a word in lower case was caught with its verb, or with half of its description.
    if first.islower() and words[-1][0].isupper() and not tagger.is_adjective(first):
        return Form.CLAUSE
    return Form.DOUBTFUL if any(is_verb) else Form.COMMON


def is_title(title: str, name: str, is_after: bool) -> bool:
    """Say whether a key's start ends in a title, and its rest can be a person's name."""
    if is_after or not title.endswith(" ") or title.split()[-1] not in TITLES:
        return False
    words = name.split()
    return words[0] not in TITLES and not all(map(tagger.is_ordinary, words))


def is_given_name(start: str, name: str) -> bool:
    """Say whether a key is a word that is no ordinary one, perhaps an initial, and one more."""
    given = start.replace(".", " ").split()
    return (
        start.endswith((" ", "."))
        and " " not in name
        and len([word for word in given if len(word) > 1]) == 1
        and not tagger.is_ordinary(given[0])
    )
