"""What a conversation remembers for its checks, beginning with the tree that it started from."""

from __future__ import annotations

from agentguard.state.conversation import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentguard.base.payload import Payload
    from agentguard.policy.load import Policy
    from agentguard.state.tree import Tree
    from agentguard.workspace.places import Workspace


class Memory:
    """One conversation's record for one work tree. It has these keys, each optional:

    start    the tree at SessionStart
    acted    whether a call may have written since the turn last ended
    edited   the files that were checked with no snapshot before them
    slow     the commands that did not fit the budget after a change
    told     what is said only once
    ended    the tree and the message with which the turn last ended, and whether it was green
    holds    the count of holds for the current prompt
    """

    def __init__(self, workspace: Workspace, payload: Payload) -> None:
        self.conversation = Conversation(payload.conversation_id)
        self.top = workspace.tree
        self.facts: dict[str, Any] = self.conversation.read("checks").get(self.top, {})
        self.problem: OSError | None = None

    def save(self, **facts: object) -> None:
        """Never raises: a check's result matters more than its record."""
        if any(self.facts.get(key) != value for key, value in facts.items()):
            self.facts.update(facts)

            def store(record: dict[str, Any]) -> None:
                record.update({"version": 1, self.top: record.get(self.top, {}) | facts})

            try:
                self.conversation.update("checks", store)
            except OSError as error:
                self.problem = error

    def add(self, key: str, items: list[str]) -> list[str]:
        """Add to one of the lists, and give the items that were not in it."""
        known = dict.fromkeys(self.facts.get(key, []))
        new = [item for item in items if item not in known]
        if new:
            self.save(**{key: [*known, *new]})
        return new


def record_start(workspace: Workspace, policy: Policy, payload: Payload) -> None:
    """A conversation that is resumed or compacted keeps its first starting point."""
    from agentguard.state.tree import scan

    memory = Memory(workspace, payload)
    if "start" not in memory.facts:
        memory.save(start=scan(workspace, policy.undo).to_record())
    if memory.problem:
        raise memory.problem


def starting_tree(workspace: Workspace, payload: Payload, memory: Memory) -> Tree | None:
    """The tree before the agent's first change, if it is known."""
    from agentguard.state.calls import first_tree
    from agentguard.state.tree import Tree

    tree = first_tree(workspace, payload.conversation_id)
    if tree is None and "start" in memory.facts:
        tree = Tree.from_record(workspace, memory.facts["start"])
    return tree if tree and tree.store.has(tree.id) else None
