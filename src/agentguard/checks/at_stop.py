"""The Stop gate: skips what needs no run, and otherwise checks the whole tree."""

from __future__ import annotations

import os
import time

from agentguard.base.errors import GuardError, one_line
from agentguard.checks.start import Memory, starting_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.base.payload import Payload
    from agentguard.policy.load import Policy
    from agentguard.state.tree import Tree
    from agentguard.workspace.places import Workspace


def gate(workspace: Workspace, policy: Policy, payload: Payload) -> tuple[str, list[str]]:
    """Why the agent must go on (empty if it may stop), and the lines for the user."""
    memory = Memory(workspace, payload)
    # A payload with no transcript came from a script, whose calls no hook has seen.
    is_watched = "start" in memory.facts and _has_transcript(payload)
    if is_watched and not memory.facts.get("acted"):
        return "", []
    from agentguard.state.tree import scan

    try:
        now, start = scan(workspace, policy.undo), starting_tree(workspace, payload, memory)
    except (OSError, GuardError) as error:
        reason, lines, _ = _check(workspace, policy, payload, memory, None, None)
        return reason, [*lines, f"the tree could not be recorded: {one_line(error)}"]
    commands = [policy.stop["run"], [[check["files"], check["run"]] for check in policy.checks]]
    ended = memory.facts.get("ended", {})
    is_same = [ended.get("tree"), ended.get("commands")] == [now.fingerprint, commands]
    if start and start.fingerprint == now.fingerprint:
        lines = []
    elif is_same and (ended["green"] or is_watched):
        lines = ended["lines"]
    else:
        reason, lines, is_green = _check(workspace, policy, payload, memory, start, now)
        if reason:
            return reason, lines
        tree = _after_the_run(now, scan(workspace, policy.undo))
        memory.save(ended={"tree": tree, "commands": commands, "green": is_green, "lines": lines})
    memory.save(acted=False, holds=memory.facts.get("holds") if payload.prompt_id else None)
    return "", lines


def _has_transcript(payload: Payload) -> bool:
    path = str(payload.fields.get("transcript_path"))
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _check(
    workspace: Workspace,
    policy: Policy,
    payload: Payload,
    memory: Memory,
    start: Tree | None,
    now: Tree | None,
) -> tuple[str, list[str], bool]:
    from agentguard.checks.earlier import Earlier
    from agentguard.checks.holds import judge
    from agentguard.checks.run import Runner
    from agentguard.checks.weakening import weakenings
    from agentguard.checks.whole import check_whole
    from agentguard.workspace.secrets import secrets_of

    started = time.monotonic()
    runner = Runner(workspace, payload, now.fingerprint if now else "", policy.stop["timeout"])
    if start and now:
        earlier = Earlier.between(start, now)
        weakened = weakenings(runner.project, earlier, policy.stop["run"] or "")
    else:
        earlier, weakened = Earlier.at_head(workspace.tree, memory.facts.get("edited", [])), []
    results = check_whole(runner, policy, earlier)
    if time.monotonic() - started < policy.post["budget"] / 4:
        memory.save(slow=[])  # They were slow only while their caches were cold.
    reason, lines = judge(results, [*map(secrets_of(workspace).hide, weakened)], payload, memory)
    is_red = any(result.findings or (result.old and result.job.is_test) for result in results)
    is_green = not is_red and not any(result.why for result in results)
    return reason, lines + [runner.problem] * bool(runner.problem and now), is_green


def _after_the_run(before: Tree, after: Tree) -> str:
    """The fingerprint that the result stands for: a suite's own reports are no change."""
    from agentguard.checks.catalog import language_of
    from agentguard.state.tree import changed

    for path in changed(before, after):
        language = language_of(path)
        is_input = language and (language != "data" or before.entry(path))
        if is_input or after.workspace.is_secret(f"{after.workspace.tree}/{path}"):
            return before.fingerprint
    return after.fingerprint
