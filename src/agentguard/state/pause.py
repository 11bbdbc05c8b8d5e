"""A person's pause of the guard in one project, which ends by itself."""

from __future__ import annotations

import os
import time
import zlib

from agentguard.base.files import make_private_folder, state_folder, write_atomically
from agentguard.base.lean import dump_json, load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.workspace.places import Workspace

MAX_MINUTES = 480


def paused_until(workspace: Workspace) -> float | None:
    """When the pause ends, if there is one. A damaged record is no pause."""
    try:
        with open(_path(workspace), "rb") as file:
            record = load_json(file.read().decode())
        until = float(record["until"])
        ours = record["project"] == _project(workspace)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return until if ours and 0 < until - time.time() <= MAX_MINUTES * 60 else None


def pause(workspace: Workspace, minutes: int) -> float:
    from agentguard.state import audit

    until = time.time() + minutes * 60
    audit.record(workspace, "pause", None, minutes=minutes)  # First: no pause goes unlogged.
    make_private_folder(os.path.dirname(_path(workspace)))
    record = {"version": 1, "project": _project(workspace), "until": until}
    write_atomically(_path(workspace), dump_json(record).encode())
    return until


def resume(workspace: Workspace) -> bool:
    """End the pause, and say whether there was one."""
    from agentguard.state import audit

    if paused_until(workspace) is None:
        return False
    os.unlink(_path(workspace))
    audit.record(workspace, "resume", None)
    return True


def _project(workspace: Workspace) -> str:
    """The same for a repository and all of its worktrees: the one whose `.git` is a folder."""
    return next((t for t in workspace.trees if os.path.isdir(f"{t}/.git")), workspace.root)


def _path(workspace: Workspace) -> str:
    return state_folder("pauses", f"{zlib.crc32(os.fsencode(_project(workspace))):08x}.json")
