"""Checks the whole tree at Stop: the deferred lint, the suite, and whether they were weakened."""

from __future__ import annotations

import time

from agentguard.checks.blame import old_findings
from agentguard.checks.catalog import language_of
from agentguard.checks.detect import lint_jobs, suite_jobs
from agentguard.checks.earlier import Earlier
from agentguard.checks.flaky import retry
from agentguard.checks.holds import judge
from agentguard.checks.job import Job, Result
from agentguard.checks.run import Runner
from agentguard.checks.start import Memory
from agentguard.checks.weakening import weakenings
from agentguard.policy.load import Policy
from agentguard.state.tree import Tree, changed


def check_whole(
    memory: Memory, policy: Policy, start: Tree | None, now: Tree | None
) -> tuple[str, list[str], bool]:
    """Why the agent must go on, the lines for the user, and whether a new run would be a waste."""
    started = time.monotonic()
    runner = Runner(memory.workspace, memory.payload, now, policy.stop["timeout"])
    project = runner.project
    if start and now:
        earlier = Earlier.between(start, now)
        own = earlier.own_work(now, memory.began)
    else:
        earlier = own = Earlier.at_head(project.top, memory.facts.get("edited", []), bool(now))
    weakened = [*map(runner.hide, weakenings(project, own, policy.stop["run"] or ""))]
    runner.forget_bytecode(earlier.paths)
    results = [_run(runner, job, own) for job in lint_jobs(project, policy, own.paths, wide=True)]
    results += [_run(runner, job, earlier) for job in suite_jobs(project, policy, earlier.paths)]
    if time.monotonic() - started < policy.post["budget"] / 4:
        memory.save(slow=[])  # They were slow only while their caches were cold.
    reason, lines = judge(results, weakened, memory)
    lines += [f"unverified: {problem}" for problem in policy.problems[:1]]
    # A failure or a missing tool may be mended outside the tree, by an install.
    is_open = any(
        r.findings or (r.old and r.job.is_test) or r.outcome == "unverified" for r in results
    )
    return reason, lines + [runner.problem] * bool(runner.problem and now), not is_open


def after_the_run(before: Tree, after: Tree) -> str:
    """The fingerprint that the result stands for: a suite's own reports are no change."""
    for path in changed(before, after):
        language = language_of(path)
        is_input = language and (language != "data" or before.entry(path))
        if is_input or after.workspace.is_secret(f"{after.workspace.tree}/{path}"):
            return before.fingerprint
    return after.fingerprint


def _run(runner: Runner, job: Job, earlier: Earlier) -> Result:
    known = runner.recall(job, runner.fingerprint)
    if known and not known.findings:
        return known
    result = runner.run(job)
    if not known or known.failing != result.failing:  # Else this run was the retry.
        retry(runner, result)
    # Without a snapshot, nothing says that a test failed before the agent came.
    if result.findings and (earlier.tree or not job.is_test):
        result.set_aside(old_findings(runner, result, earlier) or set())
    return result
