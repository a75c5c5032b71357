"""The shared store: Redis, with a Lua script for each change that must be atomic."""

import logging
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Final

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from streamterm.errors import StreamtermError, Unavailable
from streamterm.settings import BadSetting
from streamterm.store.protocol import (
    FORMAT,
    Batch,
    Bucket,
    BucketInfo,
    Contents,
    Move,
    Outcome,
    join_fingerprints,
    require_analysis,
    require_format,
)

log = logging.getLogger(__name__)

_LUA: Final = Path(__file__).with_name("lua")
_HASHES: Final = ("meta", "index", "domains", "fingerprints", "offsets", "tallies")
_FIELDS_AT_ONCE: Final = 2000
_PASSING_REPLIES: Final = ("BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS")


def connect(url: str) -> redis.Redis:
    try:
        # A retry after a lost reply would run a script twice, so callers decide what to repeat.
        client = redis.Redis.from_url(
            url, retry=Retry(NoBackoff(), 0), socket_timeout=20, socket_connect_timeout=5
        )
        # Options are checked only when a connection is made.
        client.connection_pool.connection_class(**client.get_connection_kwargs())
    except (ValueError, TypeError, redis.RedisError):
        raise BadSetting(
            "Bad setting store: write redis://HOST:PORT/DB, or rediss:// for TLS and its options. "
            "Percent-encode any password."
        ) from None
    if client.get_connection_kwargs().get("decode_responses"):
        raise BadSetting("Bad setting store: leave out decode_responses.")
    return client


class RedisStore:
    def __init__(self, client: redis.Redis, namespace: str, analysis: str) -> None:
        self._redis: Any = client  # its own types also allow for awaitables, at every call
        self._prefix = f"{{{namespace}}}:"  # one hash tag, so that a script may touch any key
        self._analysis = analysis
        common = (_LUA / "common.lua").read_text(encoding="utf-8")
        self._commit, self._merge, self._drop = (
            client.register_script(common + (_LUA / f"{name}.lua").read_text(encoding="utf-8"))
            for name in ("commit", "merge", "drop")
        )
        self._lease = client.register_script((_LUA / "lease.lua").read_text(encoding="utf-8"))
        self._require_compatible()

    def check(self) -> None:
        # INFO, because managed services forbid CONFIG. Some forbid this too.
        with self._translated():
            try:
                memory = self._redis.info("memory")
            except redis.ResponseError:
                log.warning("Cannot check that Redis has maxmemory-policy noeviction.")
                return
        policy = memory.get("maxmemory_policy", "")
        if policy.startswith("volatile"):  # only the lease has an expiry, so counts are safe
            log.warning("Redis may evict the scorer's lease. Set maxmemory-policy to noeviction.")
        if policy.startswith("allkeys"):
            raise StreamtermError(
                f"Redis has maxmemory-policy {policy}, and so may evict counters. "
                "Set maxmemory-policy to noeviction."
            )

    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        for first in range(0, len(fingerprints), _FIELDS_AT_ONCE):
            keys = fingerprints[first : first + _FIELDS_AT_ONCE]
            with self._translated():
                values = self._redis.hmget(self._key("fingerprints"), keys)
            found.update(pair for pair in zip(keys, values, strict=True) if pair[1] is not None)
        return found

    def offsets(self) -> dict[str, str]:
        return {name: value.decode() for name, value in self._scan("offsets").items()}

    def commit(self, batch: Batch, moves: Mapping[str, Move], now: float) -> Outcome:
        sections: list[Sequence[object]] = [
            [v for name, move in moves.items() for v in (name, move.expected or "", move.new)],
            list(chain.from_iterable(batch.tallies.items())),
            batch.relied_on,
            [v for a in batch.additions for pair in a.fingerprints.items() for v in pair],
            [
                value
                for a in batch.additions
                for value in (
                    *(_field(a.bucket), a.bucket.domain, a.documents, a.shared, a.part),
                    join_fingerprints(a.fingerprints),
                )
            ],
        ]
        values = [FORMAT, self._analysis, repr(now)]
        arguments = chain(values, *([len(section), *section] for section in sections))
        reply = self._run(self._commit, [a.bucket for a in batch.additions], *arguments)
        if reply == b"incompatible":
            self._require_compatible()
            return Outcome.OFFSETS_DIFFER  # it was reset just now, so begin again
        return Outcome(reply.decode())

    def revision(self) -> str:
        with self._translated():
            return str((self._redis.hget(self._key("meta"), "revision") or b"").decode())

    def domains(self) -> list[str]:
        return sorted(self._scan("domains"))

    def index(self) -> dict[Bucket, BucketInfo]:
        return {_bucket(field): _info(entry) for field, entry in self._scan("index").items()}

    def read(self, buckets: Sequence[Bucket]) -> dict[Bucket, Contents]:
        # A transaction for each bucket, since one for all would block Redis for long.
        pipeline = self._redis.pipeline(transaction=False)
        for bucket in buckets:
            pipeline.execute_command("MULTI")
            pipeline.execute_command("HGET", self._key("index"), _field(bucket))
            pipeline.execute_command("LRANGE", self._key(f"parts:{_field(bucket)}"), 0, -1)
            pipeline.execute_command("EXEC")
        with self._translated():
            replies = pipeline.execute()[3::4]
        return {
            bucket: Contents(_info(entry).version, parts)
            for bucket, (entry, parts) in zip(buckets, replies, strict=True)
            if entry
        }

    def tallies(self) -> dict[str, int]:
        return {name: int(value) for name, value in self._scan("tallies").items()}

    def merge(self, bucket: Bucket, version: str, kept: int, part: bytes) -> bool:
        return bool(self._run(self._merge, [bucket], _field(bucket), version, kept, part))

    def drop(self, bucket: Bucket, version: str) -> bool:
        return bool(self._run(self._drop, [bucket], _field(bucket), version, bucket.domain))

    def restart(self) -> None:
        script = (
            "if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('HDEL', KEYS[2], ARGV[1]) end"
        )
        with self._translated():
            self._redis.delete(self._key("tallies"))
            self._redis.eval(script, 2, self._key("index"), self._key("meta"), "analysis")

    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        if names is None:
            return self._scan(f"notes:{kind}")
        with self._translated():
            values = self._redis.hmget(self._key(f"notes:{kind}"), names) if names else []
        return {name: v for name, v in zip(names, values, strict=True) if v is not None}

    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        key, pipeline = self._key(f"notes:{kind}"), self._redis.pipeline()
        for name, value in notes.items():
            if value is None:
                pipeline.hdel(key, name)
            else:
                pipeline.hset(key, name, value)
        with self._translated():
            pipeline.execute()

    def lease(self, holder: str, seconds: float) -> bool:
        with self._translated():
            return bool(self._lease([self._key("lease")], [holder, round(seconds * 1000)]))

    def close(self) -> None:
        self._redis.close()

    def _require_compatible(self) -> None:
        meta = {name: value.decode() for name, value in self._scan("meta").items()}
        require_format(meta.get("format"))
        require_analysis(meta.get("analysis"), self._analysis)

    def _key(self, name: str) -> str:
        return self._prefix + name

    def _scan(self, name: str) -> dict[str, bytes]:
        with self._translated():
            pairs = self._redis.hscan_iter(self._key(name), count=_FIELDS_AT_ONCE)
            return {field.decode(): value for field, value in pairs}

    def _run(self, script: Any, buckets: Sequence[Bucket], *arguments: object) -> Any:
        lists = [f"{kind}:{_field(bucket)}" for bucket in buckets for kind in ("parts", "owned")]
        with self._translated():
            return script([*map(self._key, [*_HASHES, *lists])], [secrets.token_hex(8), *arguments])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        # Never the URL, nor the text of a failed command: either may hold a secret.
        options = self._redis.get_connection_kwargs()
        server = f"Redis at {options.get('host', 'localhost')}:{options.get('port', 6379)}"
        try:
            yield
        except redis.AuthenticationError:
            raise StreamtermError(f"{server} refused the login. Check store's password.") from None
        except redis.exceptions.OutOfMemoryError as error:
            raise Unavailable(f"{server} is full. Raise maxmemory, or lower retention.") from error
        except (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError) as error:
            cause = str(error).rstrip(".")
            raise Unavailable(f"Cannot use {server}: {cause}. Check that it is running.") from error
        except redis.RedisError as error:
            cause = str(error).rpartition("caused error: ")[2].rstrip(".")
            kind = Unavailable if cause.startswith(_PASSING_REPLIES) else StreamtermError
            raise kind(f"{server} refused a command: {cause}.") from error


def _field(bucket: Bucket) -> str:
    return f"{bucket.hour}:{bucket.domain}"


def _bucket(field: str) -> Bucket:
    hour, _, domain = field.partition(":")
    return Bucket(domain, int(hour))


def _info(entry: bytes) -> BucketInfo:
    version, parts, documents, shared, written_at = entry.split()
    return BucketInfo(version.decode(), int(parts), int(documents), int(shared), float(written_at))
