"""`guard-pre`: decides on each tool call, and starts each conversation."""

from __future__ import annotations

import time

from agentguard.base.errors import GuardError, one_line
from agentguard.base.marks import is_known
from agentguard.base.terminal import printable
from agentguard.hooks.protocol import BLOCK, Reply, permission, serve
from agentguard.policy.decide import decide
from agentguard.policy.load import open_project
from agentguard.state import audit, calls
from agentguard.state.pause import paused_until

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentguard.base.payload import Payload
    from agentguard.policy.decide import Decision
    from agentguard.policy.load import Policy
    from agentguard.workspace.places import Workspace

DEADLINE_SECONDS = 10


def main() -> None:
    serve(handle, failed, DEADLINE_SECONDS)


def handle(payload: Payload) -> Reply:
    if payload.event == "PreToolUse":
        return _before_call(payload)
    if payload.event == "SessionStart":
        return _at_start(payload)
    raise GuardError(f"guard-pre does not handle {payload.event}")


def failed(payload: Payload | None, cause: str) -> Reply:
    cause = printable(cause)
    if payload and payload.event == "SessionStart":
        return Reply().tell_user(f"agentguard could not start: {cause}")
    if payload and payload.event == "PreToolUse":
        return permission("ask", f"agentguard needs a person's approval, since it failed: {cause}")
    return Reply(stderr=f"agentguard: the input is not a hook payload: {cause}", status=BLOCK)


def _before_call(payload: Payload) -> Reply:
    started = time.perf_counter()
    workspace, policy = open_project(payload.cwd)
    decision = decide(payload, workspace, policy)
    verdict = "none" if paused_until(workspace) else decision.applied
    reply = permission(verdict, decision.reason)
    if verdict == decision.applied and not policy.log_only:
        _attempt(
            reply, "count this call", lambda: _count(payload, workspace, policy, decision, reply)
        )
    if reply.status != BLOCK:
        saved = _attempt(
            reply, "take a snapshot", lambda: _save(payload, workspace, policy, decision)
        )
        if not saved and not decision.read_only and verdict == decision.applied != "ask":
            reason = f"agentguard needs a person's approval: {reply.body['systemMessage']}"
            reply = permission("ask", reason) if not policy.log_only else reply
    fields = {"verdict": decision.verdict, "rule": decision.rule}
    more = {
        "applied": verdict == decision.verdict,
        "ms": round((time.perf_counter() - started) * 1000),
    }
    _attempt(
        reply,
        "write its log",
        lambda: audit.record(workspace, "decision", payload, **fields, **more),
    )
    return reply


def _attempt(reply: Reply, what: str, action: Callable[[], object]) -> bool:
    """Trouble with the state folder is reported, and changes no deny."""
    try:
        action()
    except Exception as error:
        reply.tell_user(printable(f"agentguard could not {what}: {one_line(error)}"))
        return False
    return True


def _count(
    payload: Payload, workspace: Workspace, policy: Policy, decision: Decision, reply: Reply
) -> None:
    edits = any(map(workspace.tree_of, _changed_paths(decision)))
    refused_by = decision.rule if decision.applied == "deny" else ""
    if not edits and not refused_by:
        return
    from agentguard.state.breaker import halt_reason

    if reason := halt_reason(payload, policy.limits, edits, refused_by):
        halt = permission("deny", f"{decision.reason}\n{reason}" if refused_by else reason)
        reply.body, reply.stderr, reply.status = halt.body, halt.stderr, halt.status
        reply.tell_user(reason).body.update({"continue": False, "stopReason": reason})
        audit.record(workspace, "halt", payload, reason=reason)


def _save(payload: Payload, workspace: Workspace, policy: Policy, decision: Decision) -> None:
    calls.before_call(workspace, policy.undo, payload, decision.read_only, _changed_paths(decision))
    if decision.created or decision.moved_in:
        from agentguard.state.made import remember

        remember(payload.conversation_id, decision.created, decision.moved_in)


def _changed_paths(decision: Decision) -> list[str]:
    changes = (e for e in decision.effects if e.kind in ("write", "delete"))
    paths = (e.target for e in changes if is_known(e.target) and "elsewhere" not in e.tags)
    return list(dict.fromkeys(paths))


def _at_start(payload: Payload) -> Reply:
    from agentguard.checks.start import record_start
    from agentguard.state.retention import tidy

    workspace, policy = open_project(payload.cwd)
    source = " and ".join(map(workspace.display, policy.files)) or "the defaults"
    state = "only logs" if policy.log_only else "is on"
    if until := paused_until(workspace):
        state = f"is PAUSED until {time.strftime('%H:%M', time.localtime(until))}"
    reply = Reply().tell_user(
        printable(f"agentguard {state}: {policy.profile} profile, from {source}.")
    )
    for problem in policy.problems[:3]:
        reply.tell_user(printable(f"Changes need approval until the policy is fixed. {problem}"))
    _attempt(reply, "record the starting point", lambda: record_start(workspace, policy, payload))
    _attempt(reply, "tidy its state", lambda: tidy(workspace, policy.undo))
    return reply
