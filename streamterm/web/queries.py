"""The API's parameters and their limits."""

from datetime import date
from typing import Annotated, Final, Literal, Self, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException

from streamterm.limits import MAX_QUERY, MAX_URL

MOST_TERMS: Final = 100
MOST_DOMAINS: Final = 100

Name = Annotated[str, Field(min_length=1, max_length=200)]
Term = Annotated[Name, Field(pattern=r"\S")]
TypedQuery = Annotated[str, Field(max_length=MAX_QUERY, pattern=r"\S")]
Domains = Annotated[
    list[Name],
    Field(max_length=MOST_DOMAINS),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
Limit = Annotated[int, Field(ge=1, le=MOST_TERMS)]
Day = Annotated[
    date,
    Field(ge=date(1970, 1, 2), le=date(2999, 12, 31)),
    BeforeValidator(date.fromisoformat),  # pydantic alone would read a number as a Unix time
]


class Parameters(BaseModel):
    """Every query may name a day. An unknown parameter is refused, so that a typo is noticed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    at: Day | None = None

    @classmethod
    def read(cls, given: QueryParams) -> Self:
        """Return a request's parameters, or raise a 400 that names the first bad one."""
        lists = {
            name for name, field in cls.model_fields.items() if get_origin(field.annotation) is list
        }
        values = {name: given.getlist(name) if name in lists else given[name] for name in given}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0]
            if first["type"] == "extra_forbidden":
                mend = f"Choose from {', '.join(cls.model_fields)}"
            elif name == "at":
                mend = "Write a day between 1970 and 2999 as YYYY-MM-DD"
            elif first["type"] == "string_pattern_mismatch":
                mend = "It must not be blank"
            else:
                mend = first["msg"]
            raise HTTPException(400, f"Bad parameter {name!r}. {mend}.") from None


class DomainsQuery(Parameters):
    """A query may be limited to some domains. With none, it is about all."""

    domain: Domains = []


class ListsQuery(DomainsQuery):
    """These are the parameters of /api/top."""

    limit: Limit = 20
    moves: bool = False


class RisingQuery(ListsQuery):
    """/api/rising can also give the lines that chance could."""

    all: bool = False


class HistoriesQuery(Parameters):
    """These are the parameters of /api/histories, which draws the sparklines."""

    domain: Name
    term: list[Term] = Field(max_length=MOST_TERMS)


class ExplainQuery(DomainsQuery):
    """These are the parameters of /api/explain."""

    term: TypedQuery
    ranks: bool = True


class CoverageQuery(DomainsQuery):
    """These are the parameters of /api/coverage, whose windows are a panel's ranges."""

    term: TypedQuery
    form: list[Term] = Field(default=[], max_length=MOST_TERMS)
    window: Literal["24h", "7d", "30d", "all"] = "all"


class ArticlesQuery(CoverageQuery):
    """These are the parameters of /api/articles, which gives a coverage's documents by the page."""

    outlet: str | None = Field(default=None, max_length=MAX_URL)
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: Limit = 20


class StoryQuery(Parameters):
    """These are the parameters of /api/story."""

    id: Term


class BriefQuery(DomainsQuery):
    """These are the parameters of /api/brief."""

    window: Literal["24h", "7d"] = "24h"
    format: Literal["json", "html", "markdown", "csv"] = "json"
