"""The content of a work tree at one moment.

Paths are spread over a fixed number of buckets, each stored by its content. A change to one file
so stores one bucket, and comparing two trees reads only the buckets that differ.
"""

from __future__ import annotations

import os
import time
import zlib

from agentguard.base.lean import dump_json, load_json
from agentguard.state import journal
from agentguard.state.cuts import refill
from agentguard.state.store import Store, blob_id, project_folder
from agentguard.workspace.git import git
from agentguard.workspace.secrets import secrets_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import Any

    from agentguard.workspace.places import Workspace

# A file's mode, the id of its content, its size, and where the content is: one of the below.
Entry = tuple[int, str, int, str]
KEPT = "kept"
CUT = "cut"  # Kept, but for a token that is known from nowhere else.
IN_GIT = "git"
NOT_KEPT = {
    "secret": "secret files are never copied",
    "ignored": "git ignores it",
    "large": "it is larger than [undo] max_file_mb",
    "full": "it did not fit in [undo] max_total_mb",
    "late": "there were too many new files for one snapshot",
    "unreadable": "it could not be read",
}
SHORT_ID = 12  # All that is recorded of the id of a secret or ignored file.
ID_LENGTH = 8  # Of a snapshot, as people see it.
BUCKETS = 128
VERSION = 1


def bucket_of(path: str) -> str:
    return str(zlib.crc32(os.fsencode(path)) % BUCKETS)


def is_under(path: str, places: Collection[str]) -> bool:
    """Whether the relative path is among the places, or in a folder (`name/`) that is."""
    if path in places:
        return True
    end = 0
    while end := path.find("/", end) + 1:
        if path[:end] in places:
            return True
    return False


class Tree:
    """`id` names it in the store; "" is the tree with nothing in it."""

    def __init__(self, workspace: Workspace, id: str, root: dict[str, Any] | None = None) -> None:
        self.workspace = workspace
        self.store = Store(project_folder(workspace.tree))
        self.id = id
        self._root = root
        self._buckets: dict[str, dict[str, Entry]] = {}

    def to_record(self) -> dict[str, Any]:
        return {"v": VERSION, "tree": self.id}

    @classmethod
    def from_record(cls, workspace: Workspace, record: dict[str, Any]) -> Tree:
        """Using it raises GuardError if it has expired, or was of another work tree."""
        return cls(workspace, record["tree"])

    def note(self, **fields: object) -> dict[str, Any]:
        """Enter in the journal that the tree stood so now: as a `call` began, or as it `ends`."""
        entry = {"time": time.time(), "tree": self.id, **fields}
        journal.append(self.store.journal, entry)
        return entry

    @property
    def root(self) -> dict[str, Any]:
        """Its `buckets`, and its `repos`, each with `head`, `branch`, `staged` and `unmerged`."""
        if self._root is None:
            self._root = self._load(self.id) if self.id else {"buckets": {}, "repos": {}}
        return self._root

    def listed(self, name: str) -> set[str]:
        """The "dirty" paths, which were not committed, or the "ignored" files and folders."""
        return set(self._load(self.root[name]))

    @property
    def fingerprint(self) -> str:
        """The same for the same content, whatever is committed or staged."""
        digests = sorted(digest for _, digest in self.root["buckets"].values())
        return blob_id("".join(digests).encode())

    def _load(self, name: str) -> Any:
        return load_json(self.store.record(name).decode())

    def bucket(self, key: str) -> dict[str, Entry]:
        if key not in self._buckets:
            stored = self.root["buckets"].get(key)
            entries = self._load(stored[0]) if stored else {}
            self._buckets[key] = {path: tuple(entry) for path, entry in entries.items()}
        return self._buckets[key]

    def entry(self, path: str) -> Entry | None:
        return self.bucket(bucket_of(path)).get(path)

    def paths(self) -> list[str]:
        return sorted(path for key in self.root["buckets"] for path in self.bucket(key))

    def content(self, path: str) -> bytes | None:
        """The file's bytes; None if it did not exist or was not kept."""
        entry = self.entry(path)
        if entry is None or entry[3] in NOT_KEPT:
            return None
        if (data := self.store.get(entry[1])) is not None:
            return refill(data, secrets_of(self.workspace).sources)
        folder = f"{self.workspace.tree}/{self.repo_of(path)}"
        status, output = git(folder, "cat-file", "blob", entry[1])
        return None if status else os.fsencode(output)

    def repo_of(self, path: str) -> str:
        """The folder of the innermost repository that holds the path: "" or `name/`."""
        return max((r for r in self.root["repos"] if path.startswith(r)), key=len, default="")

    def updated(
        self,
        store: Store,
        entries: dict[str, Entry | None],
        repos: dict[str, Any],
        lists: dict[str, set[str]],
    ) -> Tree:
        """Store the tree that differs from this one by the entries, where None is no file."""
        edited: dict[str, dict[str, Entry]] = {}
        for path, entry in entries.items():
            key = bucket_of(path)
            if key not in edited:
                edited[key] = dict(self.bucket(key))
            if entry:
                edited[key][path] = entry
            else:
                edited[key].pop(path, None)
        buckets = dict(self.root["buckets"])
        for key, bucket in edited.items():
            buckets[key] = _store_bucket(store, sorted(bucket.items()))
        filled = {key: buckets[key] for key in sorted(buckets) if buckets[key]}
        root = {"v": VERSION, "buckets": filled, "repos": repos}
        root.update({name: store.put(dump_json(sorted(lists[name])).encode()) for name in lists})
        return Tree(self.workspace, store.put(dump_json(root).encode()), root)


def _store_bucket(store: Store, items: list[tuple[str, Entry]]) -> list[str]:
    if not items:
        return []
    content = dump_json([(path, entry[0], entry[1][:SHORT_ID]) for path, entry in items])
    return [store.put(dump_json(dict(items)).encode()), blob_id(content.encode())[:16]]


def is_same(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if (one[3] == "late") != (other[3] == "late"):  # Read only by the later scan.
        return (one[0], one[2]) == (other[0], other[2])
    return one[0] == other[0] and one[1][:SHORT_ID] == other[1][:SHORT_ID]


def differing(before: Tree, after: Tree) -> Iterable[str]:
    old, new = before.root["buckets"], after.root["buckets"]
    for key in old.keys() | new.keys():
        if old.get(key) != new.get(key):
            one, other = before.bucket(key), after.bucket(key)
            paths = {path for path, _ in one.items() ^ other.items()}
            yield from (path for path in paths if not is_same(one.get(path), other.get(path)))


def changed(before: Tree, after: Tree) -> list[str]:
    """The paths whose content or mode differs. To start or stop ignoring a file is no change."""
    if before.id == after.id:
        return []
    sides = [(tree, tree.listed("ignored")) for tree in (before, after)]
    return sorted(
        path
        for path in differing(before, after)
        if not any(not tree.entry(path) and is_under(path, ignored) for tree, ignored in sides)
    )
