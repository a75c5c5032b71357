"""Settings: flags, then STREAMTERM_* variables, then streamterm.toml."""

from datetime import timedelta
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from tzlocal import get_localzone

from streamterm.updates import Method

Analysis = Literal["word", "character"]
Tagger = Literal["rjieba", "jieba"]


class Source(BaseModel):
    """A location that `run` reads again and again."""

    location: str
    domain: str | None = None
    every: timedelta = timedelta(minutes=10)
    full_text: bool = False


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STREAMTERM_")

    store: str = "sqlite:///streamterm.db"
    kafka: str | None = None
    kafka_options: dict[str, Any] = Field(default_factory=dict, repr=False)
    namespace: str = "streamterm"
    group: str = Field(default_factory=lambda given: given["namespace"])
    documents_topic: str = Field(default_factory=lambda given: f"{given['namespace']}.documents")
    terms_topic: str = Field(default_factory=lambda given: f"{given['namespace']}.terms")
    rejected_topic: str = Field(default_factory=lambda given: f"{given['namespace']}.rejected")
    timezone: ZoneInfo = Field(default_factory=get_localzone)
    interval: timedelta = timedelta(seconds=5)
    limit: int = 100
    method: Method = "blend"
    retention: timedelta | None = Field(
        default_factory=lambda given: (
            None if given["store"].startswith("sqlite") else timedelta(days=30)
        )
    )
    analysis: Analysis = "word"
    tagger: Tagger = "rjieba"
    fields: dict[str, str] = Field(default_factory=dict)
    time_format: str | None = None
    sources: list[Source] = Field(default_factory=list)
    allow_private_links: bool = False
    dictionary: Path | None = None
    blocklist: Path | None = None
    exclude_sources: list[str] = Field(default_factory=list)
