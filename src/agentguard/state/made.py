"""The paths that the agent has made in this conversation, which are its own to delete."""

from __future__ import annotations

from agentguard.base.files import is_within, parents
from agentguard.state.conversation import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_PATHS = 5000


def remember(conversation_id: str, paths: list[str], moved_in: list[str] | None = None) -> None:
    """`moved_in` are the new places of older files, which stay the user's in any folder."""

    def add(record: dict[str, Any]) -> None:
        record["made"] = list(dict.fromkeys([*record.get("made", []), *paths]))[-MAX_PATHS:]
        record["moved_in"] = list(dict.fromkeys([*record.get("moved_in", []), *(moved_in or [])]))

    if paths or moved_in:
        Conversation(conversation_id).update("made", add)


class Made:
    def __init__(self, conversation_id: str) -> None:
        record = Conversation(conversation_id).read("made")
        self.made = set(record.get("made", []))
        self.moved_in: list[str] = record.get("moved_in", [])

    def __contains__(self, path: str) -> bool:
        if self.made.isdisjoint(parents(path)):
            return False
        return not any(is_within(path, moved) or is_within(moved, path) for moved in self.moved_in)
