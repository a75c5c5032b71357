"""The API's parameters and their limits."""

from datetime import date
from typing import Annotated, Final, Self, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException

MOST_TERMS: Final = 100
MOST_DOMAINS: Final = 100

Name = Annotated[str, Field(min_length=1, max_length=200)]
Day = Annotated[
    date,
    Field(ge=date(1970, 1, 2), le=date(2999, 12, 31)),
    BeforeValidator(date.fromisoformat),  # pydantic alone would read a number as a Unix time
]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    at: Day | None = None

    @classmethod
    def read(cls, given: QueryParams) -> Self:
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
            else:
                mend = first["msg"]
            raise HTTPException(400, f"Bad parameter {name!r}. {mend}.") from None


class ListsQuery(Query):
    domain: list[Name] = Field(default=[], max_length=MOST_DOMAINS)
    limit: int = Field(default=20, ge=1, le=MOST_TERMS)


class HistoriesQuery(Query):
    domain: Name
    term: list[Name] = Field(max_length=MOST_TERMS)


class ExplainQuery(Query):
    term: Name
    domain: list[Name] = Field(default=[], max_length=MOST_DOMAINS)
