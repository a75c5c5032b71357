"""Where a host keeps its text index, and the two small notes beside the shards. Light to import."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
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
SHARD, DRAFT = "shard-", "draft-"
"""The names of finished shards begin with the one, and of those being written with the other."""


class IndexFolder:
    """Any process reads it, and deletes what must go. Only the holder of its lock adds shards."""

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

    def names(self, prefix: str) -> list[str]:
        """Return the names of the finished shards, or of the drafts."""
        with suppress(OSError), os.scandir(self.path) as entries:
            return sorted(e.name for e in entries if e.name.startswith(prefix) and e.is_dir())
        return []

    def may_hold_forgotten(self, store: Store) -> bool:
        """Say whether documents may have been taken out since the shards were last checked."""
        is_empty = not (self.names(DRAFT) or self.names(SHARD))
        return not is_empty and self.note(EPOCH) != store.head().epoch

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
    def locked(self) -> Iterator[bool]:
        """Become the one writer, and say whether that worked. A kill lets go of the lock."""
        from filelock import FileLock, Timeout

        for folder in (self.path.parent, self.path):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.path / "lock", timeout=0))
            except Timeout:
                yield False
                return
            self.delete(self.names(DRAFT))  # a killed writer's
            self.put_note(".gitignore", "*")
            yield True

    @contextmanager
    def new_shard(self) -> Iterator[Path]:
        """Lend an empty folder, which becomes a shard at one stroke if all goes well."""
        token = new_token()
        (draft := self.path / f"{DRAFT}{token}").mkdir(0o700)
        try:
            yield draft
            draft.rename(self.path / f"{SHARD}{token}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def delete(self, names: Iterable[str]) -> None:
        """Delete shards or drafts. It tries them all before it raises OSError for one that stays.

        A reader that has one open goes on reading what it mapped.
        """
        paths = [self.path / name for name in names]
        for path in paths:
            shutil.rmtree(path, ignore_errors=True)
        for path in filter(Path.is_dir, paths):
            with suppress(FileNotFoundError):  # its writer was at work, and may have renamed it
                shutil.rmtree(path)

    def is_recent(self, name: str) -> bool:
        """Say whether a shard was written within the last hour."""
        with suppress(OSError):
            return time.time() - (self.path / name).stat().st_mtime < 3600
        return False
