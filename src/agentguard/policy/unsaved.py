"""Which files under a path git could not bring back."""

from __future__ import annotations

import os

from agentguard.base.files import is_within, parents, read_text
from agentguard.base.marks import known_start
from agentguard.workspace.git import status
from agentguard.workspace.places import find_checkout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.policy.facts import Facts

MAX_PATHSPECS = 100
MAX_WALKED = 50
IGNORED, UNTRACKED = "!!", "??"
EXECUTABLE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def unsaved(facts: Facts, path: str) -> tuple[list[str], list[str]]:
    """The uncommitted work at or under a path in the project, and the ignored files."""
    is_tree = path in facts.workspace.trees
    checkout = find_checkout(path if is_tree else os.path.dirname(path))
    if checkout is None:
        entries = [(UNTRACKED, file) for file in _some_files(facts, path)]
    else:
        entries = _entries(facts, checkout, path)
    lost = [(code, file) for code, file in entries if not _is_replaceable(facts, code, file)]
    return [f for code, f in lost if code != IGNORED], [f for code, f in lost if code == IGNORED]


def _entries(facts: Facts, checkout: str, path: str) -> list[tuple[str, str]]:
    by_folder = facts.once(_status, checkout)
    entries = list(by_folder.get(path, []))
    for folder in parents(path)[1:]:  # Git names an ignored folder, and not what is in it.
        first = by_folder.get(folder, [])[:1]
        entries += [(code, path) for code, file in first if file == folder]
    for line in (read_text(f"{checkout}/.gitmodules") or "").splitlines():
        key, _, value = line.partition("=")
        inner = os.path.join(checkout, value.strip())
        if key.strip() == "path" and is_within(inner, path) and os.path.exists(f"{inner}/.git"):
            entries += _entries(facts, inner, inner)
    return entries


def _status(facts: Facts, checkout: str) -> dict[str, list[tuple[str, str]]]:
    """One question to git for all the call's paths, with each entry under every folder above it."""
    changed = (e.target for e in facts.trace.effects if e.kind in ("delete", "write"))
    folders = {p if known_start(p) == p else os.path.dirname(known_start(p)) for p in changed}
    paths = [path for path in folders if is_within(path, checkout)]
    is_few = len(paths) <= MAX_PATHSPECS and not any(is_within(checkout, p) for p in folders if p)
    # Git refuses a pathspec that leads into a submodule.
    is_few = is_few and not os.path.exists(f"{checkout}/.gitmodules")
    pathspecs = [f":(literal){path}" for path in paths] if is_few else []
    by_folder: dict[str, list[tuple[str, str]]] = {}
    for code, name in status(checkout, *pathspecs, ignored=True):
        file = os.path.join(checkout, name.rstrip("/"))
        for folder in parents(file):
            by_folder.setdefault(folder, []).append((code, file))
    return by_folder


def _some_files(facts: Facts, path: str) -> list[str]:
    """Without git, every file is unsaved."""
    found = [] if os.path.isdir(path) else [path]
    for folder, folders, names in os.walk(path):
        files = (f"{folder}/{name}" for name in names)
        found += [file for file in files if not _is_replaceable(facts, UNTRACKED, file)]
        folders[:] = [n for n in folders if not facts.workspace.is_a("disposable", f"{folder}/{n}")]
        if len(found) > MAX_WALKED:
            break
    return found


def _is_replaceable(facts: Facts, code: str, path: str) -> bool:
    workspace = facts.workspace
    if not os.path.lexists(path) or facts.is_own(path):
        return True
    if code not in (IGNORED, UNTRACKED):
        return False
    if workspace.is_a("disposable", path) or _is_empty_folder(path):
        return True
    return code == IGNORED and (workspace.is_a("generated", path) or _is_compiled(path))


def _is_empty_folder(path: str) -> bool:
    return os.path.isdir(path) and not any(names for _, _, names in os.walk(path))


def _is_compiled(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK | os.X_OK):
        return False
    with open(path, "rb") as file:
        return file.read(4) in EXECUTABLE_STARTS
