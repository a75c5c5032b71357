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
    """A headline's verb is often taken for a noun, since so many English words are both."""
    words = spelling.split()
    is_name = [not word[0].islower() for word in words]
    if any(
        tagger.may_be_verb(word) and word.endswith("s") and (is_after_name or not is_last)
        for word, is_after_name, is_last in zip(
            words[1:], is_name, [False] * (len(words) - 2) + [True], strict=False
        )
        if word.islower()
    ):
        return Form.CLAUSE
    # A name after a word in lower case has been caught with its verb or half of its description.
    return Form.CLAUSE if not is_name[0] and words[-1].istitle() else Form.COMMON


def is_title(start: str, name: str) -> bool:
    """Say whether a key's start ends in a title, and its rest can be a person's name."""
    words = name.split()
    is_personal = not all(map(tagger.is_ordinary, words))
    return (
        start.endswith(" ")
        and start.split()[-1] in TITLES
        and is_personal
        and words[0] not in TITLES
    )


def is_given_name(start: str, name: str) -> bool:
    """Say whether a key is a word that is no ordinary one, perhaps an initial, and one more."""
    given = start.replace(".", " ").split()
    return (
        start.endswith((" ", "."))
        and " " not in name
        and len([word for word in given if len(word) > 1]) == 1
        and not tagger.is_ordinary(given[0])
    )


def goes_on(before: str, term: str, after: str) -> tuple[bool, bool]:
    """Say no, since spaces show where English words end."""
    return False, False
