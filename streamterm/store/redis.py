"""The shared store: Redis, with a Lua script for each change that must be atomic."""

import logging
import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Any, AnyStr, Final

import redis
from more_itertools import sliced

from streamterm.errors import StreamtermError
from streamterm.models.parts import Part, State
from streamterm.models.rules import Rules
from streamterm.store.migration import migrate_redis
from streamterm.store.protocol import FORMAT, Change, Head, Outcome, new_token, require_format
from streamterm.store.redis_clients import info, translated

log = logging.getLogger(__name__)

OLDEST_REDIS: Final = (6, 0)
"""Every Valkey is newer, and reports itself as Redis 7.2."""
_LUA: Final = Path(__file__).with_name("lua")
_HASHES: Final = ("meta", "catalog", "blobs", "domains", "fingerprints", "offsets", "tallies")
_FIELDS_AT_ONCE: Final = 2000


class RedisStore:
    """A namespace is a few hashes. `Store` describes the methods."""

    def __init__(self, client: Any, server: str, namespace: str) -> None:
        self._redis, self._server = client, server
        # One hash tag puts all keys in one slot of a cluster, so that a script may touch any.
        self._prefix = f"{{{namespace}}}:"
        self._scripts = {path.stem: path.read_bytes() for path in _LUA.glob("*.lua")}
        self._parts: dict[bytes, Part] = {}
        with self._translated():
            migrate_redis(client, self._prefix, self._run)
        self.head()

    def check(self) -> None:
        # INFO, because managed services forbid CONFIG. Some forbid this too.
        with self._translated():
            try:
                facts = info(self._redis, self._prefix)
            except redis.ResponseError:
                log.warning("Cannot check that Redis has maxmemory-policy noeviction.")
                return
        version = str(facts.get("redis_version", "")).split(".")[:2]
        if all(map(str.isdigit, version)) and tuple(map(int, version)) < OLDEST_REDIS:
            raise StreamtermError(
                f"{self._server} has version {facts['redis_version']}. "
                f"Use Redis {OLDEST_REDIS[0]}.{OLDEST_REDIS[1]} or newer, or Valkey."
            )
        policy = facts.get("maxmemory_policy", "")
        if policy.startswith("volatile"):  # only the lease has an expiry, so counts are safe
            log.warning("Redis may evict the scorer's lease. Set maxmemory-policy to noeviction.")
        if policy.startswith("allkeys"):
            raise StreamtermError(
                f"Redis has maxmemory-policy {policy}, and so may evict counters. "
                "Set maxmemory-policy to noeviction."
            )

    def head(self) -> Head:
        values = self._fields("meta", ["format", *Head._fields])
        stored, revision, epoch, arrivals = ((value or b"").decode() for value in values)
        require_format(stored or None)
        return Head(revision, epoch, int(arrivals or 0))

    def rules(self) -> tuple[str, Rules]:
        epoch, rules = self._fields("meta", ["epoch", "rules"])
        return (epoch or b"").decode(), Rules.decode(rules or b"")

    def commit(self, change: Change) -> Outcome:
        added = [part for part, _ in change.added]
        growth = Counter(part.domain for part in added if part.state != State.SUMMARY)
        growth.subtract(part.domain for part in change.removed if part.state != State.SUMMARY)
        sections: list[Sequence[object]] = [
            _flat((name, move.expected or "", move.new) for name, move in change.moves.items()),
            _flat((part.id, part.encode()) for part in change.removed),
            change.present,
            list({part.id for part in change.removed} - {part.id for part in added}),
            change.dead_blobs(),
            change.dead_fingerprints(),
            _flat((part.id, part.encode()) for part in added),
            _flat(change.blobs().items()),
            _flat(change.overwritten.items()),
            _flat(growth.items()),
            _flat(change.tallies.items()),
        ]
        claimed = _flat(change.claimed.items())
        sizes = struct.pack(f">{len(claimed)}H", *map(len, claimed))
        values = [FORMAT, change.epoch, new_token(), change.arrivals, sizes, b"".join(claimed)]
        arguments = chain(values, *([len(section), *section] for section in sections))
        return Outcome(self._run("commit", _HASHES, *arguments).decode())

    def fence(self, epoch: str, rules: Rules) -> str | None:
        new = new_token()
        return new if self._run("fence", ["meta"], FORMAT, epoch, new, rules.encode()) else None

    def index(self) -> list[Part]:
        # One command and not a scan, which could see a merge's parts both before and after it.
        with self._translated():
            entries = self._redis.hvals(self._key("catalog"))
        known = self._parts
        self._parts = parts = {entry: known.get(entry) or Part.decode(entry) for entry in entries}
        return list(parts.values())

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        return self._existing("blobs", keys)

    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        stored: dict[bytes, bytes] = {}
        for keys in sliced(fingerprints, _FIELDS_AT_ONCE):
            stored |= self._existing("fingerprints", keys)
        return stored

    def domains(self) -> list[str]:
        return sorted(self._scan("domains"))

    def offsets(self) -> dict[str, str]:
        return {name: value.decode() for name, value in self._scan("offsets").items()}

    def tallies(self) -> dict[str, int]:
        return {name: int(value) for name, value in self._scan("tallies").items()}

    def clear(self, epoch: str) -> bool:
        keys = [name for name in _HASHES if name != "offsets"]
        return bool(self._run("clear", keys, epoch, new_token()))

    def scrub(self, *, if_due: bool = False) -> None:
        """Do nothing, since the server's files are its operator's."""

    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        return (
            self._scan(f"notes:{kind}") if names is None else self._existing(f"notes:{kind}", names)
        )

    def note_kinds(self) -> list[str]:
        prefix = self._key("notes:")
        with self._translated():
            keys = self._redis.scan_iter(f"{prefix}*", count=_FIELDS_AT_ONCE)
            return sorted({key.decode().removeprefix(prefix) for key in keys})

    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        deleted = [name for name, value in notes.items() if value is None]
        written = _flat(note for note in notes.items() if note[1] is not None)
        self._run("notes", [f"notes:{kind}"], len(deleted), *deleted, *written)

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        return bool(self._run("lease", [f"lease:{name}"], holder, round(seconds * 1000)))

    def close(self) -> None:
        self._redis.close()

    def _key(self, name: str) -> str:
        return self._prefix + name

    def _scan(self, name: str) -> dict[str, bytes]:
        with self._translated():
            pairs = self._redis.hscan_iter(self._key(name), count=_FIELDS_AT_ONCE)
            return {field.decode(): value for field, value in pairs}

    def _fields(self, name: str, fields: Sequence[str] | Sequence[bytes]) -> list[bytes | None]:
        with self._translated():
            return list(self._redis.hmget(self._key(name), fields)) if fields else []

    def _existing(self, name: str, fields: Sequence[AnyStr]) -> dict[AnyStr, bytes]:
        pairs = zip(fields, self._fields(name, fields), strict=True)
        return {field: value for field, value in pairs if value is not None}

    def _run(self, script: str, keys: Sequence[str], *arguments: object) -> Any:
        # Scripts are small, and are sent whole. To load one, a cluster needs all its primaries.
        with self._translated():
            source = self._scripts["prelude"] + self._scripts[script]
            return self._redis.eval(source, len(keys), *map(self._key, keys), *arguments)

    def _translated(self) -> AbstractContextManager[None]:
        return translated(self._server, self._redis)


def _flat(rows: Iterable[Sequence[Any]]) -> list[Any]:
    return list(chain.from_iterable(rows))
