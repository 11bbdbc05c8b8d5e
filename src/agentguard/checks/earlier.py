"""The tree as it was before some changes, and a copy of it to run checks on."""

from __future__ import annotations

import os
import time

from agentguard.base.errors import GuardError
from agentguard.state.tree import Tree, changed
from agentguard.workspace.git import git, status

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentguard.workspace.places import Workspace

MAX_COPIED_FILE = 5_000_000
MAX_COPIED_BYTES = 300_000_000


class Earlier:
    """`paths` have changed since. `content` gives what one held: None if it did not exist."""

    def __init__(
        self, paths: list[str], content: Callable[[str], bytes | None], tree: Tree | None = None
    ) -> None:
        self.paths = paths
        self.tree = tree
        self.fingerprint = tree.fingerprint if tree else ""
        self._read = content
        self._contents: dict[str, bytes | None] = {}

    @classmethod
    def between(cls, before: Tree, after: Tree) -> Earlier:
        return cls(changed(before, after), before.content, before)

    @classmethod
    def at_head(cls, top: str, paths: list[str] | None = None) -> Earlier:
        """The last commit, for when no snapshot was taken. By default, all that differs from it."""
        is_repository = os.path.lexists(f"{top}/.git")

        def content(path: str) -> bytes | None:
            failed, text = (
                git(top, "cat-file", "blob", f"HEAD:{path}") if is_repository else (1, "")
            )
            return None if failed else os.fsencode(text)

        if paths is None:
            paths = [path for _, path in status(top) if path[-1] != "/"] if is_repository else []
        return cls(paths, content)

    def content(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def text(self, path: str) -> str:
        return (self.content(path) or b"").decode("utf-8-sig", "replace")

    def is_whole(self) -> bool:
        """False if a file has changed whose content is never kept, such as `.env`."""
        tree = self.tree
        return not tree or all(self.content(p) is not None for p in self.paths if tree.entry(p))

    def copy_to(self, target: str, workspace: Workspace, deadline: float) -> None:
        """Build it in an empty folder. Nothing that runs there writes to the project's files."""
        _Copier(workspace, set(self.paths), deadline).copy("", target)
        for path in self.paths:
            entry = self.tree and self.tree.entry(path)
            if (content := self.content(path)) is not None:
                place = os.path.realpath(f"{target}/{path}")
                if not place.startswith(f"{target}/"):
                    raise GuardError(f"{path} now lies behind a link")
                os.makedirs(os.path.dirname(place), exist_ok=True)
                mode = entry[0] & 0o777 if entry else 0
                with open(
                    os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o644), "wb"
                ) as file:
                    file.write(content)


class _Copier:
    def __init__(self, workspace: Workspace, left_out: set[str], deadline: float) -> None:
        self.workspace = workspace
        self.left_out = left_out
        self.deadline = deadline
        self.size = 0

    def copy(self, folder: str, target: str) -> None:
        import shutil

        for entry in os.scandir(f"{self.workspace.tree}/{folder}"):
            if time.monotonic() > self.deadline or self.size > MAX_COPIED_BYTES:
                raise GuardError("the project is too large to copy")
            path, place = os.path.join(folder, entry.name), f"{target}/{entry.name}"
            if path in self.left_out or entry.name == ".git" or entry.path in self.workspace.trees:
                continue
            if entry.is_symlink():
                self._link_again(entry.path, place)
            elif entry.name == "node_modules":
                self._link_packages(entry.path, place)
            elif entry.is_dir():
                is_venv = os.path.exists(f"{entry.path}/pyvenv.cfg")
                if not (is_venv or self.workspace.is_a("disposable", entry.path)):
                    os.mkdir(place)
                    self.copy(path, place)
            elif self.workspace.is_secret(entry.path):
                os.symlink(entry.path, place)
            elif entry.is_file() and (size := entry.stat().st_size) <= MAX_COPIED_FILE:
                self.size += size
                shutil.copy(entry.path, place)

    def _link_packages(self, modules: str, target: str) -> None:
        """One link for each package, so that a workspace's own packages come from the copy."""
        os.mkdir(target)
        for entry in os.scandir(modules):
            if entry.name.startswith("@") and entry.is_dir():
                self._link_packages(entry.path, f"{target}/{entry.name}")
            elif entry.is_symlink():
                self._link_again(entry.path, f"{target}/{entry.name}")
            elif entry.name not in (".cache", ".vite", ".vite-temp", ".tmp"):
                os.symlink(entry.path, f"{target}/{entry.name}")

    def _link_again(self, link: str, place: str) -> None:
        """A link into the project leads into the copy."""
        goal = os.path.realpath(link)
        is_inside = goal.startswith(f"{self.workspace.tree}/")
        os.symlink(os.path.relpath(goal, os.path.dirname(link)) if is_inside else goal, place)
