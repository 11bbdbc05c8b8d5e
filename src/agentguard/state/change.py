"""What one finished call did to the work tree."""

from __future__ import annotations

import os

from agentguard.state import made
from agentguard.state.snapshot import Tree, changed
from agentguard.state.tree import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentguard.base.payload import Payload
    from agentguard.workspace.places import Workspace

CLOCK_TICK = 0.02


class Change:
    """`before` is None, and `paths` empty, if no snapshot was taken before the call."""

    def __init__(self, before: Tree | None, after: Tree) -> None:
        self.before = before
        self.after = after
        self.paths = changed(before, after) if before else []
        self.loss: str | None = None


def find_change(
    workspace: Workspace, limits: dict[str, int], payload: Payload, mark: dict[str, Any]
) -> Change:
    after = scan(workspace, limits)
    if not (mark and after.store.has(mark["tree"])):
        return Change(None, after)
    before = Tree(workspace, mark["tree"])
    change = Change(before, after)
    still_runs = payload.tool == "Monitor" or payload.input.get("run_in_background")
    if not still_runs:
        after.note(ends=payload.call_id)
    moved_in = _remember_created(payload.conversation_id, before, change, mark)
    unnamed = {f"{workspace.tree}/{path}" for path in change.paths}.difference(mark["named"])
    if unnamed or any(before.root[key] != after.root[key] for key in ("repos", "ignored")):
        from agentguard.state.loss import describe_loss

        change.loss = describe_loss(before, after, change.paths, mark, bool(moved_in))
    return change


def _remember_created(
    conversation: str, before: Tree, change: Change, mark: dict[str, Any]
) -> list[str]:
    """Gives the new paths that were moved in from outside the snapshot. Those stay the user's."""
    top, after = before.workspace.tree, change.after
    gone = {e.short_id for p in change.paths if (e := before.entry(p)) and not after.entry(p)}
    new = {
        f"{top}/{path}": entry.short_id
        for path in change.paths
        if (entry := after.entry(path)) and not before.entry(path)
    }
    may_be_edited_move = not gone.issubset(new.values())
    created, moved = [], []
    for path in dict.fromkeys([*new, *mark["absent"]]):
        if os.path.lexists(path):
            if new.get(path) in gone or os.lstat(path).st_mtime < mark["time"] - CLOCK_TICK:
                moved.append(path)
            elif not (may_be_edited_move or os.path.isdir(path)):
                created.append(path)
    made.remember(conversation, created, moved[: made.MAX_PATHS])
    return [path for path in moved if new.get(path) not in gone]
