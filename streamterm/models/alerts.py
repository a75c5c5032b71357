"""What `watch --new` announces."""

from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict
from xxhash import xxh3_64_hexdigest

from streamterm.models.documents import OVERALL
from streamterm.models.updates import Entry, Headline, TermList


class Alert(BaseModel):
    """A story that has begun to rise."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)

    version: Literal[1] = 1
    id: str
    """The same on every attempt to deliver this alert."""
    domain: str
    """Where it was first seen rising."""
    term: str
    related: tuple[str, ...]
    """Other terms of the same story."""
    score: float
    documents: int
    """Documents in the window [start, end) that hold the term."""
    expected: float | None
    """The documents that the baseline predicts."""
    start: AwareDatetime | None
    end: AwareDatetime | None
    headlines: tuple[Headline, ...]

    @classmethod
    def of(cls, entry: Entry, rising: TermList) -> Self:
        return cls(
            id=xxh3_64_hexdigest(f"{rising.domain}\0{entry.term}\0{rising.end}".encode()),
            domain=rising.domain,
            term=entry.term,
            related=entry.related,
            score=entry.score,
            documents=entry.documents,
            expected=entry.expected,
            start=rising.start,
            end=rising.end,
            headlines=entry.headlines,
        )

    @property
    def news(self) -> str:
        where = "overall" if self.domain == OVERALL else f"in {self.domain}"
        return f"{self.term} is rising {where}"

    @property
    def evidence(self) -> str:
        """The rise in a few words."""
        usual = "" if self.expected is None else f", against {self.expected:,.1f} expected"
        return f"{self.documents:,} document{'s' * (self.documents != 1)}{usual}"
