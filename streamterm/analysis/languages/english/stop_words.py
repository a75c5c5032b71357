"""English words that are never terms: those of grammar, reporting and time."""

from typing import Final

CALENDAR: Final = frozenset(
    """
    monday tuesday wednesday thursday friday saturday sunday
    january february march april may june july august september october november december
""".split()
)

EVERYDAY_NOUNS: Final = frozenset(
    "time day week weekend month year hour minute morning afternoon evening way".split()
)
"""These and the next are no terms alone, but can be a part of one."""
EVERYDAY_MODIFIERS: Final = frozenset("first second third whole due".split())

VAGUE_MODIFIERS: Final = frozenset(
    "old new big small large huge tiny little good great main major recent current nearby".split()
)
"""These describe a thing far more often than they name a kind of it."""

_OTHERS: Final = frozenset(
    """
    am is are was were be been being have has had having do does did done doing get gets got getting
    say says said saying tell tells told according including include includes included using used
    make makes made making take takes took taken go goes went gone going come comes came become
    other others another such same own many much more most less least few fewer several various
    certain further former latter last next only able likely
    something anything nothing everything someone anyone everyone somebody anybody nobody everybody
    none one ones thing things lot lots ways kind sort etc eg ie e.g. i.e. al et vs ibid
    mr mrs ms dr prof sen rep gov jr sr st inc ltd corp co yes ok okay
    today yesterday tomorrow tonight days weeks months years hours minutes times a.m. p.m. pm
    jan feb mar apr jun jul aug sep sept oct nov dec percent cent est edt pst pdt gmt utc bst
""".split()
)

STOP_WORDS: Final = CALENDAR | EVERYDAY_NOUNS | EVERYDAY_MODIFIERS | _OTHERS
