"""The shapes of a brief, and of the watched names in it."""

from pydantic import AwareDatetime, BaseModel, ConfigDict

from streamterm.models.explanations import History
from streamterm.models.updates import Headline


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Item(_Model):
    """A story or a name, as it stands in one period."""

    term: str
    documents: int
    """The period's documents that hold it."""
    expected: float | None
    """The documents that its past predicts. Null if there is too little past."""
    before: int
    """Its documents in the period before."""
    sources: int
    """The outlets that have it, copies included."""
    outlets: tuple[str, ...] = ()
    """The few of those that have it most."""
    headlines: tuple[Headline, ...] = ()


class Story(Item):
    """A story of a brief. One that has faded has the headlines of the period before."""

    domain: str
    """The domain that has most of its documents."""
    story: str | None
    related: tuple[str, ...] = ()


class Watched(Item):
    """A name of the watchlist. Every mention matters here, so its figures include copies."""

    forms: tuple[str, ...] = ()
    """Its other names, which count too."""
    spike: bool
    """Whether it has clearly more documents than its past predicts."""
    history: History | None
    """Its documents by day. Null if no document has a time."""


class TopChange(_Model):
    """How the head of a domain's top list differs from that of one period earlier."""

    domain: str
    entered: tuple[str, ...]
    left: tuple[str, ...]


class Brief(_Model):
    """What has changed in the period [start, end), against the period before."""

    start: AwareDatetime | None
    """Null, like `end`, if no document has a time."""
    end: AwareDatetime | None
    domains: tuple[str, ...]
    """The domains that were asked for. With none, the brief covers all as one."""
    documents: int
    note: str | None = None
    """Why there are no stories, or why they are approximate."""
    new: tuple[Story, ...] = ()
    continuing: tuple[Story, ...] = ()
    faded: tuple[Story, ...] = ()
    watched: tuple[Watched, ...] = ()
    tops: tuple[TopChange, ...] = ()
