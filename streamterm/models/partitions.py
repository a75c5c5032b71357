"""Defines the name of one partition of one Kafka topic."""

from typing import NamedTuple


class Partition(NamedTuple):
    """This names a partition. As text it is `news:3`, the name of its offset in the store."""

    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.number}"
