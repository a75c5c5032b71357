"""The input format."""

from dataclasses import dataclass
from typing import Final, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

OVERALL: Final = "*"
"""The name of all domains taken as one. No document may use it."""


class Document(BaseModel):
    """One text, and the domains that it counts in."""

    model_config = ConfigDict(frozen=True)

    id: str | None = None
    domain: str | tuple[str, ...]
    title: str = ""
    text: str = ""
    time: AwareDatetime | Literal["undated"] | None = None
    """Without one, the document counts when it arrives."""
    url: str | None = None
    source: str | None = None

    @property
    def domains(self) -> tuple[str, ...]:
        return (self.domain,) if isinstance(self.domain, str) else self.domain

    @property
    def identity(self) -> str:
        """Equal for two versions of one document. Within a domain, the first version wins."""
        if self.id:
            return f"id\0{self.source or ''}\0{self.id}"
        return f"url\0{self.url}" if self.url else f"text\0{self.title}\0{self.text}"


@dataclass(frozen=True)
class Rejection:
    """A record that is not a document."""

    where: str
    """Such as `news.jsonl:12`."""
    reason: str
