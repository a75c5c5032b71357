"""What `explain`, `search` and `copies` say about a term or a document."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from streamterm.models.updates import Headline

Reason = Literal[
    "never seen",
    "blocked",
    "piece",
    "other form",
    "furniture",
    "house word",
    "too rare",
    "common",
    "outranked",
]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Neighbour(_Model):
    word: str
    count: int


class WordProductivity(_Model):
    """One of a term's words, as FLR sees it."""

    word: str
    ln: int
    rn: int
    left: tuple[Neighbour, ...]
    """The commonest words before it inside candidates."""
    right: tuple[Neighbour, ...]


class Standing(_Model):
    """A term in one domain, over the window."""

    domain: str
    count: int
    documents: int
    copies: int
    """Syndicated copies that hold the term. They are in neither `count` nor `documents`."""
    rank: int | None
    """In the domain's top list, by the configured method. Null if it is not listed."""
    reason: Reason | None
    """Why it is not listed."""
    why: str | None
    """The reason as a sentence."""
    blend: float
    factors: dict[str, float]
    """What `blend` is the product of."""
    rank_sum: float | None
    ranks: dict[str, float]
    """Its rank against each other domain, where the best is `candidates`."""
    candidates: int
    flr: float
    on_its_own: int
    """FLR's f."""
    lr: float
    words: tuple[WordProductivity, ...]


class History(_Model):
    """Documents that hold a term, in equal steps of time."""

    start: AwareDatetime
    step_hours: int
    documents: tuple[int, ...]
    totals: tuple[int, ...]
    """All documents in each step."""


class Example(Headline):
    domain: str
    sentence: str


class Match(_Model):
    """A document that `search` found."""

    id: str | None
    domain: str
    time: AwareDatetime | None
    """When it counts. Null if it is undated."""
    source: str | None
    url: str | None
    title: str
    sentence: str
    """The first that holds the phrase."""
    is_copy: bool


class Copy(_Model):
    """A document that was taken for a copy, and the one that counted in its place."""

    id: str | None
    domain: str
    time: AwareDatetime | None
    source: str | None
    url: str | None
    title: str
    original_id: str | None = None
    """This and the next four are null if the original is no longer stored."""
    original_time: AwareDatetime | None = None
    original_source: str | None = None
    original_url: str | None = None
    original_title: str | None = None


class Outlet(_Model):
    """An outlet that has used a term."""

    source: str
    """The documents' `source`, or else their links' host."""
    documents: int
    first: AwareDatetime | None
    """The time of its earliest such document in the window."""


class Explanation(_Model):
    term: str
    """The commonest spelling, or what was asked for."""
    spellings: dict[str, int]
    start: AwareDatetime | None
    end: AwareDatetime | None
    documents: int
    """The documents in the window that hold the term, as `search` finds them: copies too."""
    sources: tuple[Outlet, ...]
    """Their outlets, the earliest first."""
    domains: tuple[Standing, ...]
    """Those in which it occurs in the window, commonest first."""
    reason: Reason | None
    """Why no domain lists it. Null if one does."""
    why: str | None
    first_seen: AwareDatetime | None
    """The earliest stored hour that holds it."""
    history: History | None
    """Null if no document has a time."""
    examples: tuple[Example, ...]
