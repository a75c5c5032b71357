"""Where a host keeps its text index, and the two small notes beside the shards. Light to import."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Final, Self

from xxhash import xxh3_64_hexdigest

from streamterm.settings import REDIS_URL, SQLITE, Settings
from streamterm.store.protocol import Store, new_token

EPOCH: Final = "epoch"
"""The note that has the store's epoch when the shards were last checked for forgotten text."""
COMPLETE: Final = "complete"
"""The note that stands for a revision of the store, and the shards that hold exactly that."""
_SHARD, _DRAFT = "shard-", "draft-"


class IndexFolder:
    """Any process reads it. Only the one that holds its lock adds or deletes shards."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        """Return the folder of a store's namespace. A store in memory has none by default."""
        parent, store = settings.index_folder, settings.store
        if url := REDIS_URL.fullmatch(store):
            from platformdirs import user_cache_path

            # The name must outlast a change of password.
            parent, store = parent or user_cache_path("streamterm"), url["hosts"] + url["path"]
        elif (file := store.removeprefix(SQLITE)) != ":memory:":
            path = Path(file).resolve()
            # A script that copies or reads `streamterm.db*` must not meet a folder there.
            beside = path.with_name(f"{path.stem}-index")
            parent, store = (parent, str(path)) if parent else (beside, path.suffix)
        name = xxh3_64_hexdigest(
            f"{store.removesuffix('/0').rstrip('/')} {settings.namespace}".encode(errors="replace")
        )
        return cls(parent / name) if parent else None

    def shard_names(self) -> list[str]:
        """Return the names of the finished shards."""
        return self._names(_SHARD)

    def may_hold_forgotten(self, store: Store) -> bool:
        """Say whether documents may have been taken out since the shards were last checked."""
        return (
            bool(self._names(_SHARD) or self._names(_DRAFT))
            and self.note(EPOCH) != store.head().epoch
        )

    def note(self, name: str) -> str | None:
        """Return a note's text, if it has been written."""
        with suppress(OSError):
            return (self.path / name).read_text("ascii", "replace")
        return None

    def put_note(self, name: str, text: str) -> None:
        """Write a note. A torn one equals nothing that is looked for, and so only costs time."""
        if self.note(name) != text:
            with suppress(OSError):
                (self.path / name).write_text(text, "ascii")

    @contextmanager
    def locked(self, *, wait: bool) -> Iterator[bool]:
        """Become the one writer, and say whether that worked. A kill lets go of the lock."""
        from filelock import FileLock, Timeout

        for folder in (self.path.parent, self.path):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.path / "lock", timeout=-1 if wait else 0))
            except Timeout:
                yield False
                return
            for name in self._names(_DRAFT):  # a killed writer's
                self.delete(name)
            self.put_note(".gitignore", "*")
            yield True

    @contextmanager
    def new_shard(self) -> Iterator[Path]:
        """Lend an empty folder, which becomes a shard at one stroke if all goes well."""
        token = new_token()
        (draft := self.path / f"{_DRAFT}{token}").mkdir(0o700)
        try:
            yield draft
            draft.rename(self.path / f"{_SHARD}{token}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def delete(self, name: str) -> None:
        """Delete a shard. A reader that has it open goes on reading what it mapped."""
        shutil.rmtree(self.path / name)

    def _names(self, prefix: str) -> list[str]:
        with suppress(OSError):
            return sorted(name for name in os.listdir(self.path) if name.startswith(prefix))  # noqa: PTH208
        return []
