"""What the rest of the product asks about a work tree's content."""

from __future__ import annotations

import os
import stat
import time

from agentguard.base.errors import GuardError
from agentguard.base.files import read_bytes
from agentguard.base.memo import read_memo
from agentguard.state.cuts import secrets_in
from agentguard.state.scanning import Scan
from agentguard.state.snapshot import IN_GIT, NOT_KEPT, Tree, changed, is_under
from agentguard.state.store import MB, MissingError, Store, on_disk, project_folder
from agentguard.state.survey import Survey
from agentguard.workspace.secrets import secrets_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.workspace.places import Workspace

__all__ = ["Tree", "changed", "is_covered", "scan"]

MAX_PROMISED_FILES = 10_000  # So many new files are surely copied within one scan.


def scan(workspace: Workspace, limits: dict[str, int]) -> Tree:
    """Store the work tree as it is now. An unchanged tree stores nothing."""
    store = Store(project_folder(workspace.tree))
    with store.lock:
        try:
            return Scan(workspace, limits, store, read_memo(store.memo)).run()
        except MissingError:
            return Scan(workspace, limits, store, {}).run()


def is_covered(workspace: Workspace, limits: dict[str, int], path: str) -> bool:
    """Whether a snapshot taken now, or git, would bring the file back whole."""
    if workspace not in _coverage or time.monotonic() > _coverage[workspace].expires:
        _coverage.clear()
        _coverage[workspace] = _Coverage(workspace, limits)
    try:
        return _coverage[workspace].covers(path)
    except (OSError, GuardError):
        return False


class _Coverage:
    """Asks git at most once for the many paths of one call, and writes nothing."""

    def __init__(self, workspace: Workspace, limits: dict[str, int]) -> None:
        self.workspace = workspace
        self.limits = limits
        self.memo = read_memo(Store(project_folder(workspace.tree)).memo)
        self.last = Tree(workspace, self.memo.get("tree", ""))
        self.expires = time.monotonic() + 10
        self._survey: Survey | None = None
        self._all_fit = False

    def covers(self, path: str) -> bool:
        top = self.workspace.tree
        if self.workspace.tree_of(path) != top or "/.git/" in f"{path[len(top) :]}/":
            return False
        name, status = path[len(top) + 1 :], os.lstat(path)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return False
        entry = self.last.entry(name)
        can_copy = self._can_copy(path, status)
        if can_copy and entry and entry[3] not in (IN_GIT, *NOT_KEPT):
            return True
        survey = self._surveyed()
        if name in survey.dirty:
            return can_copy and self._all_fit
        return not is_under(name, survey.ignored)

    def _can_copy(self, path: str, status: os.stat_result) -> bool:
        limit = self.limits["max_file_mb"] * MB
        secrets = secrets_of(self.workspace)
        if status.st_size > limit or path in secrets.files or self.workspace.is_secret(path):
            return False
        data = b"" if stat.S_ISLNK(status.st_mode) else read_bytes(path, limit) or b""
        return all(value in secrets.sources for value in secrets_in(data, secrets))

    def _surveyed(self) -> Survey:
        if self._survey is None:
            self._survey = Survey(self.workspace, self.memo.get("indexes", {}))
            known = self.memo.get("seen", {})
            new = [p for p in self._survey.dirty if p not in known or known[p][1][3] == "full"]
            room = self.limits["max_total_mb"] * MB // 2 - self.memo.get("held", 0)
            self._all_fit = len(new) <= MAX_PROMISED_FILES and sum(map(self._size, new)) <= room
        return self._survey

    def _size(self, name: str) -> int:
        path = f"{self.workspace.tree}/{name}"
        size = os.lstat(path).st_size if os.path.lexists(path) else 0
        return on_disk(size) if size <= self.limits["max_file_mb"] * MB else 0


_coverage: dict[Workspace, _Coverage] = {}
