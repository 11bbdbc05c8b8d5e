"""Lints and tests what one call changed, within the budget."""

from __future__ import annotations

import os

from agentguard.checks.detect import lint_jobs, test_jobs
from agentguard.checks.earlier import Earlier
from agentguard.checks.run import Runner
from agentguard.checks.start import Memory, starting_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.base.payload import Payload
    from agentguard.checks.job import Job, Result
    from agentguard.policy.load import Policy
    from agentguard.state.change import Change
    from agentguard.workspace.places import Workspace

MAX_FILES = 500  # A larger change is a checkout or a generator's work, and waits for Stop.


def what_changed(
    workspace: Workspace, payload: Payload, change: Change | None, named: list[str], memory: Memory
) -> Earlier:
    """The tree before the call. Without a snapshot that shows a change, the best there is."""
    if change and change.before and (change.paths or not named):
        return Earlier(change.paths, change.before.content, change.before)
    start = starting_tree(workspace, payload, memory)
    if not named:
        if change and start:
            return Earlier.between(start, change.after)
        earlier = Earlier.at_head(workspace.tree, None if payload.tool == "Bash" else [])
    else:
        response = payload.fields.get("tool_response")
        original = response.get("originalFile") if isinstance(response, dict) else None
        head = Earlier.at_head(workspace.tree, named)

        def content(path: str) -> bytes | None:
            if isinstance(original, str):
                return original.encode(errors="replace")
            was = (start or head).content(path)
            with open(f"{workspace.tree}/{path}", "rb") as file:
                return None if was == file.read() else was

        earlier = Earlier([p for p in named if os.path.isfile(f"{workspace.tree}/{p}")], content)
    memory.add("edited", earlier.paths[:MAX_FILES])
    return earlier


def check_change(
    runner: Runner, policy: Policy, earlier: Earlier, change: Change | None, memory: Memory
) -> list[Result]:
    """Each result holds only the findings that the change introduced and that cannot wait."""
    if len(earlier.paths) > MAX_FILES:
        return []
    runner.forget_bytecode(earlier.paths)
    results = []
    for find_jobs in lint_jobs, test_jobs:
        for job in find_jobs(runner.project, policy, earlier.paths):
            if result := _run_if_quick(runner, job, policy.post["budget"], memory):
                later = job.tool["later"]
                result.findings = [
                    f for f in result.findings if f.test or not any(x in f.message for x in later)
                ]
                if result.findings:
                    _keep_introduced(runner, result, earlier, change, memory)
                results.append(result)
    return results


def _run_if_quick(runner: Runner, job: Job, budget: int, memory: Memory) -> Result | None:
    """What proves too slow is left to Stop from then on, so that it costs its time only once."""
    key = f"{job.folder} {job.command()}"
    if key in memory.facts.get("slow", []):
        return _run_if_quick(runner, job.fallback, budget, memory) if job.fallback else None
    result = runner.run(job)
    is_whole_suite = job.is_test and not job.takes_files
    if result.seconds > budget / 4 and (is_whole_suite or result.outcome == "timeout"):
        memory.add("slow", [key])
    return None if result.outcome == "timeout" else result


def _keep_introduced(
    runner: Runner, result: Result, earlier: Earlier, change: Change | None, memory: Memory
) -> None:
    from agentguard.checks.blame import on_new_lines, set_aside_old

    before = set_aside_old(runner, result, earlier)
    if before is None and not result.job.is_test:
        result.findings = on_new_lines(runner.project, result.findings, earlier)
    # Mending a syntax error brings back the old findings that it hid.
    if before and result.findings and change and runner.payload:
        start = starting_tree(runner.workspace, runner.payload, memory)
        if start and start.fingerprint != earlier.fingerprint:
            _drop_old(runner, result, Earlier.between(start, change.after))


def _drop_old(runner: Runner, result: Result, start: Earlier) -> None:
    """Compare all the findings afresh, so that one old finding excuses only one."""
    from agentguard.checks.blame import set_aside_old

    introduced = set(result.findings)
    result.findings, result.old = result.old + result.findings, []
    set_aside_old(runner, result, start)
    result.findings = [finding for finding in result.findings if finding in introduced]
