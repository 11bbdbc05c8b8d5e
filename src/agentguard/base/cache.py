"""Keeps the result of a slow compilation until its sources change."""

from __future__ import annotations

import marshal
import os
import sys
import zlib

from agentguard.base.files import make_private_folder, state_folder, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

MAX_ENTRIES = 200


def stamp(folder: str) -> list[tuple[str, int, int]]:
    """Changes whenever a file directly in the folder does."""
    with os.scandir(folder) as entries:
        files = [(entry.name, entry.stat()) for entry in entries if entry.is_file()]
    return sorted((name, status.st_mtime_ns, status.st_size) for name, status in files)


def cached(name: str, sources: object, build: Callable[[], T]) -> T:
    """What `build` returns, from disk while `sources` stay equal. Both must be plain data."""
    identity = os.fsencode(f"{sys.version} {__file__} {name}")
    path = state_folder("cache", f"{zlib.crc32(identity):08x}")
    value: T
    try:
        with open(path, "rb") as file:
            checksum, body = file.read(4), file.read()
        if checksum == _checksum(body):
            kept_for, value = marshal.loads(body)
            if kept_for == (identity, sources):
                return value
    except (OSError, ValueError, EOFError):
        pass
    value = build()
    try:
        _store(path, marshal.dumps(((identity, sources), value)))  # type: ignore[arg-type]
    except OSError:
        pass  # Only slower. The hook reports an unwritable state folder when it logs.
    return value


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)


def _store(path: str, body: bytes) -> None:
    folder = os.path.dirname(path)
    make_private_folder(folder)
    write_atomically(path, _checksum(body) + body)
    entries = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)
    for entry in entries[:-MAX_ENTRIES]:
        os.unlink(entry.path)
