"""The Stop gate: skips what needs no run, and otherwise checks the whole tree."""

from __future__ import annotations

import os
import time

from agentguard.base.errors import GuardError, one_line
from agentguard.checks.start import Memory
from agentguard.state.calls import first_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.base.payload import Payload
    from agentguard.policy.load import Policy
    from agentguard.state.tree import Tree
    from agentguard.workspace.places import Workspace


def gate(workspace: Workspace, policy: Policy, payload: Payload) -> tuple[str, list[str]]:
    """Why the agent must go on (empty if it may stop), and the lines for the user."""
    memory = Memory(workspace, payload)
    if _only_talked(memory, payload):
        return "", []
    from agentguard.state.tree import scan

    try:
        now, start = scan(workspace, policy.undo), memory.starting_tree()
    except (OSError, GuardError) as error:
        reason, lines, _ = _check(memory, policy, None, None)
        return reason, [*lines, f"the tree could not be recorded: {one_line(error)}"]
    commands = [policy.stop, [[check["files"], check["run"]] for check in policy.checks]]
    tree, ran, lines = memory.facts.get("ended") or (None, None, [])
    if start and start.fingerprint == now.fingerprint:
        lines = []
    elif (tree, ran) != (now.fingerprint, commands):
        reason, lines, is_settled = _check(memory, policy, start, now)
        if reason:
            return reason, lines
        tree = is_settled and _after_the_run(now, scan(workspace, policy.undo))
        memory.save(ended=[tree, commands, lines])
    if memory.facts.get("acted"):
        memory.save(acted=False)
    if not payload.prompt_id:  # Then the end of a turn is the only sign of a new prompt.
        memory.save(holds=None)
    return "", lines


def _only_talked(memory: Memory, payload: Payload) -> bool:
    """Then a change in the tree is the user's. A payload with no transcript is a script's."""
    transcript = str(payload.fields.get("transcript_path"))
    is_watched = "start" in memory.facts and os.path.isfile(transcript)
    if not (is_watched and os.path.getsize(transcript)):
        return False
    if "acted" in memory.facts:
        return not memory.facts["acted"]
    return not first_tree(memory.workspace, payload.conversation_id)  # `validate-post` may be off.


def _check(
    memory: Memory, policy: Policy, start: Tree | None, now: Tree | None
) -> tuple[str, list[str], bool]:
    """As `gate`, and whether another run on the same tree would be a waste."""
    from agentguard.checks.earlier import Earlier
    from agentguard.checks.holds import judge
    from agentguard.checks.run import Runner
    from agentguard.checks.weakening import weakenings
    from agentguard.checks.whole import check_whole

    started = time.monotonic()
    runner = Runner(memory.workspace, memory.payload, now, policy.stop["timeout"])
    if start and now:
        earlier = Earlier.between(start, now)
        own = earlier.own_work(now, memory.began)
    else:
        edited = memory.facts.get("edited", [])
        earlier = own = Earlier.at_head(runner.project.top, edited, uncommitted=bool(now))
    weakened = [*map(runner.hide, weakenings(runner.project, own, policy.stop["run"] or ""))]
    results = check_whole(runner, policy, earlier, own)
    if time.monotonic() - started < policy.post["budget"] / 4:
        memory.save(slow=[])  # They were slow only while their caches were cold.
    reason, lines = judge(results, weakened, memory.payload, memory)
    lines += [f"unverified: {problem}" for problem in policy.problems[:1]]
    # A failure or a missing tool may be mended outside the tree, by an install.
    is_open = any(
        r.findings or (r.old and r.job.is_test) or r.outcome == "unverified" for r in results
    )
    return reason, lines + [runner.problem] * bool(runner.problem and now), not is_open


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
