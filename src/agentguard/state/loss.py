"""Notices uncommitted work that a call destroyed without naming it."""

from __future__ import annotations

import os

from agentguard.base.files import parents
from agentguard.base.terminal import printable
from agentguard.state import journal
from agentguard.state.snapshot import ID_LENGTH, NOT_KEPT, SHORT_ID
from agentguard.state.store import blob_id
from agentguard.workspace.git import answer
from agentguard.workspace.secrets_files import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentguard.state.snapshot import Tree

MAX_LISTED = 5
SURVIVING_SHARE = 0.25  # With fewer of its words left, a file was overwritten and not edited.
LONGEST_CALL_SECONDS = 600
PUNCTUATION = bytes.maketrans(b"\"'`,;:()[]{}<>=+*/.-", b" " * 20)


def describe_loss(before: Tree, after: Tree, paths: list[str], mark: dict[str, Any]) -> str | None:
    """The message for the agent and the user, or None if nothing was lost."""
    lost_repos = before.root["repos"].keys() - after.root["repos"].keys()
    dirty, now_dirty = before.listed("dirty"), after.listed("dirty")
    ignored = {p for p in paths if (e := before.entry(p)) and e[3] in ("secret", "ignored")}
    at_risk = [p for p in paths if p in dirty or p in ignored or before.repo_of(p) in lost_repos]
    suspects = _unnamed(before, at_risk, mark["named"])
    elsewhere = {entry[1][:SHORT_ID] for path in paths if (entry := after.entry(path))}
    lost = {
        path: entry[1]
        for path in suspects
        if (entry := before.entry(path))
        and entry[2]
        and entry[1][:SHORT_ID] not in elsewhere
        and _is_destroyed(before, after, path, path in dirty and path not in now_dirty)
    }
    staged = _lost_staged(before, after)
    lost = {path: staged[path] for path in _unnamed(before, list(staged), mark["named"])} | lost
    names = _still_lost(before, lost, mark) if lost else []
    repos = _unnamed(before, [f"{repo}.git" for repo in sorted(lost_repos)], mark["named"])
    return _message(before, names, repos) if names or repos else None


def _unnamed(tree: Tree, paths: list[str], named: list[str]) -> list[str]:
    places = set(named)
    return [path for path in paths if places.isdisjoint(parents(f"{tree.workspace.tree}/{path}"))]


def _is_destroyed(before: Tree, after: Tree, path: str, is_reverted: bool) -> bool:
    old, new = before.entry(path), after.entry(path)
    if new is None:
        return not os.path.isfile(f"{after.workspace.tree}/{path}")
    if old is None or old[1] == new[1]:
        return False
    heads = [tree.root["repos"].get(tree.repo_of(path), {}).get("head") for tree in (before, after)]
    if new[2] == 0 or (is_reverted and heads[0] == heads[1]):
        return True
    had, has = before.content(path), after.content(path)
    if had is None or has is None or b"\0" in had:
        return False  # A database or an image changes all over in honest work.
    words = set(had.translate(PUNCTUATION).split())
    return (
        len(words.intersection(has.translate(PUNCTUATION).split())) < len(words) * SURVIVING_SHARE
    )


def _lost_staged(before: Tree, after: Tree) -> dict[str, str]:
    """Versions that only the index held, and that were dropped rather than replaced."""
    lost = {}
    for repo, facts in before.root["repos"].items():
        now = after.root["repos"].get(repo, {})
        for path, (mode, git_id, is_only_copy) in facts["staged"].items():
            is_dropped = path not in now.get("staged", {}) and now.get("head") == facts["head"]
            entry = after.entry(path)
            if is_only_copy and int(mode) and is_dropped and not (entry and entry[1] == git_id):
                lost[path] = git_id
    return lost


def _still_lost(before: Tree, lost: dict[str, str], mark: dict[str, Any]) -> list[str]:
    """Leaves out build output, what a parallel call named, and what was committed or stashed."""
    workspace = before.workspace
    paths = sorted(lost.keys() - matching(workspace, "disposable", lost.keys()))
    paths = _unnamed(before, paths, _named_in_parallel(before, mark))
    since = f"--max-age={int(mark['time']) - 1}"
    in_git = set()
    for repo in {before.repo_of(path) for path in paths}:
        objects = answer(f"{workspace.tree}/{repo}", "rev-list", "--objects", "--all", since)
        in_git |= {line[:SHORT_ID] for line in objects.splitlines()}

    def is_in_git(path: str) -> bool:
        if not in_git or lost[path][:SHORT_ID] in in_git:
            return bool(in_git)
        with_lf = (before.content(path) or b"").replace(b"\r\n", b"\n")
        return bool(with_lf) and blob_id(with_lf)[:SHORT_ID] in in_git

    return [path for path in paths if not is_in_git(path)]


def _named_in_parallel(tree: Tree, mark: dict[str, Any]) -> list[str]:
    running: dict[str, list[str]] = {}
    for entry in journal.entries(tree.store.journal):
        if "named" in entry and entry["time"] > mark["time"] - LONGEST_CALL_SECONDS:
            running[entry["call_id"]] = entry["named"]
        elif "ends" in entry and entry["time"] < mark["time"]:
            running.pop(entry["ends"], None)
    return [path for named in running.values() for path in named]


def _message(before: Tree, paths: list[str], repos: list[str]) -> str:
    gone = [p for p in paths if (entry := before.entry(p)) and entry[3] in NOT_KEPT]
    kept = sorted(set(paths) - set(gone))
    lines = ["agentguard: this call destroyed work that it did not name."]
    if kept:
        command = f"agentguard undo {before.id[:ID_LENGTH]}"
        lines.append(f"Lost: {_listed(kept)}. To put it back: `{command}`.")
    if gone:
        lines.append(f"Lost, and in no snapshot: {_listed(gone)}.")
    if repos:
        lines.append(f"Git can no longer read {_listed(repos)}. Snapshots hold files, not history.")
    return " ".join([*lines, "Unless that was intended, tell the user before going on."])


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - MAX_LISTED:,} more" if len(paths) > MAX_LISTED else ""
    return ", ".join(printable(path) for path in paths[:MAX_LISTED]) + more
